package harness

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/mocktools"
)

// An envelope is the MCP SDK's reply to a tool's call, with an empty result.
type envelope struct {
	exchange.Reply
	tool *mocktools.Tool // nil if the reply is a refusal
}

type envelopeKey struct{}

// envelope asks the SDK once for each form of request, since that costs several
// times as much as all the rest of a call.
func (m *mcpServer) envelope(r *http.Request, body []byte) *envelope {
	const mostForms, longestForm = 1024, 4096
	form := formOf(r, loose.View(body))
	m.mu.Lock()
	e := m.envelopes[form]
	m.mu.Unlock()
	if e != nil && loose.Valid(loose.View(body)) {
		return e
	}
	e, buffer := new(envelope), new(visit)
	m.sdk().ServeHTTP(buffer, r.WithContext(context.WithValue(r.Context(), envelopeKey{}, e)))
	e.Reply = buffer.reply
	m.mu.Lock()
	defer m.mu.Unlock()
	// Under x-mcp-header, whether the SDK takes a call depends on its arguments.
	if e.tool != nil && len(m.envelopes) < mostForms && len(form) < longestForm && !bytes.Contains(e.tool.Schema, []byte("x-mcp-header")) {
		m.envelopes[form] = e
	}
	return e
}

// formOf gives all of a request that decides what the SDK makes of it: not the
// arguments, the value of the id, or the parts of _meta that are not MCP's own.
func formOf(r *http.Request, body string) string {
	form := append(make([]string, 0, 48), r.Method, r.Host)
	for _, name := range []string{"Accept", "Content-Type", "Last-Event-Id", "Mcp-Protocol-Version", "Mcp-Method", "Mcp-Name"} {
		form = append(append(form, r.Header[name]...), "")
	}
	var describe func(object gjson.Result, level string)
	describe = func(object gjson.Result, level string) {
		for key, value := range object.ForEach {
			switch path := [2]string{level, key.Str}; {
			case path == [2]string{"", "id"}:
				form = append(form, key.Raw, value.Type.String())
			case path == [2]string{"params", "arguments"}, level == "_meta" && !strings.HasPrefix(key.Str, "io.modelcontextprotocol/"):
			case value.IsObject() && slices.Contains([][2]string{{"", "params"}, {"params", "_meta"}}, path):
				form = append(form, key.Raw)
				describe(value, key.Str)
				form = append(form, "")
			default:
				form = append(form, key.Raw, value.Raw)
			}
		}
	}
	describe(gjson.Parse(body), "")
	return strings.Join(form, "\n")
}

// fill gives the reply to the call of this id.
func (e *envelope) fill(id, text string, failed bool) []byte {
	body, _ := sjson.SetRaw(loose.View(e.Body), "id", id)
	if failed {
		body, _ = sjson.SetRaw(body, "result.isError", "true")
	}
	body, _ = sjson.SetRaw(body, "result.content.0.text", loose.View(gjson.AppendJSONString(nil, text)))
	return []byte(body)
}
