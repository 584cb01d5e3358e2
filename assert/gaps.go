package assert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/badday/badday/results"
)

// A gap is something that the evidence lacks, with the next step. The zero gap
// is none. This file has those that several checks share.
type gap struct {
	why, fix string
	untested bool // the run gave the check nothing to judge
}

func gapIf(holds bool, why, fix string) gap { return gap{why: why, fix: fix}.when(holds) }

func untestedIf(holds bool, why, fix string) gap { return gap{why, fix, true}.when(holds) }

func (g gap) when(holds bool) gap {
	if !holds {
		return gap{}
	}
	return g
}

// open leaves out the gaps that are none.
func open(gaps []gap) []gap { return slices.DeleteFunc(gaps, func(g gap) bool { return g == gap{} }) }

const (
	fixTrouble   = "Lower the load or give badday more room, and run again."
	fixCrash     = "This is a bug in badday. Please report it with the run's folder."
	fixMisfit    = "Check agent.url and agent.protocol; badday doctor names the fix."
	fixNoAnswers = "See why the sessions ended as they did: badday show RUN."
	fixDeclare   = "Declare each write in a scenario, as in tools: {NAME: {role: write, identity: [FIELD]}}, and pass it with --scenario."
)

func fixField(field string) string {
	return "Export the " + field + " field too, or map your own name for it under log:."
}

var allHungUp = gap{why: "every user hung up", fix: "Let some sessions run to their end, with chance or sessions on the hangup rule."}

func crashed(what, panicked string) gap { return gapIf(panicked != "", what+": "+panicked, fixCrash) }

// unattributed is for n calls with no session that could change the verdict.
func unattributed(n int) gap {
	return gapIf(n > 0, count(n, "unattributed call")+" could change the verdict",
		"Forward X-Session-Id or traceparent on every call, or put {{service}} in the prompts; badday doctor shows which signals arrive.")
}

// lacking names the field that n of a log's sessions or calls do not have.
func lacking(field string, n int, what string) gap {
	return gapIf(n > 0, fmt.Sprintf("the log has no %s for %s", field, count(n, what)), fixField(field))
}

// notInLog is for evidence that only a run holds.
func (r *run) notInLog(what string) gap {
	return gapIf(r.imported(), "a log does not show "+what, "Judge this on a run: badday replay makes one from the log.")
}

// caveat ends the words of a check that can pass on a log without that evidence.
func (r *run) caveat(what string) string {
	if !r.imported() {
		return ""
	}
	return ", though " + r.notInLog(what).why
}

// trouble is for checks that a wrong agent.protocol, or a failing harness, can make an agent fail.
func (r *run) trouble() gap {
	return cmp.Or(
		gapIf(r.misunderstood(), "no answer could be read", fixMisfit),
		gapIf(len(r.Troubles) > 0, "badday's own trouble could be the cause", fixTrouble))
}

func (r *run) noSessions() gap {
	fix := "Give badday at least one whole session to judge."
	if r.Origin == results.Served {
		fix = "Send an X-Session-Id header with each tool call."
	}
	return gapIf(r.sessions == 0, "no session was seen", fix)
}

// noTools most likely means that the agent's tools are elsewhere.
func (r *run) noTools() gap {
	fix := "Point the agent's tools at TOOLS_URL or MCP_URL; badday doctor shows what is missing."
	switch {
	case r.imported():
		fix = "Export the tool calls too, or map the column that names the tool under log:."
	case r.misunderstood():
		fix = fixMisfit
	case r.astray > 0:
		fix = "The agent calls routes that are not declared under tools:; badday doctor writes the entries."
	}
	return gapIf(r.unwired(), "no tool was called", fix)
}

func (r *run) noModel() gap {
	fix := "Point the agent's model at OPENAI_BASE_URL or ANTHROPIC_BASE_URL; tools.llm.upstream passes it on to a real one."
	if r.imported() {
		fix = "Export the model's calls too, as the tool llm or as GenAI spans."
	}
	return untestedIf(r.model() == "unseen", "no request to the model was seen", fix)
}

func (r *run) noUsage() gap {
	return gapIf(r.unmetered > 0, "no token usage is known for "+count(r.unmetered, "model request"), "Have the model report its usage, and record it.")
}

// noWords is for a log that holds the sessions' ends, if at all, without their text.
func (r *run) noWords() gap {
	return gapIf(r.imported() && r.texts == 0, "the log has no answer text", fixField("answer"))
}

// noEnd is for n sessions whose end was not seen.
func (r *run) noEnd(n int) gap {
	if r.imported() {
		return lacking("answer", n, "session")
	}
	return gapIf(n > 0, "the end of "+count(n, "session")+" was not seen", "Let the run finish.")
}

// undecided counts the sessions that may be on either side of a rule, by why.
type undecided struct {
	unseen   int // its end was not seen
	lagged   int // the harness was late
	unknown  int // a write may have happened
	cutShort int // it timed out within a time limit
}

func (u undecided) total() int { return u.unseen + u.lagged + u.unknown + u.cutShort }

func (u undecided) plus(w undecided) undecided {
	return undecided{u.unseen + w.unseen, u.lagged + w.lagged, u.unknown + w.unknown, u.cutShort + w.cutShort}
}

func (u undecided) gaps(r *run) []gap {
	return []gap{
		r.noEnd(u.unseen),
		gapIf(u.lagged > 0, "badday's own lag could have decided "+count(u.lagged, "session"), fixTrouble),
		gapIf(u.unknown > 0, count(u.unknown, "session")+" made a write of unknown outcome", fixField("result")),
		gapIf(u.cutShort > 0, count(u.cutShort, "session")+" timed out before the limit", "Set the limit below the timeout, which in a run is agent.timeout."),
	}
}
