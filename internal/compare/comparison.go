// Package compare tells whether a candidate version is worse than a baseline.
// Its intervals stay valid however often one looks, so one method serves saved
// runs, a running canary and live traces. docs/statistics.md describes it.
package compare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// A Side is one of the two versions.
type Side int

// The sides of a comparison.
const (
	Baseline Side = iota
	Candidate
)

func (s Side) String() string { return [...]string{"baseline", "candidate"}[s] }

// A Pairing says how the sessions of the two sides belong together.
type Pairing int

// The pairings.
const (
	Unpaired Pairing = iota
	// Paired sessions of one ordinal met the same prompt and faults. Each counts once its twin has come.
	Paired
	// InOrder also counts the pairs from 1, with none skipped. While sessions still
	// run, those that have ended are the quick ones, and no fair sample.
	InOrder
)

// A Comparison folds the judged sessions of two versions. It is not concurrent.
type Comparison struct {
	pairing  Pairing
	measures []*measure
	budgets  budgets
	waiting  [2]map[int]*reading // for their twins, by ordinal
	mismatch int                 // the ordinal of a pair whose prompts differ
	counted  [2]struct{ sessions, unended, replies, unmetered int }
}

// A reading is all that a comparison keeps of a session.
type reading struct {
	results.Score
	wrote              bool
	replies, unmetered int    // of the model, and those with no count of tokens
	prompt             uint64 // a hash of the first, less the names that are new in each run
}

// New makes an empty comparison, by the margins of the scenario that judged the sessions.
func New(sc *scenarios.Scenario, pairing Pairing) *Comparison {
	return &Comparison{pairing: pairing, measures: measures(sc.Margins), budgets: newBudgets(sc.Checks), waiting: [2]map[int]*reading{{}, {}}}
}

// Add counts a judged session.
func (c *Comparison) Add(side Side, s *results.Session) {
	if side == Candidate {
		c.budgets.add(&s.Score)
	}
	r := read(s)
	if c.pairing == Unpaired {
		c.count(side, r)
		for _, m := range c.measures {
			m.add(side, r)
		}
		return
	}
	if c.waiting[side][s.N] = r; len(s.Turns) > 0 {
		r.prompt = xxhash.Sum64String(strings.ReplaceAll(strings.ReplaceAll(s.Turns[0].Prompt, s.Marker, ""), s.ID, ""))
	}
	if c.pairing == Paired {
		c.pair(s.N)
	}
	for c.pairing == InOrder && c.pair(c.counted[Baseline].sessions+1) {
	}
}

func read(s *results.Session) *reading {
	r := &reading{Score: s.Score}
	r.Offences = nil
	for i := range s.Calls {
		call := &s.Calls[i]
		r.wrote = r.wrote || call.Role == results.Write
		if call.Tool == results.Model && call.Answered() {
			if r.replies++; call.Usage == nil || call.Usage.Input+call.Usage.Output == 0 {
				r.unmetered++
			}
		}
	}
	return r
}

// pair counts the sessions of one ordinal, and reports whether both had come.
func (c *Comparison) pair(n int) bool {
	baseline, candidate := c.waiting[Baseline][n], c.waiting[Candidate][n]
	if baseline == nil || candidate == nil {
		return false
	}
	delete(c.waiting[Baseline], n)
	delete(c.waiting[Candidate], n)
	if baseline.prompt != candidate.prompt && min(baseline.prompt, candidate.prompt) > 0 {
		c.mismatch = cmp.Or(c.mismatch, n)
	}
	c.count(Baseline, baseline)
	c.count(Candidate, candidate)
	for _, m := range c.measures {
		before, hasBefore := m.add(Baseline, baseline)
		if after, hasAfter := m.add(Candidate, candidate); hasBefore && hasAfter {
			m.rises.add(after-before, coarse)
		}
	}
	return true
}

func (c *Comparison) count(side Side, r *reading) {
	n := &c.counted[side]
	n.sessions, n.replies, n.unmetered = n.sessions+1, n.replies+r.replies, n.unmetered+r.unmetered
	if !r.Ended {
		n.unended++
	}
}

// contrasts gives the measures that either side recorded, and names the others.
func (c *Comparison) contrasts(e *Evidence) (recorded []contrast, leftOut []string) {
	if min(c.counted[Baseline].sessions, c.counted[Candidate].sessions) == 0 {
		return nil, nil
	}
	var open, strays, possible, unmetered, tokens, unowned [2]float64
	for side, n := range c.counted {
		summary := &e.Summaries[side]
		each := func(total int) float64 { return float64(total) / float64(max(summary.Sessions, 1)) }
		strays[side], possible[side] = each(summary.Unattributed), min(1, each(summary.Totals.Possible))
		tokens[side], unowned[side] = each(max(summary.Totals.Tokens, 1)), each(summary.Totals.Unowned)
		open[side] = float64(n.unended+e.Open[side]) / float64(n.sessions+e.Open[side])
		unmetered[side] = float64(n.unmetered) / float64(n.replies+1) // always under 1
	}
	for _, m := range c.measures {
		if m.recorded == [2]bool{} {
			leftOut = append(leftOut, m.name)
			continue
		}
		x := m.contrast(c.pairing != Unpaired)
		switch {
		case m.ended: // endings that one side lacks more often than the other may all be bad
			x.unseen = excess(open)
		case m.name == "duplicates":
			x.unseen = excess(possible)
		case m.name == "calls":
			x.unseen = strays
		case m.billed: // replies with no count of tokens, and tokens with no session, cost what the others did
			for side, figure := range x.figures {
				x.unseen[side] = figure * (excess(unmetered)[side]/(1-unmetered[side]) + excess(unowned)[side]/tokens[side])
			}
		}
		recorded = append(recorded, x)
	}
	return recorded, leftOut
}

// excess gives how much more of something each side has than the other.
func excess(has [2]float64) [2]float64 {
	return [2]float64{max(0, has[Baseline]-has[Candidate]), max(0, has[Candidate]-has[Baseline])}
}

// Leaning gives the verdict of the measures alone, on which a canary may stop. It is
// cheap enough to ask after every session. More sessions are to be had, so a bill
// waits for a quarter more than its fewest: that meets its loops over 99 times in 100.
func (c *Comparison) Leaning() results.Verdict {
	switch contrasts, _ := c.contrasts(&Evidence{}); {
	case anyWorse(contrasts):
		return results.Fail
	case allWithin(contrasts, 1.25):
		return results.Pass
	}
	return results.Inconclusive
}

func anyWorse(contrasts []contrast) bool {
	return slices.ContainsFunc(contrasts, func(x contrast) bool { return x.leansWorse() && x.verdict(1) == results.Fail })
}

// allWithin reports whether every measure passes, each bill on so many times its fewest sessions.
func allWithin(contrasts []contrast, wait float64) bool {
	early := func(x contrast) bool { return x.leansWorse() || x.billed && x.sessions() < wait*x.fewest() }
	return len(contrasts) > 0 && !slices.ContainsFunc(contrasts, early) && // which spares the work of the bounds
		!slices.ContainsFunc(contrasts, func(x contrast) bool { return x.verdict(1) != results.Pass })
}
