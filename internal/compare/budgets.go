package compare

import (
	"cmp"
	"slices"
	"time"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// budgets tells which of the candidate's checks are past doubt while sessions
// still come in. A rate or a percentile may be on either side of its limit by luck.
type budgets struct {
	rates   []rate
	offends map[string]bool // checks whose rule one session broke on its own
}

// A rate is a check that allows a share of sessions to go wrong.
type rate struct {
	check     string
	allowed   float64
	wrong     func(*results.Score) (is, known bool)
	bad, seen float64
}

func newBudgets(c assert.Checks) budgets {
	b := budgets{offends: map[string]bool{"isolation": true}} // a call that names two sessions is in the score of neither
	if t := c.Time; t != nil {
		for allowed, limit := range map[float64]setting.Duration{0.5: t.P50, 0.1: t.P90, 0.05: t.P95, 0.01: t.P99} {
			b.rates = append(b.rates, rate{check: "time", allowed: allowed,
				wrong: func(s *results.Score) (bool, bool) { return s.Time > time.Duration(limit), limit > 0 }})
		}
		// The default limit and the unfaulted one are on p95 too, and only the judge knows who is over them.
		for cause, set := range map[string]bool{"slow": max(t.P50, t.P90, t.P95, t.P99, t.Max, t.Unfaulted) == 0, "slow without meeting a fault": t.Unfaulted > 0} {
			b.rates = append(b.rates, rate{check: "time", allowed: 0.05, wrong: func(s *results.Score) (bool, bool) {
				return slices.ContainsFunc(s.Offences, func(o results.Offence) bool { return o.Cause == cause }), set
			}})
		}
	}
	if c.Completion != nil {
		b.rates = append(b.rates, rate{check: "completion", allowed: 1 - float64(*cmp.Or(c.Completion.Min, new(setting.Share(0.5)))),
			wrong: func(s *results.Score) (bool, bool) { return !s.Completed, s.Ended }})
	}
	return b
}

func (b *budgets) add(s *results.Score) {
	for _, o := range s.Offences {
		if !o.Shared || o.Check == "duplicates" { // their limit is a count, which never falls
			b.offends[o.Check] = true
		}
	}
	for i := range b.rates {
		r := &b.rates[i]
		if is, known := r.wrong(s); known {
			if r.seen++; is {
				r.bad++
			}
		}
	}
}

// doubtLuck makes inconclusive each check whose verdict more sessions could turn.
// Beside a failure that stands, a pass is left as it is.
func (b *budgets) doubtLuck(checks []results.Check, failed bool) {
	stands := func(c results.Check) bool { return c.Verdict == results.Fail && b.broken(c.Name) }
	failed = failed || slices.ContainsFunc(checks, stands)
	for i, c := range checks {
		if c.Verdict == results.Fail && !stands(c) || c.Verdict == results.Pass && !failed && !b.kept(c.Name) {
			c.Verdict, c.Detail, c.Fix = results.Inconclusive, c.Detail+"; so few sessions could do that by chance", "Wait for more sessions."
			checks[i] = c
		}
	}
}

// broken reports whether a check that fails on the sessions so far is shown to fail for good.
func (b *budgets) broken(check string) bool {
	for _, r := range b.rates {
		if r.check == check && exceeds(r.bad, r.seen, r.allowed) {
			return true
		}
	}
	return b.offends[check]
}

// kept reports whether a check that holds on the sessions so far is shown to hold
// for good. No number of sessions shows a rate of 0, so that limit is taken as it stands.
func (b *budgets) kept(check string) bool {
	return !slices.ContainsFunc(b.rates, func(r rate) bool {
		return r.check == check && r.seen > 0 && r.allowed > 0 && !exceeds(r.seen-r.bad, r.seen, 1-r.allowed)
	})
}
