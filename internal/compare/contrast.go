package compare

import (
	"math"

	"github.com/badday/badday/results"
)

// A contrast is one measure's two figures, as they stand.
type contrast struct {
	*track
	paired       bool
	figures      [2]float64
	rise, margin float64
	// unseen is how much each side's figure may fall short for want of evidence.
	unseen [2]float64
}

func (c *Comparison) contrast(t *track) contrast {
	x := contrast{track: t, paired: c.paired && t.kind != p95}
	x.figures = [2]float64{t.estimate(&t.sides[Baseline]), t.estimate(&t.sides[Candidate])}
	x.rise = x.figures[Candidate] - x.figures[Baseline]
	if x.paired {
		x.rise = t.rises.mean()
	}
	x.margin = max(t.tolerance.floor, t.tolerance.share*x.figures[Baseline])
	return x
}

// sessions gives the size of the smaller side.
func (x contrast) sessions() float64 {
	if x.paired {
		return x.rises.n
	}
	return min(x.sides[Baseline].n, x.sides[Candidate].n)
}

// bound gives one end of the rise's interval, had each session been seen `times` times.
func (x contrast) bound(dir direction, times float64) float64 {
	// The rise is too low if the candidate is truly higher, and too high if the baseline is.
	higher := Candidate
	if dir == down {
		higher = Baseline
	}
	// A margin that is a share of the baseline is as uncertain as the baseline.
	weight := 0.0
	if x.margin > x.tolerance.floor {
		weight = x.tolerance.share
	}
	var slack float64
	if x.paired {
		slack = x.rises.slack(times, float64(dir)*x.ceiling(&x.sides[higher], higher))
	} else {
		slack = x.slack(&x.sides[Candidate], Candidate, times, dir)
		weight++
	}
	if weight > 0 {
		slack = math.Hypot(slack, weight*x.slack(&x.sides[Baseline], Baseline, times, -dir))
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

func (x contrast) verdict(times float64) results.Verdict {
	switch n := x.sessions() * times; {
	case !x.sides[Baseline].recorded || !x.sides[Candidate].recorded:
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
