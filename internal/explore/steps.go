package explore

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/results"
)

// A step is one of the agent's own calls, with its number.
type step struct {
	target
	*results.Call
}

func steps(s *results.Session) (all []step) {
	counts := map[string]int{}
	for i := range s.Calls {
		if c := &s.Calls[i]; !c.Copy && c.Problem == "" {
			counts[c.Tool]++
			all = append(all, step{target{c.Tool, counts[c.Tool], c.Role}, c})
		}
	}
	return all
}

// aftermath gives the last call that a fault struck, and the calls after it.
func aftermath(s *results.Session) (struck *step, later []step) {
	all := steps(s)
	for i := range slices.Backward(all) {
		if len(all[i].Faults) > 0 {
			return &all[i], all[i+1:]
		}
	}
	return nil, all
}

// behaviour sums up what the agent did in a session, leaving out the faults
// that made it: plans with equal behaviour most likely met the same code.
func behaviour(s *results.Session) string {
	var text strings.Builder
	keys := map[string]int{"": 0}
	for _, step := range steps(s) {
		if _, known := keys[step.Key]; !known {
			keys[step.Key] = len(keys)
		}
		fmt.Fprint(&text, step.tool, keys[step.Key], step.Effect, " ")
	}
	return fmt.Sprint(text.String(), s.Turns[len(s.Turns)-1].Ending, s.Score.Completed, s.Score.Escalated)
}

// patience gives how long the agent waited for the call that hung before it
// hung up or moved on, or 0 if it waited for as long as its user did.
func patience(s *results.Session) time.Duration {
	hung, later := aftermath(s)
	last := s.Turns[len(s.Turns)-1]
	if hung == nil || last.Ending == results.TimedOut && len(later) == 0 {
		return 0
	}
	gaveUp := last.End()
	if len(later) > 0 {
		gaveUp = later[0].Start
	}
	if hung.Fate != results.Held && hung.End().Before(gaveUp) {
		gaveUp = hung.End()
	}
	return gaveUp.Sub(hung.Start)
}
