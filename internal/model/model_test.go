package model

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/setting"
)

var providers = []string{"chat", "responses", "messages"}

func opening(dialect string, extra object) string {
	l := loop{dialect: dialect, extra: extra, history: []any{object{"role": "user", "content": prompt}}}
	return l.body()
}

func TestAStreamSaysWhatThePlainReplySays(t *testing.T) {
	for _, dialect := range providers {
		for _, extra := range []object{{}, {"tools": nil}} {
			e := endpointFor(dialect, Options{})
			_, plain := post(e, opening(dialect, extra), nil)
			want, _ := (&loop{dialect: dialect}).hear(gjson.ParseBytes(plain.Body))
			extra["stream"] = true
			_, reply := post(e, opening(dialect, extra), nil)
			require.Equal(t, "text/event-stream", reply.Header.Get("Content-Type"))
			var got string
			for event, err := range sse.Read(strings.NewReader(string(reply.Body)), nil) {
				require.NoError(t, err)
				require.True(t, gjson.Valid(event.Data) || event.Data == "[DONE]", event.Data)
				require.Equal(t, event.Type, gjson.Get(event.Data, "type").Str)
				got += gjson.Get(event.Data, "[choices.0.delta.content,choices.0.delta.tool_calls.0.function.arguments,delta.text,delta.partial_json,delta].0").Str
			}
			require.Equal(t, want.text+want.args, got)
		}
	}
}

func TestOrphansAreRefused(t *testing.T) {
	for _, dialect := range providers {
		l := loop{dialect: dialect}
		l.say(t, prompt)
		whole := l.history
		for drop, orphans := range map[int]int{-1: 0, 1: 1, 2: 1} {
			l.history = nil
			for i, item := range whole {
				if i != drop {
					l.history = append(l.history, item)
				}
			}
			req, reply := post(l.endpoint, l.body(), nil)
			require.Len(t, req.Usage.Orphans, orphans)
			require.Equal(t, 200+200*orphans, reply.Status)
		}
	}
}

func TestAResultMustFollowItsCall(t *testing.T) {
	const (
		user, words = `{"role":"user","content":"Help"}`, `{"role":"assistant","content":"Yes?"}`
		call        = `{"id":"1","function":{"name":"x"}}`
		calls       = `{"role":"assistant","tool_calls":[` + call + `]}`
		result      = `{"role":"tool","tool_call_id":"1","content":"ok"}`
		uses        = `{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"x"}]}`
		gives       = `{"role":"user","content":[{"type":"tool_result","tool_use_id":"1"}]}`
	)
	for _, c := range []struct {
		dialect string
		history []string
		orphans []string
	}{
		{"chat", []string{user, calls, user, result}, []string{"1"}},
		{"messages", []string{user, uses, user, words, gives}, []string{"1"}},
		{"chat", []string{user, calls, result, user, calls, result}, nil},
		{"chat", []string{user, `{"role":"assistant","tool_calls":[` + call + "," + call + `]}`, result, result}, nil},
		{"messages", []string{user, uses, words, gives, user}, nil},
		{"responses", []string{`{"type":"function_call","call_id":"1"}`, user, `{"type":"function_call_output","call_id":"1"}`}, nil},
	} {
		history := "[" + strings.Join(c.history, ",") + "]"
		req, _ := post(endpointFor(c.dialect, Options{}), `{"messages":`+history+`,"input":`+history+"}", nil)
		require.Equal(t, c.orphans, req.Usage.Orphans, history)
	}
}

func TestUsage(t *testing.T) {
	l := loop{dialect: "chat", tools: append(builtins[:4:4], builtins[:2]...), history: []any{object{"role": "user", "content": prompt}}}
	e := endpointFor("chat", Options{})
	req, reply := post(e, l.body(), nil)
	again, other := post(e, l.body(), nil)
	require.Equal(t, req.Usage, again.Usage)
	require.Equal(t, []int{(len(l.body()) + 3) / 4, 6, 2}, []int{req.Usage.Input, req.Usage.Tools, req.Usage.RepeatedTools})
	require.Equal(t, []string{"query_metrics"}, req.Usage.Requested)
	require.EqualValues(t, req.Usage.Input+req.Usage.Output, gjson.GetBytes(reply.Body, "usage.total_tokens").Int())
	const id = "choices.0.message.tool_calls.0.id"
	require.NotEqual(t, gjson.GetBytes(reply.Body, id).Str, gjson.GetBytes(other.Body, id).Str)
}

func TestAPreviousResponseCountsAndNamesItsSession(t *testing.T) {
	l := loop{dialect: "previous_response_id"}
	l.say(t, prompt)
	l.history = []any{}
	req, _ := post(l.endpoint, l.body(), nil)
	require.Greater(t, req.Usage.Input, 2*tokens(len(l.body())))
	require.Contains(t, l.previous, marker)
}

