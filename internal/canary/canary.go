// Package canary runs two versions of an agent at once under the same faults,
// and compares their sessions as they are judged.
package canary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/compare"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

const baseline, candidate = compare.Baseline, compare.Candidate

type canary struct {
	scenarios [2]*scenarios.Scenario
	shared    bool // they have one address for the tools
	endless   bool // the user gave the load no end
	stages    [2]*harness.Stage
	began     time.Time
	abort     context.CancelCauseFunc

	mu         sync.Mutex
	comparison *compare.Comparison
	evidence   compare.Evidence
	played     [2]int
	failure    *compare.Result // that ended it early
	paused     bool            // by a pass, which the sessions in flight must bear out
	settledAt  int             // sessions, when the measures first passed beside a check that was open
	stuck      bool            // that check has stayed open for as long again
}

func (c *canary) run(ctx context.Context, o harness.Options) (*report.Report, error) {
	sc := c.scenarios[candidate]
	dir, err := results.NewFolder(o.Out, "canary")
	if err != nil {
		return nil, err
	}
	ctx, c.abort = context.WithCancelCause(ctx)
	defer c.abort(nil)
	c.comparison, c.evidence = compare.New(sc, compare.InOrder), compare.Evidence{Names: [2]string{"baseline", "candidate"}, Live: true}
	if err := c.start(ctx, candidate, o, dir); err != nil {
		return nil, err
	}
	if o.Progress = nil; c.shared {
		o.Beside = c.stages[candidate]
	}
	if err := c.start(ctx, baseline, o, dir); err != nil {
		c.abort(err)
		_, _ = c.stages[candidate].Close()
		_ = os.RemoveAll(c.stages[candidate].Dir()) // it holds no session, and would block the next try
		return nil, err
	}

	for c.began = time.Now(); c.drive(ctx, sc.Load); {
	}
	before, badBaseline := c.stages[baseline].Close()
	after, badCandidate := c.stages[candidate].Close()
	if err := cmp.Or(badBaseline, badCandidate); err != nil {
		return nil, err
	}
	c.evidence.Summaries = [2]results.Summary{before.Summary, after.Summary}
	c.evidence.Live = c.paused || c.stuck || ctx.Err() != nil
	r := cmp.Or(c.failure, c.comparison.Result(c.evidence)).Into(after)
	r.Dir, r.Summary.Name = dir, sc.Name+" canary"
	return r, r.Save()
}

func (c *canary) start(ctx context.Context, side compare.Side, o harness.Options, dir string) (err error) {
	o.Out, o.Enough = filepath.Join(dir, side.String()), c.enough
	o.OnSummary = func(s results.Summary) { c.look(side, s) }
	o.OnSession = func(s *results.Session) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.played[side]++
		c.comparison.Add(side, s)
	}
	if c.stages[side], err = harness.Start(ctx, c.scenarios[side], o); err != nil {
		return fmt.Errorf("the %s: %w", side, err)
	}
	return nil
}

// drive gives each side what is left of the load, until there is a verdict. It
// reports whether that was a pass that the sessions then in flight took back.
func (c *canary) drive(ctx context.Context, load scenarios.Traffic) (again bool) {
	var both sync.WaitGroup
	c.mu.Lock()
	for side, stage := range c.stages {
		rest := load
		if rest.Sessions = max(load.Count()-c.played[side], 0); rest.Sessions > 0 || load.Count() == 0 {
			both.Go(func() { stage.Drive(ctx, rest) })
		}
	}
	c.mu.Unlock()
	both.Wait()
	if !c.stages[baseline].Settle() || !c.stages[candidate].Settle() {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if again = c.paused && c.comparison.Result(c.evidence).Verdict == results.Inconclusive; again {
		c.paused = false
	}
	return again
}

// look stops the load if the sessions so far settle the matter.
func (c *canary) look(side compare.Side, s results.Summary) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.evidence.Summaries[side] = s
	checks := c.evidence.Summaries[candidate].Verdict
	if c.failure != nil || checks != results.Fail && c.comparison.Leaning() == results.Inconclusive {
		return
	}
	switch r := c.comparison.Result(c.evidence); {
	case r.Verdict == results.Fail:
		c.failure = r
		c.abort(errors.New("the canary stopped at the candidate's failure"))
	case r.Verdict == results.Pass:
		c.paused = true
	case c.endless && checks == results.Inconclusive && r.Summary.Check("regression").Verdict == results.Pass:
		// A check that the scenario never puts to the test is not worth the whole bill.
		c.settledAt = cmp.Or(c.settledAt, r.Candidate.Sessions)
		c.stuck = c.stuck || r.Candidate.Sessions >= 2*c.settledAt
	}
}

// enough reports whether no more sessions should start, on either side.
func (c *canary) enough() bool {
	select {
	case <-c.stages[baseline].Done():
	case <-c.stages[candidate].Done():
	default:
		c.mu.Lock()
		defer c.mu.Unlock()
		length := c.scenarios[candidate].Load.Length() // a load that goes on after a pause would start its time anew
		return c.paused || c.stuck || length > 0 && time.Since(c.began) > length
	}
	return true
}
