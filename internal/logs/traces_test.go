package logs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

func TestRealTraces(t *testing.T) {
	dir := filepath.Join("..", "..", "..", "shared", "traces")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the public traces are not beside the repository")
	}
	for name, want := range map[string]struct {
		tools          []string
		prompt, answer string
		models         int
		doubt          string
	}{
		"tempo-adk-kagent.json":                 {[]string{"helm_list_releases"}, "list all helm releases", "two Helm releases", 2, ""},
		"otlp-openinference-no-tool-spans.json": {nil, "", "", 6, "no span shows one running"},
		"flat-openinference-openai-agents.json": {[]string{"ask_math_specialist", "multiply_numbers", "divide_numbers", "divide_numbers"}, "42", "", 5, ""},
		"flat-genai-pydantic-ai.json":           {[]string{"get_weather"}, "Seattle", "62°F", 2, ""},
		"langfuse-pydantic-ai.json":             {[]string{"get_pun_suggestion", "get_dad_joke_suggestion", "get_one_liner_suggestion"}, "programming", "too many bugs", 4, ""},
		"langfuse-langgraph.json":               {[]string{"Web-Search"}, "Search the web", "example", 2, ""},
		"langsmith-langgraph-sql.jsonl":         {[]string{"execute_sql_query", "get_database_schema", "execute_sql_query"}, "Which 3 genres", "Rock", 4, ""},
	} {
		t.Run(name, func(t *testing.T) {
			sessions, facts, err := collect(Open([]string{filepath.Join(dir, name)}, Options{}))
			require.NoError(t, err)
			require.Len(t, sessions, 1)
			s := sessions[0]
			require.ElementsMatch(t, want.tools, tools(s))
			require.Len(t, s.Calls, len(want.tools)+want.models)
			for _, c := range s.Calls {
				require.True(t, c.Usage == nil && c.Args != nil && c.Result != nil || c.Usage.Input > 0, "%+v", c)
			}
			require.Len(t, s.Turns, 1)
			require.Contains(t, s.Turns[0].Prompt, want.prompt)
			require.Contains(t, s.Turns[0].Answer, want.answer)
			if want.doubt == "" {
				require.Empty(t, facts.Doubts)
				require.Equal(t, results.Answered, s.Turns[0].Ending)
			} else {
				require.Contains(t, facts.Doubts[0], want.doubt)
			}
		})
	}
	_, _, err := collect(Open([]string{filepath.Join(dir, "otlp-span-openinference-requested-only.json")}, Options{}))
	require.ErrorContains(t, err, "a span has no trace id, span id or start time")
}

// span makes one of a trace whose times are in seconds. A name that is no kind's is a tool's.
func span(id, parent, name string, start, end int64, more ...func(*Span)) Span {
	s := Span{TraceID: "t", SpanID: id, Parent: parent, Kind: toolSpan, Name: name, Start: (1e9 + start) * 1e9, End: (1e9 + end) * 1e9}
	switch k := kind(name); k {
	case agentSpan, modelSpan, stepSpan, requestSpan, "":
		s.Kind = k
	}
	for _, change := range more {
		change(&s)
	}
	return s
}

func gives(result string) func(*Span) { return func(s *Span) { s.Result = result } }
func fails(text string) func(*Span)   { return func(s *Span) { s.Error = text } }
func callID(id string) func(*Span)    { return func(s *Span) { s.CallID = id } }
func inSession(id string) func(*Span) { return func(s *Span) { s.Session = id } }
func remote(s *Span)                  { s.Remote = true }

func TestACallIsCountedOnce(t *testing.T) {
	const ticket, made, maybe = "create_ticket", "create_ticket created", "create_ticket unknown"
	for name, c := range map[string]struct {
		spans []Span
		want  []string
	}{
		"three layers": {[]Span{span("a", "r", "mcp__desk__"+ticket, 1, 9), span("b", "a", ticket, 2, 8), span("h", "b", "request", 2, 8), span("c", "h", ticket, 3, 7)}, []string{made}},
		"the server finished after the client left": {[]Span{span("a", "r", ticket, 1, 3, fails("timed out")), span("b", "a", ticket, 1, 7, gives(`{"id":"T-1"}`))}, []string{made}},
		"retries inside one span":                   {[]Span{span("a", "r", ticket, 1, 9), span("b", "a", ticket, 2, 3, fails("timeout")), span("c", "a", ticket, 4, 5)}, []string{maybe, made}},
		"retries of the HTTP client":                {[]Span{span("a", "r", ticket, 1, 9), span("b", "a", "request", 2, 3, fails("ReadTimeout")), span("c", "a", "request", 4, 5)}, []string{maybe, made}},
		"two requests that both succeed":            {[]Span{span("a", "r", ticket, 1, 9), span("b", "a", "request", 2, 3), span("c", "a", "request", 4, 5)}, []string{made}},
		"one call id side by side":                  {[]Span{span("a", "r", ticket, 1, 4, callID("x")), span("b", "r", ticket, 2, 3, callID("x"))}, []string{made}},
		"a retry while the first runs on":           {[]Span{span("a", "r", ticket, 1, 4, callID("x"), gives(`{"id":"T-1"}`)), span("b", "r", ticket, 2, 5, callID("x"), gives(`{"id":"T-2"}`))}, []string{made, made}},
		"one call id twice over":                    {[]Span{span("a", "r", ticket, 1, 2, callID("x")), span("b", "r", ticket, 3, 4, callID("x"))}, []string{made, made}},
		"an agent that calls itself":                {[]Span{span("a", "r", "ask", 1, 9), span("b", "a", "agent", 2, 8), span("c", "b", "ask", 3, 4)}, []string{"ask", "ask"}},
		"an error handed to the model":              {[]Span{span("a", "r", ticket, 1, 2, gives(`"Error: request timed out"`))}, []string{maybe}},
		"a refusal":                                 {[]Span{span("a", "r", ticket, 1, 2, fails("HTTP 429 Too Many Requests"))}, []string{ticket}},
		"spans that are their own ancestors":        {[]Span{span("a", "b", "x", 1, 2), span("b", "a", "y", 3, 4)}, []string{"x", "y"}},
	} {
		t.Run(name, func(t *testing.T) {
			sessions := Sessions(append(c.spans, span("r", "", "agent", 0, 10)), options(t))
			require.Len(t, sessions, 1)
			require.Equal(t, c.want, tools(sessions[0]))
		})
	}
}

