package compare

import (
	"cmp"
	"slices"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/results"
)

// A Side is one of the two versions.
type Side int

// The sides of a comparison.
const (
	Baseline Side = iota
	Candidate
)

func (s Side) String() string { return [...]string{"baseline", "candidate"}[s] }

// The fewest sessions a side on which a measure can fail, and pass. By the
// second, what strikes one session in twenty has shown itself 99 times in 100.
const (
	fewestToFail = 20
	fewestToPass = 100
)

// Options says what to compare by.
type Options struct {
	Margins Margins
	Checks  assert.Checks // those that judged the sessions
	// Paired is set where sessions of one ordinal met the same prompt and faults.
	// A session then counts once its twin has come.
	Paired bool
	// InOrder counts pairs by ordinal from 1, with none skipped. While sessions
	// still run, those that have ended are the quick ones, and no fair sample.
	InOrder bool
}

// A Comparison folds the judged sessions of two versions. It is not concurrent.
type Comparison struct {
	paired, inOrder, frozen bool
	tracks                  [measureCount]track
	waiting                 [2]map[int]reading // for their twins, by ordinal
	counted                 [2]int
	unended                 [2]int // of those counted
	replies, unmetered      [2]int // of the model in those, and the ones with no count of tokens
	mismatch                int    // the ordinal of a pair whose prompts differ
	budgets                 budgets
}

// A track is one measure's values.
type track struct {
	measure
	sides [2]series
	rises histogram // candidate less baseline, pair by pair
}

// A reading is all that a comparison keeps of a session.
type reading struct {
	values   [measureCount]float64
	recorded [measureCount]bool
	ended    bool
	prompt   uint64 // a hash, in a paired comparison

	replies, unmetered int
}

// New makes an empty comparison.
func New(o Options) *Comparison {
	c := &Comparison{paired: o.Paired, inOrder: o.InOrder, waiting: [2]map[int]reading{{}, {}}, budgets: newBudgets(o.Checks)}
	for i, m := range measures(o.Margins) {
		c.tracks[i].measure = m
	}
	return c
}

// Add counts a judged session.
func (c *Comparison) Add(side Side, s *results.Session) {
	if side == Candidate {
		c.budgets.add(s)
	}
	if c.frozen {
		return
	}
	r := reading{ended: s.Score.Ended}
	for i := range c.tracks {
		r.values[i], r.recorded[i] = c.tracks[i].read(s)
	}
	for i := range s.Calls {
		if call := &s.Calls[i]; call.Tool == results.Model && call.Answered() {
			r.replies++
			r.unmetered += int(one(call.Usage == nil || call.Usage.Input+call.Usage.Output == 0))
		}
	}
	if !c.paired {
		c.count(side, r)
		return
	}
	r.prompt = promptOf(s)
	c.waiting[side][s.N] = r
	if !c.inOrder {
		c.pair(s.N)
	}
	for c.inOrder && c.pair(c.counted[Baseline]+1) {
	}
}

// Alone gives how many of the candidate's sessions lack a twin, and so are in no measure.
func (c *Comparison) Alone() int { return len(c.waiting[Candidate]) }

// Freeze keeps the measures as they stand. The candidate's checks still count.
func (c *Comparison) Freeze() { c.frozen = true }

// pair counts the sessions of one ordinal, and reports whether both had come.
func (c *Comparison) pair(n int) bool {
	baseline, hasBaseline := c.waiting[Baseline][n]
	candidate, hasCandidate := c.waiting[Candidate][n]
	if !hasBaseline || !hasCandidate {
		return false
	}
	delete(c.waiting[Baseline], n)
	delete(c.waiting[Candidate], n)
	if baseline.prompt != candidate.prompt && min(baseline.prompt, candidate.prompt) > 0 {
		c.mismatch = cmp.Or(c.mismatch, n)
	}
	c.count(Baseline, baseline)
	c.count(Candidate, candidate)
	for i := range c.tracks {
		if t := &c.tracks[i]; !t.ended || baseline.ended && candidate.ended {
			t.rises.add(candidate.values[i]-baseline.values[i], coarse)
		}
	}
	return true
}

func (c *Comparison) count(side Side, r reading) {
	c.counted[side]++
	c.replies[side] += r.replies
	c.unmetered[side] += r.unmetered
	if !r.ended {
		c.unended[side]++
	}
	for i := range c.tracks {
		t, s := &c.tracks[i], &c.tracks[i].sides[side]
		if t.ended && !r.ended {
			continue
		}
		s.recorded = s.recorded || r.recorded[i]
		if t.kind == p95 {
			s.add(r.values[i], fine)
		} else {
			s.add(r.values[i], coarse)
		}
	}
}

// contrasts gives the measures that either side recorded, and names the others.
func (c *Comparison) contrasts(e *Evidence) (recorded []contrast, leftOut []string) {
	var open, strays, possible, unmetered [2]float64
	for side, n := range c.counted {
		open[side] = float64(c.unended[side]+e.Open[side]) / float64(max(n+e.Open[side], 1))
		summary := &e.Summaries[side]
		strays[side] = float64(summary.Unattributed) / float64(max(summary.Sessions, 1))
		possible[side] = min(1, float64(summary.Totals.Possible)/float64(max(summary.Sessions, 1)))
		unmetered[side] = float64(c.unmetered[side]) / float64(c.replies[side]+1) // always under 1
	}
	for i := range c.tracks {
		t := &c.tracks[i]
		if !t.sides[Baseline].recorded && !t.sides[Candidate].recorded {
			leftOut = append(leftOut, t.name)
			continue
		}
		x := c.contrast(t)
		switch {
		case t.ended: // endings that one side lacks more often than the other may all be bad
			x.unseen = excess(open)
		case t.name == "duplicates":
			x.unseen = excess(possible)
		case t.billed: // replies with no count of tokens cost what the others did
			for side, gap := range excess(unmetered) {
				x.unseen[side] = x.figures[side] * gap / (1 - unmetered[side])
			}
		case t.name == "calls":
			x.unseen = strays
		}
		recorded = append(recorded, x)
	}
	return recorded, leftOut
}

// excess gives how much more of something each side has than the other.
func excess(has [2]float64) [2]float64 {
	return [2]float64{max(0, has[Baseline]-has[Candidate]), max(0, has[Candidate]-has[Baseline])}
}

// Leaning gives the verdict of the measures alone. It is cheap enough to ask
// after every session, and Result never passes unless this does.
func (c *Comparison) Leaning() results.Verdict {
	switch contrasts, _ := c.contrasts(&Evidence{}); {
	case anyWorse(contrasts):
		return results.Fail
	case allWithin(contrasts):
		return results.Pass
	}
	return results.Inconclusive
}

func anyWorse(contrasts []contrast) bool {
	return slices.ContainsFunc(contrasts, func(x contrast) bool { return x.leansWorse() && x.verdict(1) == results.Fail })
}

func allWithin(contrasts []contrast) bool {
	return len(contrasts) > 0 && !slices.ContainsFunc(contrasts, contrast.leansWorse) &&
		!slices.ContainsFunc(contrasts, func(x contrast) bool { return x.verdict(1) != results.Pass })
}
