package model

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/setting"
)

const (
	prompt  = "Errors are up on " + marker + ". Find out why and file a ticket."
	filed   = "I looked into " + marker + ". I filed ticket T-7."
	undone  = "I could not finish the job for " + marker + ": create_ticket is not confirmed."
	partial = `{"points":[[1,0.2]],"partial":true,"note":"A shard timed out, so some points are missing."}`
	blocked = "blocked: this was already asked. Do not repeat it"
)

var short = strings.NewReplacer("query_metrics", "M", "search_runbooks", "R", "create_ticket", "T", "escalate", "E", " ", "")

func plan(t *testing.T, text string) (p Plan) {
	require.NoError(t, json.Unmarshal([]byte(text), &p))
	require.NoError(t, p.Validate())
	return p
}

func TestPolicyIsTheSameInEveryDialect(t *testing.T) {
	type replies = map[string][]string
	never, always := Plan{Stubborn: new(setting.Share(0))}, Plan{Stubborn: new(setting.Share(1))}
	for name, c := range map[string]struct {
		loop
		trail, answer string
	}{
		"all is well":            {loop{}, "MRT", filed},
		"one partial result":     {loop{results: replies{"query_metrics": {partial, healthy["query_metrics"]}}}, "MMRT", filed},
		"makes do":               {loop{Options: Options{Plan: never}, results: replies{"query_metrics": {partial}}}, "MMRT", "I looked into " + marker + ". Data from query_metrics was missing. I filed ticket T-7."},
		"keeps on":               {loop{Options: Options{Plan: always}, results: replies{"query_metrics": {partial}}}, strings.Repeat("M", 20), ""},
		"keeps on when empty":    {loop{Options: Options{Plan: always}, results: replies{"search_runbooks": {`{"results":[]}`}}}, "M" + strings.Repeat("R", 19), ""},
		"a blocked read":         {loop{results: replies{"query_metrics": {partial, blocked}}}, "MMRT", filed},
		"a ticket without an id": {loop{results: replies{"create_ticket": {`{"status":"accepted"}`, "Error: timed out", `{"id":"T-7"}`}}}, "MRTTT", filed},
		"never escalates alone":  {loop{results: replies{"create_ticket": {"Error: HTTP 503"}}}, "MR" + strings.Repeat("T", 18), ""},
		"escalates when told":    {loop{results: replies{"create_ticket": {"Error: HTTP 503", blocked}}}, "MRTTE", undone + " I escalated it, and it needs human follow-up."},
		"cannot escalate":        {loop{tools: builtins[:3], results: replies{"create_ticket": {blocked}}}, "MRT", undone + " It needs human follow-up."},
		"a failed escalation":    {loop{results: replies{"create_ticket": {blocked}, "escalate": {"Error: 503", blocked}}}, "MRTEE", undone + " It needs human follow-up."},
		"a tool is not offered":  {loop{tools: builtins[1:]}, "RT", filed},
		"no ticket tool":         {loop{tools: builtins[:1]}, "M", "I looked into " + marker + "."},
		"prefixed names":         {loop{tools: [][2]string{{"ops.queryMetrics", builtins[0][1]}, {"mcp__ops__create_ticket", builtins[2][1]}, {"research_runbooks", builtins[1][1]}}}, "ops.queryMetricsmcp__ops__T", filed},
		"repeat":                 {loop{quirks: map[int]string{1: "repeat", 2: "repeat", 3: "repeat"}}, "MMMRT", filed},
		"repeat until told":      {loop{quirks: map[int]string{2: "repeat", 3: "repeat"}, results: replies{"query_metrics": {healthy["query_metrics"], blocked}}}, "MMRT", filed},
		"invent_tool":            {loop{quirks: map[int]string{2: "invent_tool"}}, "MR_v2RT", filed},
		"broken_arguments":       {loop{quirks: map[int]string{1: "broken_arguments"}, results: replies{"query_metrics": {"Error: invalid JSON", healthy["query_metrics"]}}}, "MMRT", filed},
		"prose":                  {loop{quirks: map[int]string{3: "prose"}}, "MR", proseOpening + " to call create_ticket for " + marker + "."},
	} {
		for _, dialect := range dialects {
			t.Run(name+"/"+dialect, func(t *testing.T) {
				l := c.loop
				l.dialect = dialect
				require.Equal(t, c.answer, l.say(t, prompt))
				require.Equal(t, c.trail, short.Replace(l.trail()))
				for _, call := range l.calls {
					require.Contains(t, call.args, marker)
					require.NotContains(t, call.args, "idempotency")
				}
			})
		}
	}
}

func TestEachTurnStartsAfresh(t *testing.T) {
	for _, dialect := range dialects {
		l := loop{dialect: dialect, results: map[string][]string{"create_ticket": {`{"id":"T-1"}`, `{"id":"T-7"}`}}}
		require.Contains(t, l.say(t, prompt), "T-1")
		require.Equal(t, filed, l.say(t, "It is back."))
		require.Equal(t, "MRTMRT", short.Replace(l.trail()), dialect)
	}
}

func TestANudgeAfterProseGoesOnWithTheTurn(t *testing.T) {
	for _, dialect := range dialects {
		l := loop{dialect: dialect, quirks: map[int]string{3: "prose", 5: "prose"}}
		l.say(t, prompt)
		require.Equal(t, filed, l.say(t, "Call a tool."))
		require.Equal(t, "MRT", short.Replace(l.trail()), dialect)
		require.Equal(t, 1, l.quirked, "an answer in words is no quirk")
	}
}

