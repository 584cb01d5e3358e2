package explore

import (
	"reflect"
	"slices"
	"sync"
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
	detail       string
	late         bool          // it shows only after the agent has answered
	failed, runs int           // on reruns
	settled      time.Duration // when it was shrunk and confirmed, from the start of the search
}

func (c cause) in(s *results.Session) (results.Offence, bool) {
	i := slices.IndexFunc(s.Score.Offences, func(o results.Offence) bool { return !o.Shared && (cause{o.Check, o.Cause}) == c })
	if i < 0 {
		return results.Offence{}, false
	}
	return s.Score.Offences[i], true
}

// suspect starts shrinking each offence of a session that is new, or that came
// about with fewer or milder faults than before.
func (x *explorer) suspect(p plan, s *results.Session, sealed bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, o := range s.Score.Offences {
		c := cause{o.Check, o.Cause}
		known := x.findings[c]
		if o.Shared || !s.Score.Ended && o.Check == "escalation" || known != nil && x.weight(known.plan) <= x.weight(p.asMet(s)) {
			continue
		}
		f := &finding{cause: c, plan: p.asMet(s), witness: s, detail: o.Detail, late: sealed}
		if x.findings[c] = f; x.reruns.Err() == nil {
			x.shrinking.Add(1)
			go x.shrink(f, *f)
		}
	}
}

// shrink tries every smaller plan at once, takes the best that fails the same
// way, and goes on until none does. Then it sees how often the result fails.
// It stops early if the search has come upon a smaller plan by itself.
func (x *explorer) shrink(shown *finding, f finding) {
	defer x.shrinking.Add(-1)
	publish := func() (current bool) {
		x.mu.Lock()
		defer x.mu.Unlock()
		*shown = f
		return x.findings[f.cause] == shown
	}
	for {
		smaller := x.smaller(f.plan, f.witness)
		// The confirmations ride along, which saves a round when the plan is already the smallest.
		plans := append(smaller, slices.Repeat([]plan{f.plan}, confirmations)...)
		failures, played := x.rerun(f, plans)
		best := slices.IndexFunc(failures[:len(smaller)], func(s *results.Session) bool { return s != nil })
		if best < 0 {
			f.count(failures[len(smaller):], played[len(smaller):])
			break
		}
		offence, _ := f.in(failures[best])
		f.plan, f.witness, f.detail = smaller[best].asMet(failures[best]), failures[best], offence.Detail
		if !publish() {
			return
		}
	}
	if publish() && f.failed < f.runs {
		f.count(x.rerun(f, slices.Repeat([]plan{f.plan}, measurements-f.runs)))
	}
	f.settled = max(time.Since(x.start), 1)
	publish()
}

func (f *finding) count(failures []*results.Session, played []bool) {
	for i, failure := range failures {
		f.runs, f.failed = f.runs+one(played[i]), f.failed+one(failure != nil)
	}
}

// rerun plays the plans ahead of the search, and gives the sessions that failed as f did.
func (x *explorer) rerun(f finding, plans []plan) (failures []*results.Session, played []bool) {
	failures, played = make([]*results.Session, len(plans)), make([]bool, len(plans))
	var all sync.WaitGroup
	for i, p := range plans {
		all.Go(func() {
			if s := x.await(p, f.late); s != nil {
				played[i] = true
				if _, same := f.in(s); same {
					failures[i] = s
				}
			}
		})
	}
	all.Wait()
	return failures, played
}

// await gives the session of one plan, or nil if time ran out first.
func (x *explorer) await(p plan, sealed bool) *results.Session {
	ready := make(chan *results.Session, 1)
	x.queue.push(job{plan: p, cost: rerunCost, done: func(t *trial) {
		if sealed {
			ready <- <-t.sealed
		} else {
			ready <- x.lab.soFar(t)
		}
	}})
	select {
	case s := <-ready:
		return s
	case <-x.reruns.Done():
		return nil
	}
}

// smaller gives the plans that are one cut away, the biggest cuts first: fewer
// rules, then fewer calls, earlier calls and milder faults.
func (x *explorer) smaller(p plan, seen *results.Session) []plan {
	var fewer, shorter, earlier, milder []plan
	made := map[string]target{}
	for _, step := range steps(seen) {
		made[step.tool] = step.target
	}
	for i, rule := range p.rules {
		last := made[rule.Tools[0]]
		from, to := rule.Nth.From, rule.Nth.To
		if to == 0 {
			to = max(last.nth, from)
		}
		fewer = append(fewer, p.replacing(i), p.replacing(i).closing(rule, to-from+1))
		for end := from; end < min(to+one(rule.Nth.To == 0), from+measurements); end++ {
			shorter = append(shorter, p.replacing(i, over(rule, from, end)))
		}
		if from > 1 && !p.strikes(rule.Tools[0], from-1) {
			earlier = append(earlier, p.closing(over(rule, from-1, from-1), 1))
		}
		for _, fault := range x.milder(rule) {
			milder = append(milder, p.replacing(i, fault))
		}
		x.mu.Lock()
		if wait := x.timeouts[rule.Tools[0]]; rule.Kind == "hang" && wait > 0 {
			milder = append(milder, p.replacing(i, justPast(rule, wait)))
		}
		x.mu.Unlock()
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
	at := target{tool: rule.Tools[0]}
	if tool := x.tools.Find(at.tool); tool != nil {
		at.role = tool.Role
	}
	for _, fault := range x.faults(at) {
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
