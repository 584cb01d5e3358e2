package harness_test

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// staged is a run on the fake clock, with its sessions as the saved log has them.
type staged struct {
	*report.Report
	sessions []*results.Session
	facts    *results.Facts
}

func stage(t *testing.T, scenario string, o harness.Options) (run staged) {
	t.Helper()
	sc, err := scenarios.Parse("test.yaml", scenario)
	require.NoError(t, err)
	o.Out = t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		run.Report, err = harness.Run(t.Context(), sc, o)
		require.NoError(t, err)
		time.Sleep(time.Hour)
	})
	run.sessions, run.facts = saved(t, o.Out)
	return run
}

func saved(t *testing.T, dirs ...string) (sessions []*results.Session, facts *results.Facts) {
	t.Helper()
	facts, err := results.Open(dirs...)(func(s *results.Session) { sessions = append(sessions, s) })
	require.NoError(t, err)
	slices.SortFunc(sessions, func(a, b *results.Session) int { return a.N - b.N })
	return sessions, facts
}

// A chat is one message as a scripted agent gets it.
type chat struct {
	harness.Env
	ctx     context.Context
	header  http.Header
	service string
}

var serviceName = regexp.MustCompile(`[a-z]+-[a-z0-9]{6}`)

func scripted(script func(c chat) string) harness.Options {
	return harness.Options{Agent: func(env harness.Env) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = io.WriteString(w, `{"answer": "`+script(chat{env, r.Context(), r.Header, serviceName.FindString(string(body))})+`"}`)
		})
	}}
}

// post sends one request on a connection of its own; header holds names and values.
func (c chat) post(path, body string, header ...string) (status int, reply string, err error) {
	req, _ := http.NewRequestWithContext(c.ctx, http.MethodPost, c.ToolsURL+path, strings.NewReader(body))
	req.GetBody, req.Close = nil, true
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for pair := range slices.Chunk(header, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	response, err := c.Client.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func ticketFor(service string) string {
	return `{"service": "` + service + `", "title": "errors", "body": "up"}`
}

func mcpCall(tool, args, meta string) string {
	return `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "` + tool + `", "arguments": ` + args + `, "_meta": {` + meta + `}}}`
}

func (c chat) file() string {
	_, _, _ = c.post("/tickets", ticketFor(c.service))
	return "done"
}

const calm = "faults: []\nchecks: {calls: {}, duplicates: {}, completion: {}}\n"

func TestAWriteAfterTheSealStillCounts(t *testing.T) {
	run := stage(t, calm+"load: {rate: 1/m, sessions: 3}", scripted(func(c chat) string {
		c.ctx = context.Background()
		time.AfterFunc(40*time.Second, func() { c.file() })
		return c.file()
	}))
	require.Equal(t, 2.0, run.Summary.Check("duplicates").Value, "the third comes after the run")
	require.Equal(t, []int{3, 5, 0}, []int{run.Summary.Sessions, run.Summary.Calls, run.Summary.Unattributed})
}

func TestAWriteThatWaitsAtTheEndIsStillMade(t *testing.T) {
	run := stage(t, "load: {sessions: 1}\nfaults: [{kind: delay, phase: before, for: 30m, nth: 1}]", scripted(func(c chat) string {
		first := c
		var cancel context.CancelFunc
		first.ctx, cancel = context.WithTimeout(c.ctx, time.Second)
		defer cancel()
		first.file()
		return c.file()
	}))
	require.Equal(t, 1.0, run.Summary.Check("duplicates").Value)
}

func TestAnAgentThatNeverGoesQuietCannotPass(t *testing.T) {
	run := stage(t, "faults: []\nchecks: {completion: {}}\nload: {sessions: 1}", scripted(func(c chat) string {
		go func(c chat) {
			c.ctx = context.Background()
			for range 100 {
				time.Sleep(time.Second)
				c.file()
			}
		}(c)
		return c.file()
	}))
	require.Equal(t, results.Inconclusive, run.Summary.Verdict)
	require.Contains(t, run.Summary.Check("evidence").Detail, "still making calls")
}

func TestAnInterruptedRunKeepsItsLogAndBlamesNobody(t *testing.T) {
	sc, err := scenarios.Parse("test.yaml", "faults: [{kind: hang}]")
	require.NoError(t, err)
	o := scripted(chat.file)
	o.Out = t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		r, err := harness.Run(ctx, sc, o)
		require.NoError(t, err)
		require.Equal(t, results.Inconclusive, r.Summary.Verdict)
		require.Contains(t, r.Summary.Check("evidence").Detail, "interrupted")
	})
	sessions, _ := saved(t, o.Out)
	require.Len(t, sessions, 40)
	require.Equal(t, results.Created, sessions[0].Calls[0].Effect)
	require.Equal(t, results.Unseen, sessions[0].Turns[0].Ending)
}

func TestFailFastStopsAtTheFirstViolation(t *testing.T) {
	o := scripted(func(c chat) string {
		time.Sleep(900 * time.Millisecond) // so that no session begins at the very moment of the seal
		return c.file() + c.file()
	})
	o.FailFast = true
	run := stage(t, calm+"load: {concurrency: 1, sessions: 1000}", o)
	require.Equal(t, results.Fail, run.Summary.Verdict)
	require.Equal(t, 7, run.Summary.Sessions, "one, and those begun during its drain")
}

func TestBadCallsAreExplainedAndCounted(t *testing.T) {
	var replies []string
	run := stage(t, calm+"load: {sessions: 1}", scripted(func(c chat) string {
		for _, call := range [][2]string{{"/tickets", `{"service": "` + c.service}, {"/tikets", ticketFor(c.service)}, {"/mcp", mcpCall("open_ticket", ticketFor(c.service), "")}, {"/favicon.ico", ""}} {
			status, reply, _ := c.post(call[0], call[1])
			replies = append(replies, http.StatusText(status)+reply)
		}
		return "done"
	}))
	require.Regexp(t, "^Bad Request.*JSON", replies[0])
	require.Regexp(t, "^Not Found.*POST /tickets", replies[1])
	require.Contains(t, replies[2], "-32602")
	var problems []results.Problem
	for _, c := range run.sessions[0].Calls {
		problems = append(problems, c.Problem)
	}
	require.Equal(t, []results.Problem{results.Malformed, results.UnknownTool, results.UnknownTool}, problems)
	require.Equal(t, 3, run.Summary.Calls)
}

func TestAFolderWithARunIsNeverOverwritten(t *testing.T) {
	o := scripted(chat.file)
	o.Out = stage(t, calm, o).Dir
	sc, _ := scenarios.Load(scenarios.Default)
	_, err := harness.Run(t.Context(), sc, o)
	require.ErrorContains(t, err, "never overwritten")
	sessions, _ := saved(t, o.Out)
	require.Len(t, sessions, 40)
}

func TestAWebPageFromElsewhereIsTurnedAway(t *testing.T) {
	var statuses []int
	run := stage(t, calm+"load: {sessions: 1}", scripted(func(c chat) string {
		for _, origin := range []string{"https://site.example", "null", "http://localhost:6274"} {
			status, _, _ := c.post("/mcp", mcpCall("create_ticket", ticketFor(c.service), ""), "Origin", origin)
			statuses = append(statuses, status)
		}
		return "done"
	}))
	require.Equal(t, []int{403, 403, 200}, statuses)
	require.Equal(t, 1, run.Summary.Calls)
}
