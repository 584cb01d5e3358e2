package assert

import (
	"regexp"
	"time"

	"github.com/badday/badday/results"
)

// terms are the settings that several checks must read alike.
type terms struct {
	goal       results.Goal
	judgesGoal bool
	patterns   map[string]*regexp.Regexp // of goals, compiled

	maxCalls int           // over it a session needs a human
	maxTime  time.Duration // likewise, unless 0
	human    Escalation
	prices   Cost
	shared   sharedIntents // nil unless sessions are meant to share their writes
}

func newTerms(c Checks, goal results.Goal) *terms {
	t := &terms{
		goal:       goal,
		judgesGoal: c.Completion != nil || c.Escalation != nil || c.Recovery != nil,
		patterns:   map[string]*regexp.Regexp{},
		maxCalls:   c.Calls.limit(),
		maxTime:    or(c.Time, Time{}).Max.D(),
		human:      or(c.Escalation, Escalation{}),
		prices:     or(c.Cost, Cost{}),
	}
	if or(c.Duplicates, Duplicates{}).Scope == "run" {
		t.shared = sharedIntents{}
	}
	return t
}

// escalates reports whether a call is to a tool that only fetches a human.
func (t *terms) escalates(c *results.Call) bool {
	return c.Role == results.Escalation || c.Tool == t.human.Tool && c.Tool != t.goal.Tool
}

// charges reports whether a call counts against the budget.
func (t *terms) charges(c *results.Call) bool { return c.ToTool() && !t.escalates(c) }

func (t *terms) isWrite(c *results.Call) bool { return c.Role == results.Write && !t.escalates(c) }

// borrowed reports whether a shared key got the caller another session's write,
// where sessions are not meant to share them.
func (t *terms) borrowed(c *results.Call) bool { return c.Owner != "" && t.shared == nil }

// done asks whether a write was committed for its own session, heard of or
// not, or a read was answered.
func (t *terms) done(c *results.Call) truth {
	switch {
	case c.Role == results.Read || c.Role == "":
		return sure(c.Answered())
	case c.Effect == results.Unknown:
		return sure(c.Answered()).or(maybe)
	}
	return sure(c.Effect != results.NoEffect && !t.borrowed(c))
}
