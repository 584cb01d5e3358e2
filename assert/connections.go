package assert

import (
	"cmp"
	"fmt"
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

func (k connections) conclude(r *run, v *verdict) {
	if r.imported() || len(r.Samples) == 0 {
		v.doubt(cmp.Or(r.notInLog("connections"), untestedIf(true, "connections were never counted", "Let the run finish.")))
		return
	}
	last := r.Samples[len(r.Samples)-1]
	peak := last.Peak // of sessions at once
	halfway := 0      // the most that were open until half of the sessions had ended
	for _, s := range r.Samples {
		peak = max(peak, s.Sessions)
		if 2*s.Ended <= last.Ended {
			halfway = max(halfway, s.Connections)
		}
	}
	left, limit := last.Connections, or(k.max, 4*peak+4)
	many := 2*left >= last.Ended // as if each session had left its own
	if k.max == nil && 4*left <= 5*halfway && !many {
		limit = max(limit, left) // a pool that has levelled off
	}
	if left > limit {
		v.fail(leaked.fix)
		v.cite(leaked, left)
	}
	v.Value, v.Limit = float64(left), float64(limit)
	v.Measured, v.Rule = fmt.Sprint(left, " left open"), fmt.Sprint("max ", limit)
	v.say("%s open after %s, at most %d at once", count(left, "connection"), count(last.Ended, "session"), peak)
	v.doubt(
		gapIf(k.max == nil && many && left > 1, "so few sessions cannot tell a leak from a pool", "Run at least ten times as many sessions as run at once, or set max."),
		r.noTools().when(r.model() == "unseen"))
	v.excuse(r.trouble())
}
