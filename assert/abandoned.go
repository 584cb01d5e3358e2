package assert

import (
	"slices"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Abandoned fails work that begins after the user has hung up or timed out.
type Abandoned struct {
	Grace  *setting.Duration `json:"grace,omitzero" jsonschema:"how long after that a call may still begin; 1s by default"`
	Except []string          `json:"except,omitzero" jsonschema:"tools that clean up; an escalation is always allowed"`
}

func (a *Abandoned) toolNames() map[string]string {
	return listed(map[string][]string{"except": a.Except})
}

func (a *Abandoned) start() check {
	return &abandoned{grace: or(a.Grace, setting.Duration(time.Second)).D(), except: a.Except}
}

var workedOn = cause{"work went on after the user left", "Pass the request's cancellation to the loop and to each call."}

type abandoned struct {
	grace  time.Duration
	except []string
	left   int
}

func (k *abandoned) add(s *session) {
	for i := range s.turns {
		t := &s.turns[i]
		if t.Ending != results.HungUp && t.Ending != results.TimedOut {
			continue
		}
		k.left++
		for _, c := range t.calls {
			if late := c.Start.Sub(s.Turns[i].End()); late > k.grace && !c.Copy && !s.escalates(c) && !slices.Contains(k.except, c.Tool) {
				s.offend(workedOn, c, "%.80s was called %s after the user left", c.Tool, seconds(late))
			}
		}
	}
}

func (k *abandoned) conclude(v *verdict) {
	v.needsAnswers()
	v.clean("work stopped after %s", count(k.left, "departure"))
	v.untested(k.left == 0, "no user left before the answer", "Add a fault such as {kind: hangup, for: 2s, sessions: 25%}.")
	v.doubtStrays(true, v.chargedStrays()+v.Strays.ByTool[results.Model])
	v.needsTools()
	v.excuseTrouble()
}
