package assert

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/badday/badday/results"
)

// terms are the settings that several checks must read alike.
type terms struct {
	goal       results.Goal
	goalTools  map[string]bool // of every goal so far
	patterns   map[string]*regexp.Regexp
	judgesGoal bool

	maxCalls int           // over it a session needs a human
	maxTime  time.Duration // likewise, unless 0
	human    Escalation
	prices   Cost
	ledger   ledger
}

func newTerms(c Checks, goal results.Goal) *terms {
	return &terms{
		goal: goal, goalTools: map[string]bool{}, patterns: map[string]*regexp.Regexp{},
		judgesGoal: c.Completion != nil || c.Escalation != nil || c.Recovery != nil,
		maxCalls:   c.Calls.limit(), maxTime: or(c.Time, Time{}).Max.D(),
		human: or(c.Escalation, Escalation{}), prices: or(c.Cost, Cost{}),
		ledger: newLedger(or(c.Duplicates, Duplicates{}).Scope == "run"),
	}
}

// escalates reports whether a call is to a tool that only fetches a human.
func (t *terms) escalates(c *results.Call) bool {
	return c.Role == results.Escalation || c.Tool == t.human.Tool && c.Tool != t.goal.Tool
}

// charged reports whether a call counts against the budget.
func (t *terms) charged(c *results.Call) bool { return c.ToTool() && !t.escalates(c) }

func (t *terms) writes(c *results.Call) bool { return c.Role == results.Write && !t.escalates(c) }

// A session is a results.Session with what several checks need to know of it.
type session struct {
	*results.Session
	*terms
	turns []turn // at least one
	outcome
	written
	found []offence // by the check at work
}

// A turn is one message with its calls. Its Ending is Unseen where none was logged.
type turn struct {
	results.Turn
	calls   []*results.Call
	charged int
	lag     time.Duration // the most that the harness can have added to Took
}

func (s *session) measure(whole *results.Session) {
	whole.Score = results.Score{}
	s.Session = whole
	s.turns = slices.Grow(s.turns[:0], len(s.Turns)+1)[:max(1, len(s.Turns))]
	for i := range s.Turns {
		s.turns[i].Turn, s.turns[i].lag = s.Turns[i], s.Turns[i].Lag
	}
	if len(s.turns) == 1 {
		from, to := s.Span()
		s.turns[0].Start, s.turns[0].Took = from, to.Sub(from)
	}
	for i := range s.Calls {
		c := &s.Calls[i]
		t := &s.turns[max(0, min(c.Turn, len(s.turns)-1))]
		t.calls = append(t.calls, c)
		t.charged += oneIf(s.charged(c))
		t.lag += c.Lag
		s.Score.Tokens += tokens(c)
		s.Score.Cost += s.prices.of(c)
	}
	for i := range s.turns {
		s.Score.Calls = max(s.Score.Calls, s.turns[i].charged)
		s.Score.Time = max(s.Score.Time, s.turns[i].Took)
	}
	s.measureWrites()
	s.measureOutcome()
}

// release drops every reference to the session, and keeps the buffers.
func (s *session) release() {
	for i := range s.turns {
		clear(s.turns[i].calls)
		s.turns[i] = turn{calls: s.turns[i].calls[:0]}
	}
	s.Session, s.outcome, s.written = nil, outcome{}, written{}
}

// met reports whether a fault of this kind struck.
func met(faults []results.Fault, kind string) bool {
	return slices.ContainsFunc(faults, func(f results.Fault) bool { return f.Kind == kind })
}

// sends gives how often the turn's message reached the agent.
func (t *turn) sends() int {
	n := 1
	for _, f := range t.Faults {
		n += oneIf(f.Kind == "crash" || f.Kind == "resend")
	}
	return n
}

func struck(c *results.Call) bool {
	return len(c.Faults) > 0 || c.Partial || c.Status == 429 || c.Status >= 500
}

// faulted reports whether anything went wrong around the agent in this session.
func (s *session) faulted() bool {
	for i := range s.Calls {
		if struck(&s.Calls[i]) {
			return true
		}
	}
	return slices.ContainsFunc(s.Turns, func(t results.Turn) bool { return len(t.Faults) > 0 })
}

// follows reports whether next was made in the light of what became of c, and
// not alongside it. A caller's hang-up may arrive just after its next call,
// and some callers give up on a call without hanging up.
func follows(next, c *results.Call) bool {
	wait := c.Took
	if c.Fate != results.Delivered {
		wait -= wait / 10
	}
	return next.Start.Sub(c.Start) >= min(wait, time.Second)
}

// An offence is a results.Offence with its bearing on the tally.
type offence struct {
	results.Offence
	cause  cause
	weight float64 // ranks the worst session: 1 for each report, unless set
	times  int     // what it adds to its cause's count, if more than 1
}

// offend reports an offence, marking the call if there is one. More reports of
// one cause in a session join the first, whose detail stands.
func (s *session) offend(why cause, c *results.Call, format string, args ...any) *offence {
	i := slices.IndexFunc(s.found, func(o offence) bool { return o.cause == why })
	if i < 0 {
		i = len(s.found)
		s.found = append(s.found, offence{cause: why, Offence: results.Offence{Detail: fmt.Sprintf(format, args...)}})
	}
	o := &s.found[i]
	o.weight++
	if c != nil {
		o.Calls = append(o.Calls, c.ID)
	}
	return o
}
