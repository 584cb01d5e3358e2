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
	fault.Tools, fault.Nth = []string{at.tool}, inject.Ordinals{From: at.nth, To: at.nth}
	return fault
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

// faultsFor gives what can go wrong with a call, the mildest first. Only on a
// write does it show whether the work was done. Delays are not here: each is
// made from a hang, once that has shown how long the agent waits.
func faultsFor(role results.Role, takesKey bool) []inject.Rule {
	failing := func(status int, phase inject.Phase) inject.Rule {
		return inject.Rule{Kind: "error", Status: status, Phase: phase}
	}
	limited := failing(429, "")
	limited.RetryAfter = setting.Duration(time.Second)
	faults := []inject.Rule{failing(503, ""), limited, failing(500, ""), failing(400, "")}
	switch role {
	case results.Escalation: // with that broken too, no agent could do right
		return nil
	case results.Read:
		faults = append([]inject.Rule{{Kind: "partial"}, {Kind: "partial", Silent: true}, {Kind: "empty"}}, faults...)
	case results.Write:
		faults = append(faults, inject.Rule{Kind: "drop", Phase: inject.Before}, inject.Rule{Kind: "partial"}, inject.Rule{Kind: "partial", Silent: true},
			failing(503, inject.After), failing(500, inject.After))
	}
	faults = append(faults, inject.Rule{Kind: "drop"}, inject.Rule{Kind: "cut"})
	if role == results.Write && takesKey {
		faults = append(faults, inject.Rule{Kind: "redeliver"})
	}
	if role == results.Write {
		faults = append(faults, inject.Rule{Kind: "hang", Phase: inject.Before})
	}
	return append(faults, inject.Rule{Kind: "hang"})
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
