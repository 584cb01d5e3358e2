package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/results"
)

const (
	mostCalls = 12 // after a fault, that the next fault is tried on
	mostRules = 4  // in a plan that grew from another
)

// coverage counts the plans of each tier that were played to their end.
type coverage struct {
	Singles        int `json:"singles"`
	SinglesPlanned int `json:"singles_planned"`
	Missed         int `json:"singles_missed,omitempty"` // of Singles: the agent never made the call that they aim at
	Pairs          int `json:"pairs"`
	PairsPlanned   int `json:"pairs_planned"`
	Longer         int `json:"longer"`
}

func (c coverage) String() string {
	return fmt.Sprintf("%d of %d single faults, %d of %d pairs, %d longer plans", c.Singles, c.SinglesPlanned, c.Pairs, c.PairsPlanned, c.Longer)
}

func (x *explorer) triedSingles() bool {
	return x.glancing == 0 && x.covered.Singles >= max(x.covered.SinglesPlanned, 1)
}

// penalty gives a cost that applies only at times.
func penalty(applies bool, cost int) int {
	if applies {
		return cost
	}
	return 0
}

// glance plays each prompt without faults, and proposes every fault on every call.
func (x *explorer) glance() {
	x.glancing = x.prompts * glances
	for i := range x.glancing {
		p := plan{prompt: i % x.prompts}
		x.push(job{plan: p, cost: glanceCost, done: func(s *results.Session) {
			x.suspect(p, s, false)
			x.glancing--
			x.behaviours[behaviour(s)] = true
			for _, call := range steps(s) {
				for _, fault := range x.faults(call.tool) { // a hang goes first because it takes the longest
					x.targets[call.target] = true
					x.propose(p.with(aimed(fault, call.target)), singleCost+penalty(call.role != results.Write, 2)+penalty(fault.Kind != "hang", 1))
				}
			}
		}})
	}
}

// propose queues a plan that has not been tried.
func (x *explorer) propose(p plan, cost int) {
	name := fmt.Sprint(p.prompt, p)
	if x.proposed[name] {
		return
	}
	x.proposed[name] = true
	played, single := &x.covered.Longer, cost < deeperCost
	if single {
		played = &x.covered.Singles
		x.covered.SinglesPlanned++
	} else if p.size() == 2 {
		played = &x.covered.Pairs
		x.covered.PairsPlanned++
	}
	// A call that waits before its work may not be in the log yet when the agent answers.
	j, tries := job{plan: p, cost: cost, sealed: single && p.rules[0].Kind == "delay" && p.rules[0].Phase == inject.Before}, 0
	j.done = func(s *results.Session) {
		defer x.suspect(p, s, false) // last, since shrinking a hang needs the timeout that it showed
		switch struck, later := aftermath(s); {
		case struck != nil:
			x.grow(j, s, struck, later)
		case single && tries < glances: // an agent that varies may make the call next time
			tries++
			x.push(j)
			return
		case single:
			x.covered.Missed++
		}
		*played++
	}
	x.push(j)
}

// grow takes in what a plan did, and proposes the plans that follow from it.
func (x *explorer) grow(j job, s *results.Session, struck *step, later []step) {
	last := len(j.rules) - 1
	if wait := patience(s); j.rules[last].Kind == "hang" && wait > 0 {
		x.timeouts[struck.tool] = wait
		for _, waiting := range x.untimed[struck.tool] {
			x.propose(waiting.plan, waiting.cost+int(wait/time.Second))
		}
		delete(x.untimed, struck.tool)
		x.propose(j.replacing(last, justPast(j.rules[last], wait)), j.cost)
	}
	did := behaviour(s)
	isNew := !x.behaviours[did]
	x.behaviours[did] = true
	if j.rules[last].Nth.To == 0 || len(j.rules) >= mostRules || len(j.rules) > 1 && !isNew {
		return
	}
	// Writes go first, then plans that drew something new, that are quick to
	// play, and whose next call is near.
	base := deeperCost + 100*last + penalty(!isNew, 60) + penalty(struck.role != results.Write, 30) + int(s.Score.Time/time.Second)
	for distance, next := range later[:min(len(later), mostCalls)] {
		cost := base + 3*distance + penalty(next.role != results.Write && next.tool != struck.tool, 100)
		for _, fault := range x.faults(next.tool) {
			deeper, wait := j.with(aimed(fault, next.target)), x.timeouts[next.tool]
			if fault.Kind == "hang" && wait == 0 { // it would hold a session for as long as the agent waits, which is not known yet
				x.untimed[next.tool] = append(x.untimed[next.tool], job{plan: deeper, cost: cost})
			} else {
				x.propose(deeper, cost+penalty(fault.Kind == "hang", int(wait/time.Second)))
			}
		}
	}
	if slices.ContainsFunc(later, func(next step) bool { return next.tool == struck.tool }) { // and if retrying never helps?
		x.propose(j.replacing(last, over(j.rules[last], j.rules[last].Nth.From, 0)), deeperCost+100*last)
	}
}

// justPast turns a hang into a delay that outlasts the agent's timeout, but not by much.
func justPast(hang inject.Rule, timeout time.Duration) inject.Rule {
	const grain = 100 * time.Millisecond
	hang.Kind, hang.For = "delay", inject.Exactly((timeout + timeout/10 + grain).Round(grain))
	return hang
}

// longPlan draws a plan of several faults over the calls that the agent is known to make.
func (x *explorer) longPlan() (j job, ok bool) {
	if len(x.targets) == 0 || x.covered.Singles < x.covered.SinglesPlanned*3/4 {
		return j, false
	}
	known := slices.SortedFunc(maps.Keys(x.targets), func(a, b target) int { return cmp.Or(cmp.Compare(a.tool, b.tool), a.nth-b.nth) })
	j.prompt = x.random.IntN(x.prompts)
	taken := map[target]bool{}
	for range 3 + x.random.IntN(4) {
		at := known[x.random.IntN(len(known))]
		for taken[at] { // then it is the retry that is struck
			at.nth++
		}
		taken[at] = true
		faults := slices.DeleteFunc(x.faults(at.tool), func(fault inject.Rule) bool { return fault.Kind == "hang" && x.timeouts[at.tool] == 0 })
		j.plan = j.with(aimed(faults[x.random.IntN(len(faults))], at))
	}
	j.done = func(s *results.Session) {
		x.suspect(j.plan, s, false)
		x.covered.Longer++
	}
	return j, true
}
