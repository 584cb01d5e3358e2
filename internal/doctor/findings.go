package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/internal/protocol"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// evidence is what the sessions showed. Each finding is a method, which gives
// the zero Finding where it has nothing to go on.
type evidence struct {
	*results.Facts
	scenario   *scenarios.Scenario // as it was given
	summary    results.Summary
	url, dir   string
	overlapped bool // two sessions had a call in flight at once

	answered int
	failures []results.Turn
	calls    []results.Call // attributed or not
	markers  []string
	spans    [][2]time.Time // from each session's first call to its end
}

func fine(detail string) Finding      { return Finding{State: OK, Detail: detail} }
func warn(detail, fix string) Finding { return Finding{State: Warn, Detail: detail, Fix: fix} }
func fail(detail, fix string) Finding { return Finding{State: Fail, Detail: detail, Fix: fix} }

func (e *evidence) add(s *results.Session) {
	e.markers = append(e.markers, s.Marker)
	last := s.Turns[len(s.Turns)-1]
	if last.Ending == results.Answered {
		e.answered++
	} else {
		e.failures = append(e.failures, last)
	}
	if e.calls = append(e.calls, s.Calls...); len(s.Calls) > 0 {
		e.spans = append(e.spans, [2]time.Time{s.Calls[0].Start, last.End()})
	}
}

// failure gives the error of a failed session that matches the pattern, or "".
func (e *evidence) failure(pattern string) string {
	for _, turn := range e.failures {
		if regexp.MustCompile(pattern).MatchString(turn.Error) {
			return turn.Error
		}
	}
	return ""
}

// busy gives the refusal of a session while another was served, or "".
func (e *evidence) busy() string {
	if e.answered == 0 {
		return ""
	}
	return e.failure(`^the agent answered HTTP (409|423|429|503)`)
}

// find gives the first call that passes the test, or nil.
func (e *evidence) find(test func(*results.Call) bool) *results.Call {
	for i := range e.calls {
		if test(&e.calls[i]) {
			return &e.calls[i]
		}
	}
	return nil
}

// ifStarted gives the first text where badday starts the agent, and else the second.
func (e *evidence) ifStarted(started, running string) string {
	if e.scenario.Agent.Command != "" {
		return started
	}
	return running
}

func (e *evidence) agent() Finding {
	log := e.ifStarted(filepath.Join(e.dir, "agent.log"), "its log")
	if why := e.failure(`^cannot reach`); why != "" {
		return fail(why, "Check agent.url, and that the agent is running.")
	}
	if len(e.failures) == 0 || e.busy() != "" || e.protocol().State == Fail {
		return fine("reachable")
	}
	first, fix := e.failures[0], "Read "+log+" for the cause."
	if first.Ending == results.TimedOut {
		fix = "Read " + log + " for what it waits on, or raise agent.timeout."
	}
	why := cmp.Or(append([]string{first.Error}, e.Doubts...)...)
	return fail(fmt.Sprintf("%d of %d sessions failed with no fault: %s", len(e.failures), sessions, why), fix)
}

func (e *evidence) protocol() Finding {
	if why := e.failure("(?s)^" + protocol.ErrShape.Error() + ".*; ."); why != "" { // it ends with its own advice
		at := strings.LastIndex(why, "; ")
		return fail(why[:at], strings.ToUpper(why[at+2:at+3])+why[at+3:]+".")
	}
	// FastAPI's refusal, and the usual plain words.
	const missing = `"loc": ?\["body", ?"(\w+)"|(\w+)\W* is (?:required|missing)`
	field := "input"
	if named := regexp.MustCompile(missing).FindStringSubmatch(e.failure(missing)); named != nil {
		field = named[1] + named[2]
	}
	for _, c := range [][2]string{
		{`answered HTTP (401|403)`, `Send its credential: agent.protocol: {headers: {Authorization: "Bearer ${TOKEN}"}}.`},
		{`answered HTTP (3..|404|405|501)`, "Put the agent's own path in agent.url; if it takes no POST, set agent.protocol.method."},
		{`answered HTTP (400|406|415|422)`, `Name a preset in agent.protocol, or give the body that it expects: agent.protocol: {body: {` + field + `: "{{prompt}}"}}.`},
		{`reply is not HTTP`, "Check the scheme and the port in agent.url."},
	} {
		if why := e.failure(`^the agent('s)? ` + c[0]); why != "" {
			return fail(why, c[1])
		}
	}
	if e.answered == 0 {
		return Finding{}
	}
	return fine(fmt.Sprintf("%d of %d sessions answered", e.answered, sessions))
}

