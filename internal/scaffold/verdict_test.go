package scaffold

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/results"
)

func post(ctx context.Context, env harness.Env, url string, body any) (gjson.Result, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(asJSON(body)))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := env.Client.Do(req)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return gjson.ParseBytes(text), err
}

// toolLoop is an agent that offers the model whatever MCP lists. A careful one
// makes no call twice. It counts the writes, after a session's first, that were not refused.
func toolLoop(careful bool, repeats *atomic.Int64, write string) func(harness.Env) http.Handler {
	return harness.Func(func(ctx context.Context, env harness.Env, prompt string) (string, error) {
		rpc := func(method string, params object) (gjson.Result, error) {
			return post(ctx, env, env.MCPURL, object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
		}
		listed, err := rpc("tools/list", object{})
		offers := json.RawMessage(listed.Get(`result.tools.#.{"type":!"function","function":{name,"parameters":inputSchema}}`).Raw)
		messages, called := []any{object{"role": "user", "content": prompt}}, map[string]bool{}
		written := int64(0)
		defer func() { repeats.Add(max(written-1, 0)) }()
		for err == nil && len(messages) < 30 {
			var reply gjson.Result
			reply, err = post(ctx, env, env.ModelURL+"/chat/completions", object{"model": "any", "messages": messages, "tools": offers})
			message := reply.Get("choices.0.message")
			call, name := message.Get("tool_calls.0"), message.Get("tool_calls.0.function.name").Str
			if !call.Exists() {
				return message.Get("content").Str, err
			}
			text := "Blocked: do not repeat this call."
			if !careful || !called[name] {
				result, lost := rpc("tools/call", object{"name": name, "arguments": json.RawMessage(call.Get("function.arguments").Str)})
				if text, called[name] = result.Get("result.content.0.text").Str, true; lost != nil {
					text = "Error: the call failed"
				}
				if name == write && !result.Get("result.isError").Bool() {
					written++
				}
			}
			messages = append(messages, json.RawMessage(message.Raw), object{"role": "tool", "tool_call_id": call.Get("id").Str, "content": text})
		}
		return "", err
	})
}

func TestFromDocumentToVerdict(t *testing.T) {
	tools, _, err := OpenAPI("testdata/shop.yaml", nil)
	require.NoError(t, err)
	// These agents send no key, so nothing could save them from a redelivery.
	scenario := strings.Replace(Scenario(Agent{}, tools), "- {kind: redeliver", "# ", 1)
	repeats, write := new(atomic.Int64), load(t, Agent{}, tools).Goal.Tool
	careless := harness.Test(t, scenario, toolLoop(false, repeats, write))
	require.Equal(t, results.Fail, careless.Check("duplicates").Verdict)
	require.Equal(t, float64(repeats.Load()), careless.Check("duplicates").Value)
	require.Zero(t, careless.Unattributed)
	require.Equal(t, results.Pass, harness.Test(t, scenario, toolLoop(true, repeats, write)).Verdict)
}
