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

// add sums in a session. Its calls may overlap, so each counts only from where the last left off.
func (w *waits) add(s *results.Session) {
	from, to := s.Span()
	idle := &w.Own
	advance := func(part *float64, until time.Time) {
		if until.After(from) {
			*part, from = *part+until.Sub(from).Seconds(), until
		}
	}
	for i := range s.Calls {
		if c := &s.Calls[i]; !c.Copy && !c.Start.After(to) {
			advance(idle, c.Start)
			advance(&w.Queued, c.Start.Add(min(c.Queued, c.Took)))
			advance(&w.Working, c.End())
			if idle = &w.Own; !c.Answered() {
				idle = &w.Queued
			}
		}
	}
	advance(idle, to)
}
