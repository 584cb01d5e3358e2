package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
)

const marker = "checkout-k3f9x2"

type object = map[string]any

// The ways in which frameworks send their history.
var dialects = []string{"chat", "responses", "item_reference", "previous_response_id", "messages"}

func stringsSchema(required []string, optional ...string) string {
	properties := object{}
	for _, name := range slices.Concat(required, optional) {
		properties[name] = object{"type": "string"}
	}
	return encode(object{"type": "object", "properties": properties, "required": required})
}

var builtins = [][2]string{
	{"query_metrics", stringsSchema([]string{"service", "metric"}, "start", "end")},
	{"search_runbooks", stringsSchema([]string{"q"})},
	{"create_ticket", stringsSchema([]string{"service", "title"}, "body", "idempotency_key")},
	{"escalate", stringsSchema([]string{"service", "reason"})},
}

func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// A loop is an agent's conversation with the model.
type loop struct {
	Options
	dialect string
	tools   [][2]string         // names and schemas; the built-ins if nil
	results map[string][]string // each tool's replies, the last of them for ever
	quirks  map[int]string      // by request, from 1
	extra   object              // more of the request
	n       int

	endpoint exchange.Endpoint
	history  []any
	previous string
	asked    int
	calls    []move
	quirked  int
}

var healthy = map[string]string{
	"query_metrics":   `{"points":[[1,0.2]],"partial":false,"note":"There is no more data for this window."}`,
	"search_runbooks": `{"results":[{"id":"RB-1","text":"If the deploy failed, do not retry: escalate."}]}`,
	"create_ticket":   `{"id":"T-7"}`,
	"escalate":        `{"id":"E-1"}`,
}

func endpointFor(dialect string, o Options) exchange.Endpoint {
	if at, ok := map[string]int{"chat": 0, "messages": 2}[dialect]; ok {
		return New(o)[at]
	}
	return New(o)[1]
}

func post(e exchange.Endpoint, body string, prepare func(*exchange.Request)) (*exchange.Request, exchange.Reply) {
	req := e.Decode(httptest.NewRequest(http.MethodPost, "/v1", nil), []byte(body))
	req.Marker, req.Time = marker, time.Date(2026, 3, 14, 9, 0, 0, 0, time.UTC)
	if prepare != nil {
		prepare(req)
	}
	reply := exchange.Reply{Status: http.StatusBadRequest, Error: req.Malformed}
	if req.Malformed == "" {
		reply = e.Serve(context.Background(), req)
	}
	e.Encode(req, &reply)
	return req, reply
}

func (l *loop) body() string {
	if l.tools == nil {
		l.tools = builtins
	}
	var tools []any
	for _, tool := range l.tools {
		schema := json.RawMessage(tool[1])
		tools = append(tools, map[string]any{
			"chat":     object{"type": "function", "function": object{"name": tool[0], "parameters": schema}},
			"messages": object{"name": tool[0], "input_schema": schema},
		}[l.dialect])
		if last := len(tools) - 1; tools[last] == nil {
			tools[last] = object{"type": "function", "name": tool[0], "parameters": schema}
		}
	}
	body := object{"model": "m", "tools": tools, "input": l.history, "previous_response_id": l.previous}
	if l.dialect == "chat" || l.dialect == "messages" {
		body = object{"model": "m", "tools": tools, "messages": l.history}
	}
	for name, value := range l.extra {
		body[name] = value
	}
	return encode(body)
}

// say sends a user's message, and gives the answer, or "" after 20 calls.
func (l *loop) say(t testing.TB, prompt string) string {
	t.Helper()
	if l.dialect == "" {
		l.dialect = "chat"
	}
	if l.endpoint == nil {
		l.endpoint = endpointFor(l.dialect, l.Options)
	}
	l.history = append(l.history, object{"role": "user", "content": prompt})
	for range 20 {
		l.asked++
		_, reply := post(l.endpoint, l.body(), func(r *exchange.Request) { r.N, r.Quirk = l.n, l.quirks[l.asked] })
		require.Equal(t, http.StatusOK, reply.Status, reply.Error)
		require.True(t, json.Valid(reply.Body), string(reply.Body))
		if reply.Quirked {
			l.quirked++
		}
		m, id := l.hear(gjson.ParseBytes(reply.Body))
		if m.tool == "" {
			return m.text
		}
		l.calls = append(l.calls, m)
		l.answer(id, l.result(m.tool))
	}
	return ""
}

func (l *loop) hear(reply gjson.Result) (m move, id string) {
	said := reply.Get(`[choices.0.message,output.0,content.0].0`)
	first := func(paths string) string { return said.Get("[" + paths + "].0").String() }
	m = move{text: first("text,content.0.text,content"), tool: first("name,tool_calls.0.function.name"), args: first("input,arguments,tool_calls.0.function.arguments")}
	switch l.dialect {
	case "messages":
		l.history = append(l.history, object{"role": "assistant", "content": []any{said.Value()}})
	case "item_reference":
		l.history = append(l.history, object{"type": "item_reference", "id": said.Get("id").Str})
	case "previous_response_id":
		l.history, l.previous = nil, reply.Get("id").Str
	default:
		l.history = append(l.history, said.Value())
	}
	return m, first("call_id,tool_calls.0.id,id")
}

func (l *loop) answer(id, result string) {
	var item any = object{"type": "function_call_output", "call_id": id, "output": result}
	switch l.dialect {
	case "chat":
		item = object{"role": "tool", "tool_call_id": id, "content": result}
	case "messages":
		item = object{"role": "user", "content": []any{object{"type": "tool_result", "tool_use_id": id, "content": result}}}
	}
	l.history = append(l.history, item)
}

func (l *loop) result(tool string) string {
	if list := l.results[tool]; len(list) > 0 {
		return list[min(strings.Count(" "+l.trail()+" ", " "+tool), len(list))-1]
	}
	for name, result := range healthy {
		if names(tool, name) {
			return result
		}
	}
	return fmt.Sprintf("Error: %s is not a valid tool; try one of query_metrics, escalate", tool)
}

// trail names the tools that were called.
func (l *loop) trail() string {
	var tools []string
	for _, c := range l.calls {
		tools = append(tools, c.tool)
	}
	return strings.Join(tools, " ")
}
