package assert

import (
	"fmt"

	"github.com/badday/badday/results"
)

// Connections fails an agent that leaves connections to the tools and the model open.
type Connections struct {
	Max *int `json:"max,omitzero" jsonschema:"connections that may stay open after the drain; by default a pool of 4 for each concurrent session, or any that has stopped growing"`
}

// Validate refuses impossible settings.
func (c Connections) Validate() error { return atLeast("max", c.Max, 0) }

func (*Connections) collective() bool { return true }

func (c *Connections) start() check { return connections{c.Max} }

var leaked = cause{"connections were left open", "Share one client among sessions, or close each session's, on the error paths too."}

// connections belong to the run as a whole, so only its samples count.
type connections struct{ max *int }

func (connections) add(*session) {}

func (k connections) conclude(v *verdict) {
	if !v.needsRun("connections") {
		return
	}
	if len(v.Samples) == 0 {
		v.untested(true, "connections were never counted", "Let the run finish.")
		return
	}
	last := v.Samples[len(v.Samples)-1]
	peak := last.Peak
	halfway := 0 // the most that were open until half of the sessions had ended
	for _, s := range v.Samples {
		if peak = max(peak, s.Sessions); 2*s.Ended <= last.Ended {
			halfway = max(halfway, s.Connections)
		}
	}
	open, limit := last.Connections, or(k.max, 4*peak+4)
	many := 2*open >= last.Ended // as if each session had left its own
	if k.max == nil && 4*open <= 5*halfway && !many {
		limit = max(limit, open) // a pool that has levelled off
	}
	v.Value, v.Limit = float64(open), float64(limit)
	v.Measured, v.Rule = fmt.Sprint(open, " left open"), fmt.Sprint("max ", limit)
	v.say("%s open after %s, at most %d at once", count(open, "connection"), count(last.Ended, "session"), peak)
	if open > limit {
		v.Verdict, v.Fix = results.Fail, leaked.fix
		v.cite(leaked, open)
	}
	v.doubt(k.max == nil && many && open > 1, "so few sessions cannot tell a leak from a pool", "Run at least ten times as many sessions as run at once, or set max.")
	v.doubt(v.unwired() && v.model() == "unseen", noTool, v.fixUnwired())
	v.excuseTrouble()
}
