package assert

import (
	"maps"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

// A run is all that a check may weigh beside its own counts.
type run struct {
	*results.Facts
	*seen
	*terms
}

// seen counts what the sessions held, whichever checks are on.
type seen struct {
	totals       results.Totals
	times, spans results.Durations // of sessions that ran to their end, and of the others
	goalTools    []string
	goalless     bool

	sessions int
	unseen   int    // sessions whose end was not seen
	handed   int    // sessions that got another's write
	misfits  int    // sessions in which badday and the agent did not understand each other
	misfit   string // the error of one
	texts    int    // answers with any text

	calls     int // to tools
	astray    int // of those, to a route that no tool has
	requests  int // to the model
	unmetered int // of those, answered with no count of tokens
	real      bool
}

func (n *seen) add(s *session) {
	n.sessions++
	n.unseen += oneIf(s.ending == results.Unseen)
	n.handed += oneIf(s.handed != nil)
	if s.misfit() {
		n.misfits, n.misfit = n.misfits+1, strings.Clone(s.turns[0].Error)
	}
	for _, goal := range s.goals {
		n.goalless = n.goalless || goal == results.Goal{}
		if goal.Tool != "" && !slices.Contains(n.goalTools, goal.Tool) {
			n.goalTools = append(n.goalTools, strings.Clone(goal.Tool))
		}
	}
	for t := range s.eachTurn {
		n.addTurn(t)
	}
	if s.Score.Ended {
		n.times.Add(s.Score.Time)
	} else {
		n.spans.Add(s.Score.Time)
	}
	n.totals.Calls[s.Score.Calls]++
	n.totals.Duplicates += s.Score.Duplicates
	n.totals.Possible += s.Score.Possible
	n.totals.Tokens += s.Score.Tokens
	n.totals.Cost += s.Score.Cost
	n.totals.Completed += oneIf(s.Score.Completed)
	n.totals.Escalated += oneIf(s.Score.Escalated)
	n.totals.Stalled += oneIf(s.stalled())
}

func (n *seen) addTurn(t *turn) {
	n.texts += oneIf(t.Answer != "")
	n.calls += len(t.calls) - len(t.requests)
	n.requests += len(t.requests)
	for _, c := range t.charged {
		n.astray += oneIf(c.Problem == results.UnknownTool && strings.Contains(c.Tool, " /"))
	}
	for _, c := range t.requests {
		n.real = n.real || realModel(c)
		n.unmetered += oneIf(c.Answered() && promptSize(c) == 0)
	}
}

// misfit reports whether the first reply had another shape than badday
// expects, or the agent refused the request before any work.
func (s *session) misfit() bool {
	t := s.turns[0]
	return t.Misfit || t.Status >= 300 && t.Status < 500 && t.Status != 429 && len(s.Calls) == 0
}

func realModel(c *results.Call) bool { return c.Usage != nil && c.Usage.Real }

func (r *run) total() results.Totals {
	totals, times := r.totals, &r.times
	if times.Len() == 0 {
		times = &r.spans
	}
	totals.P50, totals.P95 = times.Percentile(50).Seconds(), times.Percentile(95).Seconds()
	totals.Calls, totals.Unowned = maps.Clone(totals.Calls), r.Strays.Tokens
	return totals
}

func (r *run) imported() bool { return r.Origin == results.Imported }

// unwired reports that no tool was called.
func (r *run) unwired() bool { return r.calls-r.astray+r.Strays.Calls == 0 }

// misunderstood reports that every session whose end was seen was a misfit,
// which makes the scenario the likely cause.
func (r *run) misunderstood() bool { return r.misfits > 0 && r.misfits == r.sessions-r.unseen }

func (r *run) fired(rule int) bool { return rule < len(r.Fired) && r.Fired[rule] > 0 }

func (r *run) model() string {
	switch {
	case r.requests+r.strayRequests() == 0:
		return "unseen"
	case r.real || r.imported() || r.keptStrays(realModel) > 0:
		return "real"
	}
	return "mock"
}
