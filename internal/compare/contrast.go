package compare

import (
	"math"

	"github.com/badday/badday/results"
)

// The fewest sessions a side on which a measure can fail, and pass. By the
// second, what strikes one session in twenty has shown itself 99 times in 100.
const (
	fewestToFail = 20
	fewestToPass = 100
)

// A contrast is a measure's two figures, as they stand.
type contrast struct {
	*measure
	paired       bool
	figures      [2]float64
	rise, margin float64
	// unseen is how much each side's figure may fall short for want of evidence.
	unseen [2]float64
}

func (m *measure) contrast(paired bool) contrast {
	x := contrast{measure: m, paired: paired && !m.p95}
	for side := range m.sides {
		if x.figures[side] = m.sides[side].mean(); m.p95 {
			x.figures[side] = m.sides[side].percentile(0.95)
		}
	}
	if x.rise = x.figures[Candidate] - x.figures[Baseline]; x.paired {
		x.rise = m.rises.mean()
	}
	x.margin = max(m.floor, m.share*x.figures[Baseline])
	return x
}

// sessions gives the size of the smaller side.
func (x contrast) sessions() float64 {
	if x.paired {
		return x.rises.n
	}
	return min(x.sides[Baseline].n, x.sides[Candidate].n)
}

// No sample bounds a mean from above unless sessions have a greatest size. That
// is taken to be the largest seen, and at least this many times the side's own
// figure. It is more for the candidate, since too little there is a false pass.
var headroom = [2]float64{Baseline: 2, Candidate: 8}

// ceiling gives the largest value that a session of this side is taken to have.
func (x contrast) ceiling(side Side) float64 {
	if x.flaw != nil {
		return 1
	}
	return max(x.sides[side].max, headroom[side]*x.figures[side])
}

// slack gives how far one side's true figure may lie from the one seen.
func (x contrast) slack(side Side, dir direction, times float64) float64 {
	edge := 0.0
	if dir == up {
		edge = x.ceiling(side)
	}
	if x.p95 {
		return math.Abs(x.sides[side].percentileBound(0.95, times, dir, edge) - x.figures[side])
	}
	return x.sides[side].slack(times, edge)
}

// bound gives one end of the rise's interval, had each session been seen `times` times.
func (x contrast) bound(dir direction, times float64) float64 {
	// The rise is too low if the candidate is truly higher, and too high if the baseline is.
	higher := Candidate
	if dir == down {
		higher = Baseline
	}
	// A margin that is a share of the baseline is as uncertain as the baseline.
	var slack, weight float64
	if x.margin > x.floor {
		weight = x.share
	}
	if x.paired {
		slack = x.rises.slack(times, float64(dir)*x.ceiling(higher))
	} else {
		slack, weight = x.slack(Candidate, dir, times), weight+1
	}
	if weight > 0 {
		slack = math.Hypot(slack, weight*x.slack(Baseline, -dir, times))
	}
	return x.rise + float64(dir)*(slack+x.unseen[higher])
}

// fewest gives the sessions a side that a pass takes. For a bill that is enough to
// meet, 98 times in 100, loops of 50 times the usual cost that add twice the margin.
func (x contrast) fewest() float64 {
	if x.billed && x.margin > 0 {
		return math.Round(fewestToPass * max(1, x.figures[Baseline]/x.margin))
	}
	return fewestToPass
}

func (x contrast) leansWorse() bool { return x.rise > x.margin }

func (x contrast) lopsided() bool { return x.recorded[Baseline] != x.recorded[Candidate] }

func (x contrast) verdict(times float64) results.Verdict {
	switch n := x.sessions() * times; {
	case x.lopsided():
	case x.leansWorse():
		if n >= fewestToFail && x.bound(down, times) > x.margin {
			return results.Fail
		}
	case n >= x.fewest() && x.bound(up, times) <= x.margin:
		return results.Pass
	}
	return results.Inconclusive
}

// needed gives the sessions a side at which the measure would be settled, were
// the coming ones like those seen. It is infinite where no number would do.
func (x contrast) needed() float64 {
	for times := 1.0; x.sessions() > 0 && times < 1e5; times *= 1.1 {
		if x.verdict(times) != results.Inconclusive {
			return times * x.sessions()
		}
	}
	return math.Inf(1)
}
