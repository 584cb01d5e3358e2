// Package explore searches for the smallest faults that break an agent. Each
// concurrent session tries a plan of its own, and has its own verdict.
package explore

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

const (
	mostPrompts = 20
	glances     = 3 // sessions without faults for each prompt, since an agent may vary
)

type explorer struct {
	lab     *lab
	tools   *mocktools.Set
	prompts int
	queue   queue
	start   time.Time

	below     atomic.Int64    // only jobs that cost less are started
	reruns    context.Context // ends when there is no more time even for those
	shrinking atomic.Int64
	working   atomic.Int64

	mu         sync.Mutex
	random     *rand.Rand
	proposed   map[string]bool
	behaviours map[string]bool
	targets    map[target]bool
	timeouts   map[string]time.Duration
	untimed    map[string][]job // plans that wait for their tool's timeout to be measured
	findings   map[cause]*finding
	covered    coverage
}

// Run searches for this long with the scenario's agent, prompts and checks, and
// saves the report and the findings. It takes longer only to finish shrinking, or
// to let the single faults that are under way run out.
func Run(ctx context.Context, given *scenarios.Scenario, budget time.Duration, o harness.Options) (*report.Report, error) {
	sc := *given
	sc.Faults = []inject.Rule{}
	x := &explorer{
		prompts: min(len(sc.Prompts), mostPrompts), queue: queue{wake: make(chan struct{}, 1)}, random: rand.New(rand.NewPCG(uint64(sc.Seed), 0)),
		proposed: map[string]bool{}, behaviours: map[string]bool{}, targets: map[target]bool{}, timeouts: map[string]time.Duration{},
		untimed: map[string][]job{}, findings: map[cause]*finding{},
	}
	x.lab = &lab{scenario: &sc, byN: map[int]*trial{}, byID: map[string]*trial{}, atSeal: func(p plan, s *results.Session) { x.suspect(p, s, true) }}
	var stop context.CancelFunc
	x.reruns, stop = context.WithCancel(ctx)
	defer stop()
	var err error
	if x.tools, err = sc.Toolset(nil); err != nil {
		return nil, err
	}
	progress := o.Progress
	o.OnEvent, o.OnSession, o.Progress = x.lab.onEvent, x.lab.onSession, nil
	if x.lab.stage, err = harness.Start(ctx, &sc, o); err != nil {
		return nil, err
	}

	x.start = time.Now()
	for i := range x.prompts * glances {
		x.queue.push(job{plan: plan{prompt: i % x.prompts}, cost: singleCost - 1, done: func(t *trial) { x.learn(t, singleCost, new(int)) }})
	}
	x.below.Store(math.MaxInt)
	level, _ := sc.Load.Level(0)
	var workers sync.WaitGroup
	for range cmp.Or(level, 40) {
		workers.Go(x.work)
	}
	x.oversee(budget, progress)
	stop()
	workers.Wait()

	r, err := x.lab.stage.Close()
	if err != nil {
		return nil, err
	}
	return r, x.conclude(r)
}

// work plays one job after another. Judging a trial does not hold up the next.
func (x *explorer) work() {
	for turn := 0; x.reruns.Err() == nil; turn++ {
		below := int(x.below.Load())
		if below > deeperCost && turn%10 == 9 { // long plans get a share, however many pairs wait
			below = deeperCost
		}
		j, ok := x.queue.pop(below)
		if !ok && x.below.Load() > deeperCost {
			j, ok = x.longPlan()
		}
		if !ok {
			select {
			case <-x.queue.wake:
			case <-x.reruns.Done():
			case <-time.After(100 * time.Millisecond):
			}
			continue
		}
		x.working.Add(1)
		t := x.lab.play(x.reruns, j.plan)
		go func() {
			defer x.working.Add(-1)
			if t != nil {
				j.done(t)
			}
		}()
		if t == nil {
			return // the run is over
		}
	}
}

// oversee returns when the search should stop.
func (x *explorer) oversee(budget time.Duration, progress io.Writer) {
	const look = 100 * time.Millisecond
	for n := 1; ; n++ {
		select {
		case <-time.After(look):
		case <-x.lab.stage.Done():
			return
		}
		elapsed := time.Since(x.start)
		x.mu.Lock()
		found, covered := len(x.findings), x.covered
		x.mu.Unlock()
		if progress != nil && n%50 == 0 {
			fmt.Fprintf(progress, "%v: %v; %d findings\n", elapsed.Round(time.Second), covered, found)
		}
		idle := x.working.Load() == 0 && x.shrinking.Load() == 0
		switch {
		case x.lab.blind():
			return
		case elapsed < budget:
			if idle && n > 1 && covered.SinglesPlanned == 0 {
				return // the agent made no call that a fault could strike
			}
		case found > 0:
			x.below.Store(singleCost - 1)
			if x.shrinking.Load() == 0 || elapsed > budget+max(budget/2, 30*time.Second) {
				return
			}
		case idle || covered.Singles == covered.SinglesPlanned && covered.Singles > 0:
			return
		default: // a hang shows what it does only when someone gives up
			x.below.Store(singleCost - 1)
		}
	}
}
