package assert

import "github.com/badday/badday/results"

// Strays are the calls that no session owns. Any of them may be any session's,
// so each check asks how many could change its verdict. The facts count them
// all but keep only the first few, and one that was not kept may be anything.

func (r *run) strayRequests() int { return r.Strays.ByTool[results.Model] }

func (r *run) allStrays() int { return r.Strays.Calls + r.strayRequests() }

// keptStrays counts those of some kind, among the ones that were kept.
func (r *run) keptStrays(kind func(*results.Call) bool) (n int) {
	for i := range r.Strays.Examples {
		n += oneIf(kind(&r.Strays.Examples[i]))
	}
	return n
}

// straysToTools gives the most that can be calls to tools of some kind.
func (r *run) straysToTools(kind func(*results.Call) bool) int {
	return r.Strays.Calls - r.keptStrays(func(c *results.Call) bool { return c.ToTool() && !kind(c) })
}

// straysTo is the same for one tool, or the model.
func (r *run) straysTo(tool string, kind func(*results.Call) bool) int {
	return r.Strays.ByTool[tool] - r.keptStrays(func(c *results.Call) bool { return c.Tool == tool && !c.Copy && !kind(c) })
}

// strayWrites gives the most that can have made a new write.
func (r *run) strayWrites() int {
	return r.Strays.Writes - r.keptStrays(func(c *results.Call) bool {
		counted := c.Effect != results.NoEffect && c.Role != results.Escalation
		return counted && (c.Effect == results.Replayed || !r.isWrite(c))
	})
}

func (r *run) chargedStrays() int { return r.straysToTools(r.charges) }

// straysDoing gives the most that can have done the work of these tools.
func (r *run) straysDoing(tools ...string) (n int) {
	for _, tool := range tools {
		n += r.straysTo(tool, func(c *results.Call) bool { return r.done(c) != no })
	}
	return n
}

// failStrays fails for the strays that offend whoever made them.
func (v *verdict) failStrays(r *run, why cause, offends func(*results.Call) bool) {
	if n := r.keptStrays(offends); n > 0 {
		v.failFor(why, n, count(n, "unattributed call")+": "+why.name)
	}
}

// clearing is for n strays, each of which could clear one offender.
func clearing(offenders, n int) gap { return unattributed(n).when(n >= offenders) }
