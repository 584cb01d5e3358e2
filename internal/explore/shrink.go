package explore

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/results"
)

const (
	confirmations = 5  // reruns of a shrunk plan
	measurements  = 40 // of one that did not fail in all of those
)

// A cause is what makes two failures the same one.
type cause struct{ check, why string }

// A finding is the smallest plan known to bring about a cause.
type finding struct {
	cause
	plan
	witness      *results.Session
	late         bool          // it shows only after the agent has answered
	failed, runs int           // on reruns
	settled      time.Duration // when it was shrunk and confirmed, from the start of the search
}

// shownBy gives the detail of the session's offence of this cause, if it has one.
func (c cause) shownBy(s *results.Session) (detail string, ok bool) {
	for _, o := range s.Score.Offences {
		if !o.Shared && (cause{o.Check, o.Cause}) == c {
			return o.Detail, true
		}
	}
	return "", false
}

// suspect starts shrinking each offence of a session that is new, or that came
// about with fewer or milder faults than before.
func (x *explorer) suspect(p plan, s *results.Session, sealed bool) {
	for _, o := range s.Score.Offences {
		if o.Shared || !s.Score.Ended && o.Check == "escalation" {
			continue
		}
		c, met := cause{o.Check, o.Cause}, p.asMet(s)
		if known := x.findings[c]; known == nil || x.weight(met) < x.weight(known.plan) {
			x.shrink(c, met, s, sealed)
		}
	}
}

// shrink makes a plan the finding for its cause, and tries every smaller one at
// once. The confirmations ride along, which saves a round when none fails.
func (x *explorer) shrink(c cause, p plan, witness *results.Session, late bool) {
	x.findings[c] = &finding{cause: c, plan: p, witness: witness, late: late}
	x.rerun(x.findings[c], x.smaller(p, witness), confirmations)
}

// rerun plays the smaller plans, and so many times the finding's own, ahead of the search.
func (x *explorer) rerun(f *finding, smaller []plan, times int) {
	plans := slices.Concat(smaller, slices.Repeat([]plan{f.plan}, times))
	left, best := len(plans), len(plans) // the first that fails the same way
	var witness *results.Session
	for i, p := range plans {
		x.push(job{plan: p, cost: rerunCost, sealed: f.late, done: func(s *results.Session) {
			_, same := f.shownBy(s)
			if i >= len(smaller) {
				if f.runs++; same {
					f.failed++
				}
			} else if same && i < best {
				best, witness = i, s
			}
			switch left--; {
			case left > 0 || x.findings[f.cause] != f: // the search may come upon a smaller plan by itself
			case witness != nil:
				x.shrink(f.cause, plans[best].asMet(witness), witness, f.late)
			case f.failed < f.runs && f.runs < measurements:
				x.rerun(f, nil, measurements-f.runs)
			default:
				f.settled = max(time.Since(x.start), 1)
			}
		}})
	}
}

// smaller gives the plans that are one cut away, the biggest cuts first: fewer
// rules, then fewer calls, earlier calls and milder faults.
func (x *explorer) smaller(p plan, seen *results.Session) []plan {
	var fewer, shorter, earlier, milder []plan
	made := map[string]int{}
	for _, step := range steps(seen) {
		made[step.tool]++
	}
	for i, rule := range p.rules {
		tool, from := rule.Tools[0], rule.Nth.From
		to := cmp.Or(rule.Nth.To, max(made[tool], from))
		fewer = append(fewer, p.replacing(i), p.replacing(i).closing(rule, to-from+1))
		for end := from; end <= to && end != rule.Nth.To && end < from+measurements; end++ {
			shorter = append(shorter, p.replacing(i, over(rule, from, end)))
		}
		if from > 1 && !p.strikes(tool, from-1) {
			earlier = append(earlier, p.closing(over(rule, from-1, from-1), 1))
		}
		for _, fault := range x.milder(rule) {
			milder = append(milder, p.replacing(i, fault))
		}
		if wait := x.timeouts[tool]; rule.Kind == "hang" && wait > 0 {
			milder = append(milder, p.replacing(i, justPast(rule, wait)))
		}
	}
	named := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(fewer, shorter, earlier, milder), func(p plan) bool {
		twin := named[p.String()]
		named[p.String()] = true
		return twin
	})
}

// milder gives the faults that are milder than this one, aimed at the same calls.
func (x *explorer) milder(rule inject.Rule) (rules []inject.Rule) {
	for _, fault := range x.faults(rule.Tools[0]) {
		if fault.Tools, fault.Nth = rule.Tools, rule.Nth; reflect.DeepEqual(fault, rule) || fault.Kind == "hang" {
			break
		}
		rules = append(rules, fault)
	}
	return rules
}

// weight orders plans by the calls that they strike, then by how harshly.
func (x *explorer) weight(p plan) int {
	weight := 1000 * p.size()
	for _, rule := range p.rules {
		weight += len(x.milder(rule))
	}
	return weight
}

// asMet gives the rules that struck in this session, in the order in which they did.
func (p plan) asMet(s *results.Session) plan {
	met := plan{prompt: p.prompt}
	for _, step := range steps(s) {
		for _, rule := range p.rules {
			if rule.Tools[0] == step.tool && rule.Nth.From == step.nth {
				met = met.with(rule)
			}
		}
	}
	return met
}

func over(rule inject.Rule, from, to int) inject.Rule {
	rule.Nth = inject.Ordinals{From: from, To: to}
	return rule
}

func (p plan) strikes(tool string, nth int) bool {
	return slices.ContainsFunc(p.rules, func(r inject.Rule) bool {
		return r.Tools[0] == tool && r.Nth.From <= nth && (r.Nth.To == 0 || nth <= r.Nth.To)
	})
}

// closing moves up the rules that come after a gap of so many calls: without the
// fault that was there, the retries that it provoked are not made.
func (p plan) closing(gap inject.Rule, calls int) plan {
	p.rules = slices.Clone(p.rules)
	for i, rule := range p.rules {
		if rule.Tools[0] == gap.Tools[0] && rule.Nth.From >= gap.Nth.From+calls {
			p.rules[i] = over(rule, rule.Nth.From-calls, max(rule.Nth.To-calls, 0))
		}
	}
	return p
}