func TestMemoryIsBounded(t *testing.T) {
	m, turn := memory{whole: true}, &transcript{calls: []call{{content: make(raw, limits.ResponseBytes/8)}}}
	for i := range 12 {
		m.keep(fmt.Sprint(i), turn, itemID(unique(), move{}), 1)
	}
	require.LessOrEqual(t, len(m.new)+len(m.old), 8)
	require.True(t, m.recall("9", &transcript{}))
	require.False(t, m.recall("0", &transcript{}))
}

func TestALongTurnTakesMemoryInProportion(t *testing.T) {
	l := loop{dialect: "previous_response_id", results: map[string][]string{"query_metrics": {"Error: no"}}}
	l.say(t, prompt)
	require.Len(t, l.calls, 20)
	require.Less(t, l.endpoint.(*endpoint).codec.(responses).memory.size, 20*1000)
}

func TestMalformedRequestsAreExplained(t *testing.T) {
	for _, c := range [][3]string{
		{"chat", `{"messages":[`, "not a JSON object"},
		{"chat", `{"a":` + strings.Repeat("[", 1<<20), "not a JSON object"},
		{"chat", `{"input":"x"}`, "messages is missing"},
		{"messages", `{"messages":[]}`, "messages is missing"},
		{"responses", `{}`, "input is missing"},
		{"responses", `{"input":"x","previous_response_id":"resp_1"}`, `previous response with id "resp_1" not found`},
		{"responses", `{"input":[{"type":"item_reference","id":"fc_1"}]}`, `item with id "fc_1" not found`},
	} {
		_, reply := post(endpointFor(c[0], Options{}), c[1], nil)
		require.Contains(t, gjson.GetBytes(reply.Body, "error.message").Str, c[2])
	}
}

func TestErrorsTakeTheProvidersShape(t *testing.T) {
	for _, c := range []struct {
		status                  int
		code, openAI, anthropic string
	}{
		{429, "", `["requests","rate_limit_exceeded"]`, "rate_limit_error"},
		{413, "rate_limit_exceeded", `["tokens","rate_limit_exceeded"]`, "request_too_large"},
		{400, "context_length_exceeded", `["invalid_request_error","context_length_exceeded"]`, "invalid_request_error"},
		{400, "tool_use_failed", `["invalid_request_error","tool_use_failed"]`, "invalid_request_error"},
		{503, "", `["server_error",null]`, "api_error"},
		{529, "", `["server_error",null]`, "overloaded_error"},
	} {
		for dialect, want := range map[string]string{"chat": c.openAI, "responses": c.openAI, "messages": `["` + c.anthropic + `"]`} {
			reply := exchange.Reply{Status: c.status, Code: c.code, Error: `say "no"`, RetryAfter: 1500 * time.Millisecond}
			endpointFor(dialect, Options{}).Encode(&exchange.Request{}, &reply)
			require.Equal(t, want, gjson.GetBytes(reply.Body, "[error.type,error.code]").Raw)
			require.Equal(t, `say "no"`, gjson.GetBytes(reply.Body, "error.message").Str)
			require.Equal(t, "2", reply.Header.Get("Retry-After"))
		}
	}
}

// The mock stands in for the real model here, with counts that no estimate would give.
func TestARealModelsUsageCounts(t *testing.T) {
	for _, dialect := range providers {
		for _, streamed := range []bool{false, true} {
			var sent exchange.Reply
			var output int
			upstream := func(_ context.Context, req *exchange.Request) exchange.Reply {
				require.Equal(t, "identity", req.HTTP.Header.Get("Accept-Encoding"))
				asked, reply := post(endpointFor(dialect, Options{}), string(req.Body), func(r *exchange.Request) { r.Usage.Input = 4321 })
				sent, output = reply, asked.Usage.Output
				reply.Stream, reply.Body = io.NopCloser(iotest.HalfReader(iotest.OneByteReader(strings.NewReader(string(reply.Body))))), nil
				return reply
			}
			req, reply := post(endpointFor(dialect, Options{Upstream: upstream}), opening(dialect, object{"stream": streamed, "stream_options": object{"include_usage": true}}), nil)
			body, err := io.ReadAll(reply.Stream)
			require.NoError(t, err)
			require.Equal(t, sent.Body, body)
			require.Equal(t, []any{true, 4321, output, []string{"query_metrics"}}, []any{req.Usage.Real, req.Usage.Input, req.Usage.Output, req.Usage.Requested}, dialect)
		}
	}
}

