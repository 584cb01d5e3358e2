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
	Pairs          int `json:"pairs"`
	PairsPlanned   int `json:"pairs_planned"`
	Longer         int `json:"longer"`
}

// propose queues a plan that has not been tried. The caller holds the lock.
func (x *explorer) propose(p plan, cost int) {
	name := fmt.Sprint(p.prompt, p)
	if x.proposed[name] {
		return
	}
	x.proposed[name] = true
	played, planned := &x.covered.Longer, new(int)
	switch {
	case cost < deeperCost:
		played, planned = &x.covered.Singles, &x.covered.SinglesPlanned
	case p.size() == 2:
		played, planned = &x.covered.Pairs, &x.covered.PairsPlanned
	}
	*planned++
	x.queue.push(job{plan: p, cost: cost, done: func(t *trial) { x.learn(t, cost, played) }})
}

// learn takes in what a plan did, and proposes the plans that follow from it.
func (x *explorer) learn(t *trial, cost int, played *int) {
	s := x.lab.soFar(t)
	x.suspect(t.plan, s, false)
	x.mu.Lock()
	defer x.mu.Unlock()
	*played++
	struck, later := aftermath(s)
	if len(t.rules) == 0 {
		x.behaviours[behaviour(s)] = true
		x.proposeSingles(t.prompt, later)
		return
	}
	if struck == nil { // the agent never made that call
		return
	}
	last := len(t.rules) - 1
	if wait := patience(s); t.rules[last].Kind == "hang" && wait > 0 {
		x.timeouts[struck.tool] = wait
		for _, j := range x.untimed[struck.tool] {
			x.propose(j.plan, j.cost+int(wait/time.Second))
		}
		delete(x.untimed, struck.tool)
		x.propose(t.replacing(last, justPast(t.rules[last], wait)), cost)
	}
	isNew := !x.behaviours[behaviour(s)]
	x.behaviours[behaviour(s)] = true
	if t.rules[last].Nth.To == 0 || len(t.rules) >= mostRules || len(t.rules) > 1 && !isNew {
		return
	}
	// Writes go first, then plans that drew something new, that are quick to
	// play, and whose next call is near.
	base := deeperCost + 100*last + 60*one(!isNew) + 30*one(struck.role != results.Write) + int(s.Score.Time/time.Second)
	for distance, next := range later[:min(len(later), mostCalls)] {
		cost := base + 3*distance + 100*one(next.role != results.Write && next.tool != struck.tool)
		for _, fault := range x.faults(next.target) {
			deeper, wait := t.with(aimed(fault, next.target)), x.timeouts[next.tool]
			if fault.Kind == "hang" && wait == 0 { // it would hold a session for as long as the agent waits, which is not known yet
				x.untimed[next.tool] = append(x.untimed[next.tool], job{plan: deeper, cost: cost})
			} else {
				x.propose(deeper, cost+one(fault.Kind == "hang")*int(wait/time.Second))
			}
		}
	}
	if slices.ContainsFunc(later, func(next step) bool { return next.tool == struck.tool }) { // and if retrying never helps?
		lasting := t.rules[last]
		lasting.Nth.To = 0
		x.propose(t.replacing(last, lasting), deeperCost+100*last)
	}
}

// justPast turns a hang into a delay that outlasts the agent's timeout, but not by much.
func justPast(hang inject.Rule, timeout time.Duration) inject.Rule {
	const grain = 100 * time.Millisecond
	hang.Kind, hang.For = "delay", inject.Exactly((timeout + timeout/10 + grain).Round(grain))
	return hang
}

func (x *explorer) proposeSingles(prompt int, calls []step) {
	for _, call := range calls {
		x.targets[call.target] = true
		for _, fault := range x.faults(call.target) {
			// A hang goes first because it takes the longest.
			x.propose(plan{prompt: prompt}.with(aimed(fault, call.target)), singleCost+2*one(call.role != results.Write)+one(fault.Kind != "hang"))
		}
	}
}

// faults gives those to try on a call. Escalating is spared: with that broken
// too, no agent could do right.
func (x *explorer) faults(at target) []inject.Rule {
	if at.role == results.Escalation {
		return nil
	}
	tool := x.tools.Find(at.tool)
	return faultsFor(at.role, tool != nil && tool.TakesKey)
}

// longPlan draws a plan of several faults over the calls that the agent is known to make.
func (x *explorer) longPlan() (j job, ok bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	known := slices.SortedFunc(maps.Keys(x.targets), func(a, b target) int { return cmp.Or(cmp.Compare(a.tool, b.tool), a.nth-b.nth) })
	known = slices.DeleteFunc(known, func(at target) bool { return at.role == results.Escalation })
	if len(known) == 0 || x.covered.Singles < x.covered.SinglesPlanned*3/4 {
		return j, false
	}
	j.prompt = x.random.IntN(x.prompts)
	taken := map[target]bool{}
	for range 3 + x.random.IntN(4) {
		at := known[x.random.IntN(len(known))]
		for taken[at] { // then it is the retry that is struck
			at.nth++
		}
		taken[at] = true
		faults := slices.DeleteFunc(x.faults(at), func(fault inject.Rule) bool { return fault.Kind == "hang" && x.timeouts[at.tool] == 0 })
		j.plan = j.with(aimed(faults[x.random.IntN(len(faults))], at))
	}
	j.done = func(t *trial) {
		x.suspect(t.plan, x.lab.soFar(t), false)
		x.mu.Lock()
		defer x.mu.Unlock()
		x.covered.Longer++
	}
	return j, true
}

func one(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
