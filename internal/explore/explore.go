// Package explore searches for the smallest faults that break an agent. Each
// concurrent session tries a plan of its own, and has its own verdict.
package explore

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/scenarios"
)

const (
	mostPrompts = 20
	glances     = 3 // sessions without faults for each prompt, since an agent may vary
)

type explorer struct {
	scenario *scenarios.Scenario
	stage    *harness.Stage
	tools    *mocktools.Set
	prompts  int
	start    time.Time
	ctx      context.Context // ends when there is no more time, even for reruns
	playing  sync.WaitGroup

	mu       sync.Mutex // held by do, under which all of the search and the shrinking run
	queue    map[int][]job
	room     int  // for more sessions
	started  int  // jobs
	busy     int  // of those, the ones not yet done
	closing  bool // only reruns are started
	glancing int  // sessions without faults that are still to come

	byN   map[int]*trial // until its session's id is known
	byID  map[string]*trial
	blind bool // calls named no session: plans miss those, and a session could be blamed for not making them
	late  bool // calls came after their session's seal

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
func Run(ctx context.Context, given *scenarios.Scenario, budget time.Duration, o harness.Options) (_ *report.Report, err error) {
	sc := *given
	sc.Faults = []inject.Rule{}
	level, _ := sc.Load.Level(0)
	search, stop := context.WithCancel(ctx)
	defer stop()
	x := &explorer{
		scenario: &sc, byN: map[int]*trial{}, byID: map[string]*trial{},
		prompts: min(len(sc.Prompts), mostPrompts), ctx: search, room: cmp.Or(level, 40), random: rand.New(rand.NewPCG(uint64(sc.Seed), 0)),
		queue: map[int][]job{}, proposed: map[string]bool{}, behaviours: map[string]bool{}, targets: map[target]bool{},
		timeouts: map[string]time.Duration{}, untimed: map[string][]job{}, findings: map[cause]*finding{},
	}
	if x.tools, err = sc.Toolset(nil); err != nil {
		return nil, err
	}
	progress := o.Progress
	o.OnEvent, o.OnSession, o.Progress = x.onEvent, x.onSession, nil
	if x.stage, err = harness.Start(ctx, &sc, o); err != nil {
		return nil, err
	}
	x.start = time.Now()
	x.do(x.glance)
	x.oversee(budget, progress)
	x.do(stop)
	x.playing.Wait()

	r, err := x.stage.Close()
	if err != nil {
		return nil, err
	}
	x.do(func() { err = x.conclude(r) })
	return r, err
}

// oversee returns when the search should stop.
func (x *explorer) oversee(budget time.Duration, progress io.Writer) {
	for n, over := 1, false; !over; n++ {
		select {
		case <-time.After(100 * time.Millisecond):
		case <-x.stage.Done():
			return
		}
		x.do(func() {
			if over = x.over(budget); progress != nil && n%50 == 0 {
				fmt.Fprintf(progress, "%v: %v; %d findings\n", time.Since(x.start).Round(time.Second), x.covered, len(x.findings))
			}
		})
	}
}

func (x *explorer) over(budget time.Duration) bool {
	late := time.Since(x.start) - budget
	switch x.closing = late >= 0; {
	case x.blind:
		return true
	case !x.closing:
		return x.busy == 0 && x.covered.SinglesPlanned == 0 // the agent made no call that a fault could strike
	case len(x.findings) > 0:
		shrinking := slices.ContainsFunc(slices.Collect(maps.Values(x.findings)), func(f *finding) bool { return f.settled == 0 })
		return !shrinking || late > max(budget/2, 30*time.Second)
	}
	return x.busy == 0 || x.triedSingles() // a hang shows what it does only when someone gives up
}
