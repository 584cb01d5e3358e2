// Package doctor finds out whether an agent is wired up to be judged.
package doctor

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/harness"
	"github.com/badday/badday/inject"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
	"github.com/badday/badday/setting"
)

// A Finding is the state of one thing that a run depends on.
type Finding struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// A State says whether a finding stands in the way of a run.
type State string

// The states of a finding.
const (
	OK   State = "ok"
	Warn State = "warn"
	Fail State = "fail"
)

// A Diagnosis is all that was found. What could not be told is left out.
type Diagnosis struct {
	Ready    bool      `json:"ready"`
	Findings []Finding `json:"checks"`
	Dir      string    `json:"dir"`
}

const sessions = 3

// Examine plays a few sessions at once, without faults. An error means that it
// could not, as when the agent does not start.
func Examine(ctx context.Context, scenario *scenarios.Scenario, o harness.Options) (*Diagnosis, error) {
	sc := *scenario
	sc.Name, sc.Faults, sc.Drain = "doctor", []inject.Rule{}, min(sc.Drain, setting.Duration(time.Second))
	sc.Load = scenarios.Traffic{Concurrency: sessions, Sessions: sessions}
	stage, err := harness.Start(ctx, &sc, o)
	if err != nil {
		return nil, err
	}
	meeting := meeting{met: make(chan struct{}), waiting: map[int]int{}}
	var playing sync.WaitGroup
	for n := range sessions {
		playing.Go(func() { stage.Play(ctx, harness.Script{N: n + 1, Wrap: meeting.hold}) })
	}
	playing.Wait()
	r, err := stage.Close()
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	e := evidence{scenario: scenario, url: stage.URL(), dir: stage.Dir(), summary: r.Summary, overlapped: meeting.over}
	if e.Facts, err = results.Open(e.dir)(e.add); err != nil {
		return nil, err
	}
	if len(e.Troubles) > 0 { // what went wrong may be none of the agent's doing
		return nil, errors.New(e.Troubles[0])
	}
	e.calls = append(e.calls, e.Strays.Examples...)
	d := &Diagnosis{Ready: true, Dir: e.dir}
	add := func(name string, f Finding) {
		if f.Name = name; f.State != "" {
			d.Findings, d.Ready = append(d.Findings, f), d.Ready && f.State != Fail
		}
	}
	add("agent", e.agent())
	add("protocol", e.protocol())
	add("tools", e.tools())
	add("upstream", e.upstream())
	add("attribution", e.attribution())
	add("concurrency", e.concurrency())
	add("model", e.model())
	add("goal", e.goal())
	add("identity", e.identity())
	add("keys", e.keys())
	add("faults", e.faults())
	return d, nil
}

// A meeting holds a session's first call to each tool for a moment, until two
// sessions have one in flight at once. Quick calls would seldom meet by chance.
type meeting struct {
	mu      sync.Mutex
	waiting map[int]int // calls by session
	over    bool
	met     chan struct{}
}

const holdFor = 800 * time.Millisecond // inside an agent's timeout, even for the last in line

func (m *meeting) hold(next exchange.Tool) exchange.Tool {
	return func(ctx context.Context, req *exchange.Request) exchange.Reply {
		if req.Tool != results.Model && req.Nth == 1 {
			m.count(req.N, 1)
			select {
			case <-m.met:
			case <-time.After(holdFor):
			case <-ctx.Done():
			}
			m.count(req.N, -1)
		}
		return next(ctx, req)
	}
}

func (m *meeting) count(session, change int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.waiting[session] += change; m.waiting[session] == 0 {
		delete(m.waiting, session)
	}
	if len(m.waiting) > 1 && !m.over {
		m.over = true
		close(m.met)
	}
}