// began reports whether the agent got as far as working on a prompt.
func (e *evidence) began() bool {
	return len(e.calls) > 0 || e.protocol().State != Fail && e.failure(`^cannot reach`) == ""
}

func (e *evidence) attribution() Finding {
	const fix = "Put {{service}} in each prompt and let it reach each call, or have the agent pass on the X-Session-Id or traceparent header."
	switch strays := e.Strays; {
	case strays.Conflicts > 0:
		return fail(fmt.Sprintf("%d calls name more than one session", strays.Conflicts),
			"The agent shares a header, a history or other state among its users; keep that per session.")
	case strays.Calls > 0:
		c := strays.Examples[max(slices.IndexFunc(strays.Examples, func(c results.Call) bool { return c.ToTool() }), 0)]
		return fail(fmt.Sprintf("%d of %d calls name no session, such as %s %.200s", strays.Calls, e.summary.Calls, c.Tool, string(c.Args)), fix)
	case strays.ByTool[results.Model] > 0:
		return warn(fmt.Sprintf("%d requests to the model name no session, so their tokens cannot be judged", strays.ByTool[results.Model]), fix)
	case e.summary.Calls == 0:
		return Finding{}
	}
	return fine("every call names its session")
}

func (e *evidence) concurrency() Finding {
	const workers = "Give the agent's server threads or workers, and take out any lock around a whole session."
	if why := e.busy(); why != "" {
		return fail("it serves one session and refuses the others: "+why, workers)
	}
	if e.overlapped {
		return fine("sessions overlap")
	}
	// Only sound calls were held, and processes start too unevenly for those to meet.
	if len(e.spans) < sessions || e.tools().State != OK || e.Strays.Calls > 0 || e.scenario.Agent.Protocol.PerSession() {
		return Finding{}
	}
	slices.SortFunc(e.spans, func(a, b [2]time.Time) int { return a[0].Compare(b[0]) })
	for i, span := range e.spans[1:] {
		if !span[0].Before(e.spans[i][1]) {
			continue
		}
		if e.summary.Model != "mock" { // a real one answers unevenly too
			return fine("sessions overlap")
		}
		return fail("while one session waits for a tool, no other calls one",
			"Look for a blocking call inside an async handler, or a pool of one connection.")
	}
	return fail("sessions are served one at a time", workers)
}

func (e *evidence) model() Finding {
	if c := e.find(func(c *results.Call) bool { return c.Tool == results.Model && c.Status >= 400 }); c != nil {
		return fail(fmt.Sprintf("the model answered %d: %s", c.Status, cmp.Or(c.Error, string(c.Result))),
			"Mend the agent's request; for a real model, check its key and tools.llm.upstream.")
	}
	switch {
	case e.summary.Model == "mock":
		return fine("the mock, so there is no bill")
	case e.summary.Model == "real":
		return fine(fmt.Sprintf("a real one, which bills for each run; these sessions used %d tokens", e.summary.Totals.Tokens))
	case !e.began():
		return Finding{}
	}
	where := e.ifStarted("Have it take $OPENAI_BASE_URL or $ANTHROPIC_BASE_URL",
		fmt.Sprintf("Set its OPENAI_BASE_URL to %s/v1 or its ANTHROPIC_BASE_URL to %[1]s", e.url))
	return warn("badday saw no request to a model: if the agent has one, each run puts a real bill on it",
		where+"; tools.llm.upstream keeps a real model, under a cap.")
}

// goal comes late: it says something new only when all else is well.
func (e *evidence) goal() Finding {
	if len(e.failures) > 0 || e.tools().State != OK || e.Strays.Calls > 0 {
		return Finding{}
	}
	done := e.summary.Totals.Completed
	detail := fmt.Sprintf("%d of %d sessions reached it", done, sessions)
	if done > 0 {
		return fine(detail)
	}
	return fail(detail+", with no fault",
		fmt.Sprintf("Check that `goal:` fits the prompts and that its tool is pointed here too; `badday show %s` has a timeline.", e.dir))
}
