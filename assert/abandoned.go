package assert

import (
	"fmt"
	"slices"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Abandoned fails work that begins after the user has hung up or timed out.
type Abandoned struct {
	Grace  *setting.Duration `json:"grace,omitzero" jsonschema:"how long after that a call may still begin; 1s by default"`
	Except []string          `json:"except,omitzero" names:"tool" jsonschema:"tools that clean up; an escalation is always allowed"`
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
	for t := range s.eachTurn {
		if t.Ending != results.HungUp && t.Ending != results.TimedOut {
			continue
		}
		k.left++
		for _, c := range t.calls {
			if late := c.Start.Sub(t.End()); late > k.grace && !s.escalates(c) && !slices.Contains(k.except, c.Tool) {
				s.offend(workedOn, fmt.Sprintf("%.80s was called %s after the user left", c.Tool, seconds(late)), c)
			}
		}
	}
}

func (k *abandoned) conclude(r *run, v *verdict) {
	v.needsAnswers = true
	v.allWell = "work stopped after " + count(k.left, "departure")
	v.doubt(
		untestedIf(k.left == 0, "no user left before the answer", "Add a fault such as {kind: hangup, for: 2s, sessions: 25%}."),
		unattributed(r.chargedStrays()+r.strayRequests()),
		r.noTools())
	v.excuse(r.trouble())
}
