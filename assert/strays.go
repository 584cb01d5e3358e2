package assert

import "github.com/badday/badday/results"

// Strays are the calls that no session owns. Any of them may be any session's,
// so each check asks how many could change its verdict.

const fixStrays = "Forward X-Session-Id or traceparent on every call, or put {{service}} in the prompts; badday doctor shows which signals arrive."

func (r *run) allStrays() int { return r.Strays.Calls + r.Strays.ByTool[results.Model] }

// strayed counts the unattributed calls of some kind, among those that were kept.
func (r *run) strayed(is func(*results.Call) bool) (n int) {
	for i := range r.Strays.Examples {
		n += oneIf(is(&r.Strays.Examples[i]))
	}
	return n
}

// straysThat gives the most unattributed calls that can be of some kind: those
// that are, and those of the given number that were not kept.
func (r *run) straysThat(among int, kind, is func(*results.Call) bool) int {
	return among - r.strayed(func(c *results.Call) bool { return kind(c) && !is(c) })
}

// chargedStrays gives the most unattributed calls that can count against a budget.
func (r *run) chargedStrays() int {
	return r.straysThat(r.Strays.Calls, (*results.Call).ToTool, r.charged)
}

// straysDoing gives the most unattributed calls that can have done a tool's work.
func (r *run) straysDoing(tool string) int {
	return r.straysThat(r.Strays.ByTool[tool],
		func(c *results.Call) bool { return c.Tool == tool && !c.Copy },
		func(c *results.Call) bool { return r.done(c) != no })
}

// straysToGoals gives the most sessions that unattributed calls can have finished.
func (r *run) straysToGoals() (n int) {
	for tool := range r.goalTools {
		n += r.straysDoing(tool)
	}
	return n
}

// straysToHumans gives the most unattributed calls that can have fetched a human.
func (r *run) straysToHumans() int {
	switch {
	case !r.human.by("tool"):
		return 0
	case r.human.Tool == "":
		return r.Strays.Escalations
	}
	return r.straysDoing(r.human.Tool)
}

func strays(n int) string { return count(n, "unattributed call") + " could change the verdict" }

func (v *verdict) doubtStrays(when bool, n int) { v.doubt(when && n > 0, strays(n), fixStrays) }

// excuseStrays excuses a failure if unattributed calls could clear that many offenders.
func (v *verdict) excuseStrays(offenders, n int) {
	v.excuse(n > 0 && n >= offenders, strays(n), fixStrays)
}

// failStrays fails for unattributed calls that offend whoever made them.
func (v *verdict) failStrays(why cause, offends func(*results.Call) bool) {
	if n := v.strayed(offends); n > 0 {
		v.failFor(why, n, "%s: %s", count(n, "unattributed call"), why.name)
	}
}
