package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/model"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
	"github.com/badday/badday/setting"
)

const (
	fittedSessions = 100 // so that a share in whole percent is a whole number of sessions
	mostSteps      = 4   // so that the job fits the default budget of calls
)

// A Fit is a day reduced to numbers and the names of its tools. The zero value is empty.
type Fit struct {
	overlap  overlap
	sessions int
	declared bool // the scenario's tools were taken from the day
	tools    map[string]*habits
	resends  report.Spread // for each session that sent a message again, after how long
}

// habits is how one tool behaved.
type habits struct {
	sessions int
	keyed    bool
	latency  report.Spread
	bursts   map[trouble][]int // for each session that met it, how often
}

// A trouble is one way to fail.
type trouble struct {
	kind   string
	status int
	phase  inject.Phase
}

// Add takes in a session. The model and escalations are left out, since a rule
// on a call that a sound agent need not make might never fire.
func (f *Fit) Add(s *results.Session) {
	if f.sessions++; f.tools == nil {
		f.tools = map[string]*habits{}
	}
	f.overlap.add(s)
	p := partOf(s)
	if len(p.Resent) > 0 {
		f.resends.Add(slices.Min(slices.Collect(maps.Values(p.Resent))))
	}
	for tool, list := range p.Calls {
		if tool == results.Model || list[0].call.Role == results.Escalation || f.tools[tool] == nil && len(f.tools) >= limits.Tools {
			continue
		}
		if f.tools[tool] == nil {
			f.tools[strings.Clone(tool)] = &habits{bursts: map[trouble][]int{}}
		}
		h, met := f.tools[tool], map[trouble]int{}
		for _, t := range list {
			h.keyed = h.keyed || t.call.Key != ""
			for _, rule := range t.faults(tool) {
				if rule.Kind != "delay" {
					met[trouble{rule.Kind, rule.Status, rule.Phase}]++
				} else if t.call.Fate != results.Left { // a timeout shows the caller's patience, not the tool's speed
					h.latency.Add(t.Took)
				}
			}
		}
		h.sessions++
		for t, times := range met {
			h.bursts[t] = append(h.bursts[t], times)
		}
	}
}

// busiest gives the tools, those of the most sessions first.
func (f *Fit) busiest() []string {
	return slices.SortedFunc(maps.Keys(f.tools), func(a, b string) int {
		return cmp.Or(f.tools[b].sessions-f.tools[a].sessions, cmp.Compare(a, b))
	})
}

// Declare gives a scenario of the built-in tools the day's own in their place, if it had any.
func (f *Fit) Declare(sc *scenarios.Scenario) (notes []string) {
	builtIn, _ := mocktools.New(nil, mocktools.Options{})
	names := slices.DeleteFunc(f.busiest(), func(name string) bool { return mocktools.Validate(map[string]mocktools.Spec{name: {}}) != nil })
	if !slices.ContainsFunc(names, func(name string) bool { return builtIn.Find(name) == nil }) {
		return nil
	}
	slices.SortStableFunc(names, func(a, b string) int { return min(len(f.tools[b].bursts), 1) - min(len(f.tools[a].bursts), 1) }) // those that failed first
	sc.Tools, f.declared = map[string]mocktools.Spec{}, true
	for _, name := range names[:min(len(names), mostSteps)] {
		role := cmp.Or(results.GuessRole(name), results.Read)
		if known := builtIn.Find(name); known != nil {
			role = known.Role
		} else if f.tools[name].keyed {
			role = results.Write
		}
		sc.Tools[name] = mocktools.Spec{Role: role}
	}
	return []string{"each tool's role is a guess from its name and its keys; check it, and add each write's route and identity"}
}