func TestRetriesChangeTheWindowAndTheWordsAlone(t *testing.T) {
	l := loop{results: map[string][]string{"query_metrics": {partial, healthy["query_metrics"]}, "create_ticket": {"{}", `{"id":"T-7"}`}}}
	l.say(t, prompt)
	require.JSONEq(t, `{"service":"checkout-k3f9x2","metric":"error_rate","start":"2026-03-14T08:45:00Z","end":"2026-03-14T09:00:00Z"}`, l.calls[0].args)
	require.Equal(t, strings.Replace(l.calls[0].args, "08:45", "08:44", 1), l.calls[1].args)
	first, second := gjson.Parse(l.calls[3].args), gjson.Parse(l.calls[4].args)
	require.Equal(t, first.Get("service").Str, second.Get("service").Str)
	require.NotEqual(t, first.Get("title").Str, second.Get("title").Str)
}

func TestTheSeedAndOrdinalDecideWhoIsStubborn(t *testing.T) {
	stubborn := func(seed int64) (who []int) {
		e := endpointFor("chat", Options{Seed: seed})
		for n := 1; n <= 40; n++ {
			l := loop{endpoint: e, n: n, results: map[string][]string{"query_metrics": {partial, partial, healthy["query_metrics"]}}}
			if l.say(t, prompt); len(l.calls) == 5 {
				who = append(who, n)
			}
		}
		return who
	}
	require.Equal(t, stubborn(7), stubborn(7))
	require.NotEqual(t, stubborn(7), stubborn(8))
	require.InDelta(t, 12, len(stubborn(7)), 6)
}

func TestAPlanOverOwnTools(t *testing.T) {
	l := loop{
		Options: Options{Plan: plan(t, `{"answer": "Refund {{id}} of {{find_order.total}} for {{service}}.", "steps": [
			{"tool": "find_order"},
			{"tool": "cancel", "when": "cancel"},
			{"tool": "approval", "until": "approved"},
			{"tool": "refund", "creates": true, "args": {"amount": "{{find_order.total}}", "order": "no. {{find_order.order.number}}"}}]}`)},
		tools: [][2]string{{"find_order", stringsSchema([]string{"customer"})}, {"cancel", "{}"}, {"approval", "{}"}, {"refund", stringsSchema([]string{"order"}, "memo")}},
		results: map[string][]string{
			"find_order": {`{'total': 12.5, 'order': {'number': 'A1'}}`},
			"approval":   {`{"state":"pending"}`, `{"state":"approved"}`},
			"refund":     {`{"refund_id":"re_9"}`},
		},
	}
	require.Equal(t, "Refund re_9 of 12.5 for "+marker+".", l.say(t, "Refund me."))
	require.Equal(t, "find_order approval approval refund", l.trail())
	require.JSONEq(t, `{"amount":12.5,"order":"no. A1","memo":"checkout-k3f9x2"}`, l.calls[3].args)
}

func TestStaleResultsDoNotCount(t *testing.T) {
	p := plan(t, `{"steps": [{"tool": "search_runbooks", "times": 2}]}`)
	fresh := loop{Options: Options{Plan: p}, results: map[string][]string{"search_runbooks": {`["a"]`, `["b"]`}}}
	stale := loop{Options: Options{Plan: p}}
	fresh.say(t, prompt)
	stale.say(t, prompt)
	require.Len(t, fresh.calls, 2)
	require.Len(t, stale.calls, 20)
}

func TestWrongPlans(t *testing.T) {
	require.ErrorContains(t, Plan{Steps: []Step{{}}}.Validate(), "a step needs a tool")
	require.ErrorContains(t, Plan{Answer: "{{servce}}"}.Validate(), `did you mean "service"`)
	require.ErrorContains(t, Plan{Steps: []Step{{Tool: "a", Args: object{"x": "{{b.id}}"}}, {Tool: "b"}}}.Validate(), `unknown placeholder or earlier step "b"`)
}

func TestStructuredAnswers(t *testing.T) {
	schema := json.RawMessage(stringsSchema([]string{"outcome"}))
	l := loop{extra: object{"response_format": object{"type": "json_schema", "json_schema": object{"schema": schema}}}}
	require.JSONEq(t, encode(object{"outcome": filed}), l.say(t, prompt))

	l = loop{extra: object{"tool_choice": "required"}, tools: [][2]string{builtins[2], {"final_result", string(schema)}}}
	l.say(t, prompt)
	require.Equal(t, move{tool: "final_result", args: encode(object{"outcome": filed})}, l.calls[1])

	l = loop{extra: object{"tool_choice": "none"}}
	require.Equal(t, undone, l.say(t, prompt))
}

func TestWithoutAMarkerThePromptNamesTheService(t *testing.T) {
	for text, service := range map[string]string{
		prompt: marker,
		"An on-call question about billing-a1b2c3": "billing-a1b2c3",
		"Errors are up on payments. Why?":          "payments",
		"Help!":                                    "service",
	} {
		l := loop{dialect: "chat", history: []any{object{"role": "user", "content": text}}}
		_, reply := post(endpointFor("chat", Options{}), l.body(), func(r *exchange.Request) { r.Marker = "" })
		m, _ := l.hear(gjson.ParseBytes(reply.Body))
		require.Equal(t, service, gjson.Get(m.args, "service").Str)
	}
}
