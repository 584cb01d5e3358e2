// Package capacity finds the highest concurrency at which every check holds.
package capacity

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// Bounds are the concurrency that must hold for a pass, and the most to try.
type Bounds struct{ Min, Max int }

const (
	rounds         = 4  // of sessions at each level, so that queues have time to build
	fewestSessions = 20 // at one level; with fewer, p95 is the slowest
)

// A Level is what was seen at one concurrency.
type Level struct {
	Concurrency int             `json:"concurrency"`
	Verdict     results.Verdict `json:"verdict"`
	Broken      []results.Check `json:"broken,omitempty"`
	Sessions    int             `json:"sessions"`
	P95         float64         `json:"p95_seconds"`
	waits

	untested []string // the checks that had nothing to judge
}

type search struct {
	scenario *scenarios.Scenario
	stage    *harness.Stage

	mu     sync.Mutex
	trials []*trial // in the order in which they ran
	late   bool     // a call came after its session's seal
}

// A trial is one level, which has the ordinals after those of the trial before.
type trial struct {
	last  int
	judge *assert.Judge
	mixed results.Strays // calls that named two sessions, and so belong to none
	level Level
}

// Run doubles the concurrency from the scenario's own until a check breaks, then
// halves the gap until it is within a twentieth. It saves the report.
func Run(ctx context.Context, sc *scenarios.Scenario, bounds Bounds, o harness.Options) (r *report.Report, err error) {
	s := &search{scenario: sc}
	progress := o.Progress
	o.OnSession, o.OnEvent, o.Progress = s.add, s.onEvent, nil
	if s.stage, err = harness.Start(ctx, sc, o); err != nil {
		return nil, err
	}
	first, _ := sc.Load.Level(0)
	holds, breaks := 0, 0
	for next := min(cmp.Or(first, 10), bounds.Max); next > holds; {
		level, whole := s.try(ctx, next)
		if !whole {
			break
		}
		if progress != nil {
			fmt.Fprintf(progress, "%d in flight: %s, p95 %s\n", next, level.Verdict, prose.Seconds(level.P95))
		}
		if level.Verdict == results.Pass {
			holds = next
		} else {
			breaks = next
		}
		switch next = (holds + breaks) / 2; {
		case breaks == 0:
			next = min(2*holds, bounds.Max)
		case holds < bounds.Min && bounds.Min < breaks && breaks-holds <= holds/20:
			next = bounds.Min
		case breaks-holds <= holds/20:
			next = 0
		}
	}
	if r, err = s.stage.Close(); err != nil {
		return nil, err
	}
	if s.late { // the saved log holds those calls too
		for i, t := range s.trials {
			s.trials[i] = s.newTrial(t.level.Concurrency, t.last)
			s.trials[i].mixed = t.mixed
		}
		if _, err := results.Open(r.Dir)(s.add); err != nil {
			return nil, err
		}
	}
	var levels []Level
	for _, t := range s.trials {
		levels = append(levels, t.result())
	}
	slices.SortFunc(levels, func(a, b Level) int { return a.Concurrency - b.Concurrency })
	conclude(r, levels, bounds)
	return r, r.Save()
}

func (s *search) newTrial(concurrency, last int) *trial {
	return &trial{last: last, judge: assert.NewJudge(s.scenario.Checks, s.scenario.Finish()), level: Level{Concurrency: concurrency, Verdict: results.Pass}}
}

func (s *search) onEvent(e *results.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.late = s.late || e.Reopened
	if n := len(s.trials); n > 0 && e.Call != nil && e.Call.Claims != nil {
		s.trials[n-1].mixed.Add(e.Call)
	}
}

func (s *search) add(session *results.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.trials, func(t *trial) bool { return session.N <= t.last }); i >= 0 {
		t, own := s.trials[i], *session // judging sets its score
		t.judge.Add(&own)
		t.level.add(session)
	}
}

// try runs one level to the seal of its last session, unless the run ends first.
func (s *search) try(ctx context.Context, concurrency int) (level Level, whole bool) {
	sessions := max(rounds*concurrency, fewestSessions)
	t := s.newTrial(concurrency, sessions)
	s.mu.Lock()
	if n := len(s.trials); n > 0 {
		t.last += s.trials[n-1].last
	}
	s.trials = append(s.trials, t)
	s.mu.Unlock()
	s.stage.Drive(ctx, scenarios.Traffic{Concurrency: concurrency, Sessions: sessions})
	whole = s.stage.Settle()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !whole {
		s.trials = s.trials[:len(s.trials)-1]
	}
	return t.result(), whole
}

func (t *trial) result() Level {
	level := t.level
	summary := t.judge.Summary(&results.Facts{Run: results.Run{Origin: results.Driven}, Strays: t.mixed})
	n := float64(max(summary.Sessions, 1))
	level.Sessions, level.P95, level.waits = summary.Sessions, summary.Totals.P95, waits{level.Working / n, level.Queued / n, level.Own / n}
	for _, c := range summary.Checks {
		// A check that had nothing to judge has not broken. One that could not tell may have.
		if c.Untested {
			level.untested = append(level.untested, c.Name)
		} else if c.Verdict != results.Pass {
			level.Verdict, level.Broken = level.Verdict.Worse(c.Verdict), append(level.Broken, c)
		}
	}
	return level
}