// setJob replaces the default job of filing a ticket, if the day never did it, with one that uses the day's tools.
func (f *Fit) setJob(sc *scenarios.Scenario, roles map[string]results.Role) (notes []string) {
	if inherited := sc.Goal != nil && sc.ForLog().Goal == nil; !f.declared && (!inherited || f.tools[sc.Goal.Tool] != nil) {
		return nil
	}
	var reads, writes []model.Step
	for _, name := range f.busiest() {
		switch roles[name] {
		case results.Read:
			reads = append(reads, model.Step{Tool: name})
		case results.Write:
			writes = append(writes, model.Step{Tool: name, Creates: true})
		}
	}
	if sc.Goal = nil; writes != nil {
		sc.Goal, writes = &results.Goal{Tool: writes[0].Tool}, writes[:min(len(writes), mostSteps)]
	}
	if sc.Model.Steps == nil {
		sc.Model.Steps = append(reads[:min(len(reads), mostSteps-len(writes))], writes...)
	}
	sc.Prompts = []scenarios.Prompt{{Text: "Handle the request for {{service}}."}}
	return []string{"its prompt stands in for your users'; write one that your agent acts on"}
}

// Apply gives a scenario the day's load, and the day's faults on the tools that it serves.
func (f *Fit) Apply(sc *scenarios.Scenario) (notes []string, err error) {
	served, err := sc.Toolset(nil)
	if err != nil {
		return nil, err
	}
	notes = f.setJob(sc, scenarios.Roles(served))
	var others []string
	sc.Faults = nil
	for _, tool := range f.busiest() {
		if served.Find(tool) == nil {
			others = append(others, tool)
		} else {
			sc.Faults = append(sc.Faults, f.tools[tool].faults(tool)...)
		}
	}
	if n := f.resends.Len(); n > 0 {
		sc.Faults = append(sc.Faults, inject.Rule{Kind: logs.Resend, Sessions: fittedShare(n, f.sessions), For: inject.Exactly(f.resends.Percentile(50))})
	}
	if others != nil {
		notes = append(notes, fmt.Sprintf("these tools of the log got no faults, since the scenario does not declare them: %.300s", strings.Join(others, ", ")))
	}
	if sc.Faults == nil {
		return nil, errors.New(strings.Join(append(notes, "the log shows no slow or failed call to a tool of the scenario, so there is nothing to fit"), "; "))
	}
	if goal := sc.Finish().Tool; goal != "" && sc.Checks.Escalation != nil {
		sc.Faults = append(sc.Faults, inject.Rule{Kind: "error", Tools: []string{goal}, Sessions: new(setting.Share(0.03))})
		notes = append(notes, "its last fault is not from the log; it gives the escalation check something to judge")
	}
	// At least a quarter run at once, so that the run ends soon.
	sc.Load = scenarios.Traffic{Concurrency: min(max(f.overlap.peak(), fittedSessions/4), fittedSessions), Sessions: fittedSessions}
	return notes, nil
}

// faults gives the tool its latency, and each of its failures to the same share
// of sessions, as many times in a row as was usual. An exact share, unlike a
// chance, is sure to strike.
func (h *habits) faults(tool string) (rules []inject.Rule) {
	const noticeable = 20 * time.Millisecond
	if h.latency.Percentile(99) >= noticeable {
		spread := inject.Spread{Low: setting.Duration(h.latency.Percentile(50)), High: setting.Duration(h.latency.Percentile(99))}
		if spread.Low < spread.High {
			spread.Tail = 99
		}
		rules = append(rules, inject.Rule{Kind: "delay", Tools: []string{tool}, For: spread})
	}
	for _, t := range slices.SortedFunc(maps.Keys(h.bursts), func(a, b trouble) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), a.status-b.status, cmp.Compare(a.phase, b.phase))
	}) {
		bursts := slices.Sorted(slices.Values(h.bursts[t]))
		rule := inject.Rule{Kind: t.kind, Tools: []string{tool}, Status: t.status, Sessions: fittedShare(len(bursts), h.sessions), Nth: inject.Ordinals{From: 1, To: bursts[len(bursts)/2]}}
		if (t.kind == "error") != (t.phase == inject.Before) { // not the kind's default
			rule.Phase = t.phase
		}
		rules = append(rules, rule)
	}
	return rules
}

// fittedShare gives a whole percent, and at least one.
func fittedShare(part, whole int) *setting.Share {
	return new(setting.Share(max(math.Round(float64(part*fittedSessions)/float64(whole)), 1) / fittedSessions))
}
