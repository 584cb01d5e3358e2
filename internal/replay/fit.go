package replay

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
	"github.com/badday/badday/setting"
)

const fittedSessions = 100 // so that a share in whole percent is a whole number of sessions

// A Fit is a day reduced to numbers and the names of its tools. The zero value is empty.
type Fit struct {
	diagnosis Diagnosis
	sessions  int
	latency   map[string]*results.Durations
	bursts    map[trouble][]int // for each session that met it, how often
}

// A trouble is one way in which one tool failed.
type trouble struct {
	tool, kind string
	status     int
	phase      inject.Phase
}

// Add takes in a session.
func (f *Fit) Add(s *results.Session) {
	if f.sessions++; f.latency == nil {
		f.latency, f.bursts = map[string]*results.Durations{}, map[trouble][]int{}
	}
	f.diagnosis.Add(s)
	met := map[trouble]int{}
	for tool, list := range takes(s) {
		if f.latency[tool] == nil {
			f.latency[tool] = new(results.Durations)
		}
		for _, t := range list {
			for _, rule := range t.faults() {
				if rule.Kind != "delay" {
					met[trouble{tool, rule.Kind, rule.Status, rule.Phase}]++
				} else if t.Fate != results.Left { // a timeout shows the caller's patience, not the tool's speed
					f.latency[tool].Add(t.Took)
				}
			}
		}
	}
	for t, times := range met {
		f.bursts[t] = append(f.bursts[t], times)
	}
}

// Tools gives the names of the tools that were called.
func (f *Fit) Tools() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.latency)), func(tool string) bool { return tool == results.Model })
}

// Load gives a load as concurrent as the day at its peak, but enough to end soon.
func (f *Fit) Load() scenarios.Traffic {
	return scenarios.Traffic{Concurrency: min(max(f.diagnosis.Peak(), fittedSessions/4), fittedSessions), Sessions: fittedSessions}
}

// Faults gives each tool its latency, and each of its failures to the same share
// of sessions, as many times in a row as was usual. An exact share, unlike a
// chance, is sure to strike. The model and escalations are left alone, since a
// rule on a call that a sound agent need not make would never fire.
func (f *Fit) Faults(roles map[string]results.Role) (rules []inject.Rule) {
	const noticeable = 20 * time.Millisecond
	troubles := slices.SortedFunc(maps.Keys(f.bursts), func(a, b trouble) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), a.status-b.status, cmp.Compare(a.phase, b.phase))
	})
	for _, tool := range f.Tools() {
		if roles[tool] == "" || roles[tool] == results.Escalation {
			continue
		}
		if d := f.latency[tool]; d.Percentile(99) >= noticeable {
			spread := inject.Spread{Low: rounded(d.Percentile(50)), High: rounded(d.Percentile(99)), Tail: 99}
			if spread.Low == spread.High {
				spread.Tail = 0
			}
			rules = append(rules, inject.Rule{Kind: "delay", Tools: []string{tool}, For: spread})
		}
		for _, t := range troubles {
			if t.tool != tool {
				continue
			}
			bursts := slices.Sorted(slices.Values(f.bursts[t]))
			share := setting.Share(max(math.Round(float64(len(bursts)*fittedSessions)/float64(f.sessions)), 1) / fittedSessions)
			rule := inject.Rule{Kind: t.kind, Tools: []string{tool}, Status: t.status, Sessions: &share, Nth: inject.Ordinals{From: 1, To: bursts[len(bursts)/2]}}
			if (t.kind == "error") != (t.phase == inject.Before) { // not the kind's default
				rule.Phase = t.phase
			}
			rules = append(rules, rule)
		}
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
