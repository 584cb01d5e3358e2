package explore

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A plan is one prompt and the faults that its session meets, each rule aimed
// at numbered calls to one tool.
type plan struct {
	prompt int
	rules  []inject.Rule
}

// A target is the nth call of a session to a tool.
type target struct {
	tool string
	nth  int
	role results.Role
}

func aimed(fault inject.Rule, at target) inject.Rule {
	fault.Tools = []string{at.tool}
	return over(fault, at.nth, at.nth)
}

func (p plan) with(rule inject.Rule) plan { return plan{p.prompt, append(slices.Clip(p.rules), rule)} }

func (p plan) replacing(i int, rules ...inject.Rule) plan {
	return plan{p.prompt, slices.Concat(p.rules[:i], rules, p.rules[i+1:])}
}

// size is the number of calls that the plan strikes; no end counts as very many.
func (p plan) size() (calls int) {
	for _, rule := range p.rules {
		if calls += rule.Nth.To - rule.Nth.From + 1; rule.Nth.To == 0 {
			calls += 1000
		}
	}
	return calls
}

// faults gives what can go wrong with a call to this tool or to the model, the
// mildest first. Only on a write does it show whether the work was done. Delays
// are not here: each is made from a hang, once that has shown how long the agent waits.
func (x *explorer) faults(name string) []inject.Rule {
	refusals := []inject.Rule{
		{Kind: "error", Status: 503}, {Kind: "error", Status: 429, RetryAfter: setting.Duration(time.Second)},
		{Kind: "error", Status: 500}, {Kind: "error", Status: 400},
	}
	partials := []inject.Rule{{Kind: "partial"}, {Kind: "partial", Silent: true}}
	losses, hang := []inject.Rule{{Kind: "drop"}, {Kind: "cut"}}, []inject.Rule{{Kind: "hang"}}
	tool := x.tools.Find(name)
	switch {
	case tool == nil:
		return slices.Concat(refusals, losses, hang)
	case tool.Role == results.Escalation: // with that broken too, no agent could do right
		return nil
	case tool.Role == results.Read:
		return slices.Concat(partials, []inject.Rule{{Kind: "empty"}}, refusals, losses, hang)
	case tool.TakesKey:
		losses = append(losses, inject.Rule{Kind: "redeliver"})
	}
	return slices.Concat(refusals, []inject.Rule{{Kind: "drop", Phase: inject.Before}}, partials,
		[]inject.Rule{{Kind: "error", Status: 503, Phase: inject.After}, {Kind: "error", Status: 500, Phase: inject.After}},
		losses, []inject.Rule{{Kind: "hang", Phase: inject.Before}}, hang)
}

// String says the plan in words. Equal plans, and only those, read the same.
func (p plan) String() string {
	if len(p.rules) == 0 {
		return "nothing goes wrong"
	}
	var steps []string
	for _, rule := range p.rules {
		which := "call " + rule.Nth.String()
		if rule.Nth.To == 0 {
			which = fmt.Sprint("every call from ", rule.Nth.From)
		}
		steps = append(steps, fmt.Sprintf("%s (%s) %s", rule.Tools[0], which, happening(rule)))
	}
	return strings.Join(steps, ", then ")
}

func happening(rule inject.Rule) string {
	text := map[string]string{
		"error": fmt.Sprint("answers ", rule.Status), "delay": fmt.Sprint("takes ", rule.For), "drop": "loses its reply", "cut": "has its reply torn",
		"hang": "never answers", "partial": "answers in part", "empty": "finds nothing", "redeliver": "is delivered twice",
	}[rule.Kind]
	if rule.Silent {
		text += " without saying so"
	}
	return text + map[inject.Phase]string{inject.Before: " before its work", inject.After: " after its work"}[rule.Phase]
}
