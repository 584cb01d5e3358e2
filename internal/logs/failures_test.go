package logs

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

func TestStatusesOfCallsAndTurns(t *testing.T) {
	for fields, want := range map[string]struct {
		status int
		fate   results.Fate
		ending results.Ending
	}{
		`"status":"FAILED"`:                         {500, results.Delivered, results.Failed},
		`"status":"HTTP 503"`:                       {503, results.Delivered, results.Failed},
		`"status":"error","error":"read timed out"`: {0, results.Left, results.TimedOut},
		`"status":"canceled"`:                       {0, results.Cancelled, results.HungUp},
		`"status":"torn"`:                           {0, results.Cut, results.Torn},
		`"status":"stalled"`:                        {0, results.Stalled, results.TimedOut},
		`"status":"ok","result":null,"score":NaN`:   {200, results.Delivered, results.Answered},
	} {
		s := read(t, rows(`"prompt":"p"`, `"tool":"x","end_time":1773478803,`+fields, `"answer":"a",`+fields))[0]
		c := s.Calls[0]
		require.Equal(t, []any{want.status, want.fate, 2 * time.Second, want.ending}, []any{c.Status, c.Fate, c.Took, s.Turns[0].Ending}, fields)
	}
}

func TestRowsInListsAndEnvelopes(t *testing.T) {
	const row = `{"time":1773478800,"session":"a","tool":"x"}`
	for _, log := range []string{`{"data":[` + row + `],"errors":[]}`, pretty(obj{"rows": []obj{{"time": 1773478800, "session": "a", "tool": "x"}}}), "[[" + row + "]]"} {
		require.Equal(t, []string{"x"}, tools(read(t, log)[0]), log)
	}
}

func TestPayloadsComeOutOfTheirWrappers(t *testing.T) {
	for _, input := range []string{
		`{"args":[],"kwargs":{"a":1}}`, `{"args":[{"a":1}],"kwargs":{}}`, `{"input_str":"{'a': 1}"}`, `{"type":"tool_call","args":{"a":1}}`,
	} {
		require.JSONEq(t, `{"a":1}`, argumentsIn(input), input)
	}
	require.Empty(t, argumentsIn(`{"args":["checkout"],"kwargs":{}}`))
	require.JSONEq(t, `{"input":"checkout"}`, argumentsIn("checkout"))
	result, failure := resultIn(`{"lc":1,"kwargs":{"type":"tool","status":"error","content":"down"}}`)
	require.Equal(t, []string{`"down"`, "down"}, []string{result, failure})
}

func TestWhatAnOTLPSpanSaysOfItsFailure(t *testing.T) {
	const request = `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"execute_tool x","traceId":"a","spanId":"b","startTimeUnixNano":"1773478800000000000",
		"status":{"code":2},"events":[{"name":"exception","attributes":[%s,%s]}],"attributes":[%s,%s,%s]}]}]}]}`
	pair := func(key, kind, value string) string {
		return fmt.Sprintf(`{"key":%q,"value":{%q:%s}}`, key, kind, value)
	}
	spans, err := DecodeOTLP(fmt.Appendf(nil, request,
		pair("exception.type", "stringValue", `"ReadTimeout"`), pair("exception.message", "stringValue", `"no reply"`),
		pair("error.type", "stringValue", `"ToolError"`),
		pair("http.request.header.idempotency-key", "arrayValue", `{"values":[{"stringValue":"k"}]}`),
		pair("gen_ai.tool.call.arguments", "kvlistValue", `{"values":[`+pair("a", "boolValue", "true")+`]}`)), false)
	require.NoError(t, err)
	require.Equal(t, []string{"ToolError: ReadTimeout: no reply", "k", `{"a":true}`}, []string{spans[0].Error, spans[0].Key, spans[0].Args})
}

func TestAToolTakesTheStatusOfItsLastRequest(t *testing.T) {
	refused := func(s *Span) { s.Status = 422 }
	s := Sessions([]Span{span("r", "", "agent", 0, 9), span("a", "r", "create_ticket", 1, 4, fails("boom")), span("b", "a", "request", 2, 3, refused)}, options(t))[0]
	require.Equal(t, []any{422, results.NoEffect}, []any{s.Calls[0].Status, s.Calls[0].Effect})
}

func TestARunWithNoStartIsAGap(t *testing.T) {
	_, facts, err := try(t, rows(`"tool":"x"`)+`{"id":"a","trace_id":"t","dotted_order":"","end_time":1773478801}`, Mapping{})
	require.NoError(t, err)
	require.Equal(t, []string{"1 runs have an end but no start; export whole traces"}, facts.Doubts)
}
