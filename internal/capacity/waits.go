package capacity

import (
	"time"

	"github.com/badday/badday/results"
)

// waits splits the time of the mean session, in seconds.
type waits struct {
	Working float64 `json:"tools_working_seconds"` // a tool or the model had a call
	Queued  float64 `json:"tools_queued_seconds"`  // that call was in the tool's queue, or the agent was backing off from its refusal
	Own     float64 `json:"agent_seconds"`         // no call was out
}

func (w *waits) add(s *results.Session) {
	from, to := s.Span()
	refused := false
	idle := func(until time.Time) {
		if gap := max(until.Sub(from), 0).Seconds(); refused {
			w.Queued += gap
		} else {
			w.Own += gap
		}
	}
	for i := range s.Calls {
		c := &s.Calls[i]
		if c.Copy || c.Start.After(to) {
			continue
		}
		idle(c.Start)
		// Calls may overlap, so each counts only from where the last left off.
		start, end := latest(c.Start, from), latest(c.End(), from)
		queued := min(max(c.Start.Add(c.Queued).Sub(start), 0), end.Sub(start))
		w.Queued, w.Working = w.Queued+queued.Seconds(), w.Working+(end.Sub(start)-queued).Seconds()
		from, refused = end, !c.Answered()
	}
	idle(to)
}

func (w *waits) average(sessions int) {
	n := float64(max(sessions, 1))
	w.Working, w.Queued, w.Own = w.Working/n, w.Queued/n, w.Own/n
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
