package model

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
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
	m, turn := memory{whole: true}, &transcript{calls: []call{{result: result{data: strings.Repeat("x", limits.ResponseBytes/8)}}}}
	for i := range 12 {
		m.keep(fmt.Sprint(i), turn, itemID("a", move{}), 1)
	}
	require.LessOrEqual(t, len(m.new)+len(m.old), 8)
	require.True(t, m.recall("9", &transcript{}))
	require.False(t, m.recall("0", &transcript{}))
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
	}
	endpoints := New(Options{})
	f.Fuzz(func(t *testing.T, body string) {
		for _, e := range endpoints {
			if _, reply := post(e, body, nil); reply.Header.Get("Content-Type") != "text/event-stream" {
				require.True(t, gjson.ValidBytes(reply.Body), string(reply.Body))
			}
		}
	})
}

func BenchmarkChat(b *testing.B) {
	for _, calls := range []int{2, 20} {
		b.Run(fmt.Sprint(calls, " calls"), func(b *testing.B) {
			long := `{"points":[` + strings.Repeat("[1773478800,0.0213],", 30) + `[0,0]],"partial":true,"note":"A shard timed out, so some points are missing."}`
			l := loop{results: map[string][]string{"query_metrics": {long}}, Options: Options{Plan: Plan{Steps: []Step{{Tool: "query_metrics", Creates: true}}}}}
			l.say(b, prompt)
			l.history = l.history[:1+2*calls]
			body := []byte(l.body())
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				req := l.endpoint.Decode(nil, body)
				req.Marker = marker
				l.endpoint.Serve(b.Context(), req)
			}
		})
	}
}
