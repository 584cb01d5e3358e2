package assert

import (
	"slices"
	"time"

	"github.com/badday/badday/results"
)

// A session is a results.Session with what several checks need to know of it.
type session struct {
	*results.Session
	*terms
	outcome

	turns    []turn    // at least one
	from, to time.Time // as its user felt them
	ledger   ledger
	issued   []string      // the ids of its writes, sorted
	handed   *results.Call // a write for which it got another session's

	found []offence // by the check at work
}

// A turn is one message with its calls, in order. Its Ending is Unseen where none was logged.
type turn struct {
	*results.Turn
	length time.Duration // as its user felt it
	lag    time.Duration // the most that the harness can have added to that

	calls    []*results.Call // all that the agent made, so no copies
	requests []*results.Call // of those, the ones to the model
	charged  []*results.Call // of those, the ones that count against the budget
	writes   []*results.Call // well-formed attempts at a write, copies included, by intent
	alarms   int             // escalations that were committed
}

// unlogged stands for the one turn of a session that shows no prompt or answer.
var unlogged results.Turn

func (s *session) measure(whole *results.Session) {
	whole.Score = results.Score{}
	s.Session = whole
	s.from, s.to = s.Span()
	s.turns = slices.Grow(s.turns, len(s.Turns)+1)[:max(1, len(s.Turns))]
	s.turns[0].Turn = &unlogged
	for i := range s.Turns {
		t := &s.turns[i]
		t.Turn, t.length, t.lag = &s.Turns[i], s.Turns[i].Took, s.Turns[i].Lag
	}
	if len(s.turns) == 1 {
		s.turns[0].length = s.to.Sub(s.from)
	}
	for i := range s.Calls {
		s.place(&s.Calls[i])
	}
	slices.Sort(s.issued)
	for t := range s.eachTurn {
		s.Score.Calls = max(s.Score.Calls, len(t.charged))
		s.Score.Time = max(s.Score.Time, t.length)
		s.bookWrites(t)
	}
	s.measureOutcome()
}

// place puts a call in the lists of its turn.
func (s *session) place(c *results.Call) {
	t := &s.turns[max(0, min(c.Turn, len(s.turns)-1))]
	t.lag += c.Lag
	switch {
	case s.escalates(c):
		t.alarms += oneIf(c.Effect == results.Created)
	case c.Role == results.Write && c.Problem == "":
		t.writes = append(t.writes, c)
	}
	if c.ResultID != "" {
		s.issued = append(s.issued, c.ResultID)
	}
	if s.handed == nil && s.borrowed(c) {
		s.handed = c
	}
	if c.Copy {
		return
	}
	t.calls = append(t.calls, c)
	if c.Tool == results.Model {
		t.requests = append(t.requests, c)
		s.Score.Tokens += tokens(c)
		s.Score.Cost += s.prices.of(c)
	} else if s.charges(c) {
		t.charged = append(t.charged, c)
	}
}

// release drops every reference to the session, and keeps the buffers.
func (s *session) release() {
	for t := range s.eachTurn {
		*t = turn{calls: emptied(t.calls), requests: emptied(t.requests), charged: emptied(t.charged), writes: emptied(t.writes)}
	}
	s.Session, s.handed, s.outcome = nil, nil, outcome{goals: emptied(s.goals)}
	s.turns, s.issued, s.ledger = s.turns[:0], emptied(s.issued), ledger{extras: emptied(s.ledger.extras)}
}

func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}

func (s *session) eachTurn(yield func(*turn) bool) {
	for i := range s.turns {
		if !yield(&s.turns[i]) {
			return
		}
	}
}

// made reports whether the agent made a call of some kind in this session.
func (s *session) made(kind func(*results.Call) bool) bool {
	for t := range s.eachTurn {
		if slices.ContainsFunc(t.calls, kind) {
			return true
		}
	}
	return false
}

// faulted reports whether anything went wrong around the agent in this session.
func (s *session) faulted() bool {
	return s.made(struck) || slices.ContainsFunc(s.Turns, func(t results.Turn) bool { return len(t.Faults) > 0 })
}

func struck(c *results.Call) bool {
	return len(c.Faults) > 0 || c.Partial || c.Status == 429 || c.Status >= 500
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