func TestTracesBecomeSessionsAndTurns(t *testing.T) {
	other, says := func(s *Span) { s.TraceID = "u" }, func(s *Span) { s.Prompt = "p" }
	for name, c := range map[string]struct {
		spans []Span
		want  [][]results.Ending
	}{
		"two traces of a conversation": {[]Span{span("r", "", "agent", 0, 1, inSession("c")), span("r", "", "agent", 2, 3, inSession("c"), other, fails("boom"))},
			[][]results.Ending{{results.Answered, results.Failed}}},
		"two messages under one traceparent": {[]Span{span("a", "p", "agent", 0, 1, remote), span("b", "p", "agent", 2, 3, remote)},
			[][]results.Ending{{results.Answered, results.Answered}}},
		"a batch of conversations": {[]Span{span("r", "", "", 0, 9), span("a", "r", "agent", 1, 5, inSession("c")), span("b", "r", "agent", 2, 6, inSession("d"))},
			[][]results.Ending{{results.Answered}, {results.Answered}}},
		"a message sent again before its answer": {[]Span{span("r", "", "agent", 0, 9, inSession("c"), says, fails("timeout")), span("r", "", "agent", 2, 3, inSession("c"), says, other)},
			[][]results.Ending{{results.Answered}}},
		"the same message after its answer": {[]Span{span("r", "", "agent", 0, 1, inSession("c"), says), span("r", "", "agent", 2, 3, inSession("c"), says, other)},
			[][]results.Ending{{results.Answered, results.Answered}}},
		"a tool in a trace of its own": {[]Span{span("r", "", "agent", 0, 9, inSession("c")), span("a", "", "x", 2, 3, inSession("c"), other)}, [][]results.Ending{{results.Answered}}},
		"a failure before any call":    {[]Span{span("r", "", "step", 0, 1, says, fails("boom"))}, [][]results.Ending{{results.Failed}}},
		"a lost root":                  {[]Span{span("a", "r", "step", 0, 2), span("b", "a", "x", 1, 2), span("c", "r", "x", 3, 4)}, [][]results.Ending{{results.Unseen}}},
		"a health check":               {[]Span{span("r", "", "", 0, 1)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c.want, each(Sessions(c.spans, Options{}), func(s *results.Session) []results.Ending {
				return each(s.Turns, func(t results.Turn) results.Ending { return t.Ending })
			}))
		})
	}
}

func TestAToolSpanAloneIsUnattributed(t *testing.T) {
	_, facts, err := try(t, `{"name":"execute_tool create_ticket","trace_id":"a","span_id":"b","start_time":1773478800,"end_time":1773478801,"status":{"code":2.0}}`, Mapping{})
	require.NoError(t, err)
	require.Equal(t, []int{1, 500}, []int{facts.Strays.Writes, facts.Strays.Examples[0].Status})
}

func TestAToolsErrorInALangSmithPatchIsAFailure(t *testing.T) {
	const run = `{"id":"a","trace_id":"t","parent_run_id":"r",`
	sessions := read(t, run+`"run_type":"tool","name":"create_ticket","start_time":1773478800}`+"\n"+
		run+`"dotted_order":"","end_time":1773478801,"outputs":{"output":{"type":"tool","status":"error","content":"the desk is down"}}}`)
	require.Equal(t, []string{"create_ticket unknown"}, tools(sessions[0]))
}

func FuzzSpans(f *testing.F) {
	all := steps(Synthetic(1, 1))[:3]
	f.Add([]byte(protobuf(f, all)), true)
	for _, convention := range []func(step) obj{genAI, openInference, openLLMetry} {
		f.Add([]byte(jsonOf(otlp(all, convention, asHex))), false)
	}
	f.Fuzz(func(t *testing.T, body []byte, isProtobuf bool) {
		spans, err := DecodeOTLP(body, isProtobuf)
		if err != nil || len(spans) == 0 {
			return
		}
		Traces([][]Span{spans}, Options{}, func(s *results.Session) { require.NotEmpty(t, jsonOf(s)) })
	})
}
