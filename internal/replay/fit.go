package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/model"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
	"github.com/badday/badday/setting"
)

const fittedSessions = 100 // so that a share in whole percent is a whole number of sessions

// A Fit is a day reduced to numbers and the names of its tools. The zero value is empty.
type Fit struct {
	diagnosis Diagnosis
	sessions  int
	tools     map[string]*habits
}

// habits is how one tool behaved.
type habits struct {
	sessions int
	keyed    bool
	latency  results.Durations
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
	f.diagnosis.Add(s)
	for tool, list := range takes(s) {
		if tool == results.Model || list[0].Role == results.Escalation {
			continue
		}
		if f.tools[tool] == nil {
			f.tools[strings.Clone(tool)] = &habits{bursts: map[trouble][]int{}}
		}
		h, met := f.tools[tool], map[trouble]int{}
		for _, t := range list {
			h.keyed = h.keyed || t.Key != ""
			for _, rule := range t.faults() {
				if rule.Kind != "delay" {
					met[trouble{rule.Kind, rule.Status, rule.Phase}]++
				} else if t.Fate != results.Left { // a timeout shows the caller's patience, not the tool's speed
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

// Declare gives a scenario of the built-in tools the day's own in their place,
// if it had any, and a job that uses them. The notes say what was guessed.
func (f *Fit) Declare(sc *scenarios.Scenario) (notes []string) {
	const mostSteps = 4 // so that the job fits the default budget of calls
	builtIn, _ := mocktools.New(nil, mocktools.Options{})
	names := slices.DeleteFunc(f.busiest(), func(name string) bool { return mocktools.Validate(map[string]mocktools.Spec{name: {}}) != nil })
	if !slices.ContainsFunc(names, func(name string) bool { return builtIn.Find(name) == nil }) {
		return nil
	}
	writeVerb := regexp.MustCompile(`(?i)(^|[_.-])(create|send|post|add|insert|update|delete|write|submit|file|book|pay|charge|refund|cancel|issue|place)`)
	var reads, writes []model.Step
	sc.Tools, sc.Goal = map[string]mocktools.Spec{}, nil
	for _, name := range names[:min(len(names), mostSteps)] {
		role := results.Read
		if known := builtIn.Find(name); known != nil {
			role = known.Role
		} else if f.tools[name].keyed || writeVerb.MatchString(name) {
			role = results.Write
		}
		if sc.Tools[name] = (mocktools.Spec{Role: role}); role == results.Read {
			reads = append(reads, model.Step{Tool: name})
		} else {
			writes, sc.Goal = append(writes, model.Step{Tool: name, Creates: true}), &results.Goal{Tool: name}
		}
	}
	sc.Model.Steps, sc.Prompts = append(reads, writes...), []scenarios.Prompt{{Text: "Handle the request for {{service}}."}}
	return []string{"each tool's role is a guess from its name and its keys; check it, add each write's identity, and write a real prompt"}
}

// Apply gives a scenario the day's load, and the day's faults on the tools that it serves.
func (f *Fit) Apply(sc *scenarios.Scenario) (notes []string, err error) {
	served, err := sc.Toolset(nil)
	if err != nil {
		return nil, err
	}
	var others []string
	sc.Faults = nil
	for _, tool := range f.busiest() {
		if served.Find(tool) == nil {
			others = append(others, tool)
		} else {
			sc.Faults = append(sc.Faults, f.tools[tool].faults(tool)...)
		}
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
	sc.Load = scenarios.Traffic{Concurrency: min(max(f.diagnosis.Peak(), fittedSessions/4), fittedSessions), Sessions: fittedSessions}
	return notes, nil
}

// faults gives the tool its latency, and each of its failures to the same share
// of sessions, as many times in a row as was usual. An exact share, unlike a
// chance, is sure to strike.
func (h *habits) faults(tool string) (rules []inject.Rule) {
	const noticeable = 20 * time.Millisecond
	if h.latency.Percentile(99) >= noticeable {
		spread := inject.Spread{Low: rounded(h.latency.Percentile(50)), High: rounded(h.latency.Percentile(99))}
		if spread.Low < spread.High {
			spread.Tail = 99
		}
		rules = append(rules, inject.Rule{Kind: "delay", Tools: []string{tool}, For: spread})
	}
	for _, t := range slices.SortedFunc(maps.Keys(h.bursts), func(a, b trouble) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), a.status-b.status, cmp.Compare(a.phase, b.phase))
	}) {
		bursts := slices.Sorted(slices.Values(h.bursts[t]))
		share := setting.Share(max(math.Round(float64(len(bursts)*fittedSessions)/float64(h.sessions)), 1) / fittedSessions)
		rule := inject.Rule{Kind: t.kind, Tools: []string{tool}, Status: t.status, Sessions: &share, Nth: inject.Ordinals{From: 1, To: bursts[len(bursts)/2]}}
		if (t.kind == "error") != (t.phase == inject.Before) { // not the kind's default
			rule.Phase = t.phase
		}
		rules = append(rules, rule)
	}
	return rules
}

// rounded keeps two digits.
func rounded(d time.Duration) setting.Duration {
	unit := time.Millisecond
	for d >= 100*unit {
		unit *= 10
	}
	return setting.Duration(d.Round(unit))
}