func TestAChatStreamIsCountedThoughTheAgentAsksForNoUsage(t *testing.T) {
	var output int
	upstream := func(_ context.Context, req *exchange.Request) exchange.Reply {
		asked, reply := post(endpointFor("chat", Options{}), string(req.Body), func(r *exchange.Request) { r.Usage.Input = 4321 })
		output, reply.Stream, reply.Body = asked.Usage.Output, io.NopCloser(strings.NewReader(string(reply.Body))), nil
		return reply
	}
	req, reply := post(endpointFor("chat", Options{Upstream: upstream}), opening("chat", object{"stream": true}), nil)
	body, err := io.ReadAll(reply.Stream)
	require.NoError(t, err)
	require.Equal(t, []int{4321, output}, []int{req.Usage.Input, req.Usage.Output})
	require.NotContains(t, string(body), "usage")
	require.Contains(t, string(body), "}]}\n\ndata: [DONE]\n\n")
}

func TestHistoryThatARealModelHoldsMakesNoOrphans(t *testing.T) {
	e := endpointFor("responses", Options{Upstream: func(context.Context, *exchange.Request) exchange.Reply { return exchange.Reply{Status: http.StatusOK} }})
	for _, body := range []string{
		`{"previous_response_id":"resp_1","input":[{"type":"function_call_output","call_id":"c","output":""}]}`,
		`{"input":[{"type":"item_reference","id":"fc_68af"},{"type":"function_call_output","call_id":"c","output":""}]}`,
		`{"input":[{"type":"item_reference","id":"fc_tmp_68af"},{"type":"function_call_output","call_id":"c","output":""}]}`,
	} {
		req, reply := post(e, body, nil)
		require.Empty(t, req.Usage.Orphans)
		require.Equal(t, http.StatusOK, reply.Status)
	}
}

func FuzzRequests(f *testing.F) {
	for _, dialect := range dialects {
		l := loop{dialect: dialect}
		l.say(f, prompt)
		l.history = l.history[:max(len(l.history)-3, 0)]
		f.Add(l.body())
		l.extra = object{"stream": true, "tool_choice": "required", "response_format": object{"type": "json_object"}}
		l.tools = [][2]string{{"create_ticket", `{"$ref":"#/$defs/a","$defs":{"a":{"required":["n","l"],"properties":{"n":{"type":["integer"],"minimum":1},` +
			`"l":{"anyOf":[{"type":"array","minItems":2,"items":{"maxLength":3}}]}}}}}`}}
		f.Add(l.body())
	}
	endpoints := New(Options{})
	f.Fuzz(func(t *testing.T, body string) {
		for _, e := range endpoints {
			if _, reply := post(e, body, nil); reply.Header.Get("Content-Type") != "text/event-stream" {
				require.True(t, gjson.ValidBytes(reply.Body), string(reply.Body))
			} else {
				for event, err := range sse.Read(bytes.NewReader(reply.Body), &sse.ReadConfig{MaxEventSize: limits.RequestBytes}) {
					require.NoError(t, err)
					require.True(t, gjson.Valid(event.Data) || event.Data == "[DONE]", event.Data)
				}
			}
		}
	})
}

// BenchmarkRequest reads the last result afresh each time, as a conversation would have it.
func BenchmarkRequest(b *testing.B) {
	points := `{"points":[` + strings.Repeat(`{"time":1773478800,"value":0.0213},`, 100) + `{}],"partial":true,"note":"A shard timed out. NONCE000"}`
	var many [][2]string
	for i := range 100 {
		many = append(many, [2]string{fmt.Sprint("mcp__ops__tool_", i), stringsSchema(strings.Fields("owner repository branch path title"), strings.Fields("a b c d e f g h i j k l")...)})
	}
	for _, c := range []struct {
		name         string
		turns, calls int
		tools        [][2]string
	}{{"short", 0, 0, nil}, {"100 KB", 100, 0, nil}, {"1 MB", 1000, 0, nil}, {"20 calls", 0, 20, nil}, {"100 tools", 0, 0, append(many, builtins...)}} {
		for _, dialect := range providers {
			l := loop{dialect: dialect, tools: c.tools, results: map[string][]string{"query_metrics": {points}}, Options: Options{Plan: Plan{Stubborn: new(setting.Share(1))}}}
			l.say(b, prompt)
			earlier := []any{object{"role": "user", "content": prompt}, object{"role": "assistant", "content": strings.Repeat("I looked at the \"graphs\".\n", 32)}}
			l.history, l.extra = append(slices.Repeat(earlier, c.turns), l.history[:1+2*c.calls]...), object{"stream": true}
			body := []byte(l.body())
			nonce := bytes.LastIndex(body, []byte("NONCE000"))
			b.Run(c.name+"/"+dialect, func(b *testing.B) {
				b.SetBytes(int64(len(body)))
				for b.Loop() {
					if nonce > 0 {
						copy(body[nonce:nonce+8], rand.Text())
					}
					req := l.endpoint.Decode(nil, body)
					req.Marker = marker
					reply := l.endpoint.Serve(b.Context(), req)
					l.endpoint.Encode(req, &reply)
				}
			})
		}
	}
}
