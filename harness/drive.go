package harness

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/pause"
	"github.com/badday/badday/scenarios"
)

// Drive plays the scenario's sessions under this load, or the shard's share of
// them, and returns when the last has ended. A second call goes on from the
// ordinal at which the first stopped.
func (s *Stage) Drive(ctx context.Context, load scenarios.Traffic) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.load, cancel)()
	s.driven.Store(&load)
	d := &driver{
		ctx: ctx, stage: s, load: load, start: time.Now(), base: int(s.names.Load().highest.Load()),
		scripts: make(chan Script, 1024), freed: make(chan struct{}, 1),
	}
	attacker := vegeta.NewAttacker(vegeta.Workers(1), vegeta.Client(&http.Client{Transport: d}))
	target := vegeta.NewStaticTargeter(vegeta.Target{Method: http.MethodGet, URL: "session:"})
	for range attacker.Attack(target, d, 0, "") { // the log holds more than these results do
	}
}

// A driver is vegeta's pacer, which says when each session is due, and its
// transport, in which one hit is one whole session.
type driver struct {
	ctx   context.Context
	stage *Stage
	load  scenarios.Traffic
	start time.Time
	base  int

	scripts  chan Script // from the pacer to whichever worker takes the hit
	inFlight atomic.Int64
	freed    chan struct{}
}

// Pace does its own waiting, since nothing can wake vegeta from a sleep.
func (d *driver) Pace(_ time.Duration, hits uint64) (wait time.Duration, stop bool) {
	o := &d.stage.options
	n := int(hits)*max(o.Shards, 1) + o.Shard + 1
	if count := d.load.Count(); count > 0 && n > count || n > limits.Sessions {
		return 0, true
	}
	await := d.awaitRoom
	if d.load.Open() {
		await = d.awaitArrival
	}
	due, ok := await(n)
	if !ok || d.ctx.Err() != nil || o.Enough != nil && o.Enough() {
		return 0, true
	}
	d.inFlight.Add(1)
	d.scripts <- Script{N: d.base + n, Due: due}
	return 0, false
}

func (d *driver) awaitArrival(n int) (due time.Time, ok bool) {
	after, ok := d.load.Due(n)
	if d.inFlight.Load() >= limits.Concurrency {
		d.stage.halt(fmt.Errorf("the run stopped at the limit of %d sessions in flight; lower the rate or agent.timeout", limits.Concurrency))
		return due, false
	}
	due = d.start.Add(after)
	return due, ok && (!due.After(time.Now()) || pause.For(d.ctx, time.Until(due)))
}

func (d *driver) awaitRoom(int) (due time.Time, ok bool) {
	o := &d.stage.options
	shards := max(o.Shards, 1)
	for {
		level, ok := d.load.Level(time.Since(d.start))
		if share := max((level+shards-1-o.Shard)/shards, min(level, 1)); !ok || int(d.inFlight.Load()) < share {
			return time.Now(), ok
		}
		select {
		case <-d.freed:
		case <-time.After(beat): // the level may have changed
		case <-d.ctx.Done():
			return due, false
		}
	}
}

// Rate completes vegeta.Pacer; only its plots use it.
func (d *driver) Rate(time.Duration) float64 { return float64(d.load.Rate) }

func (d *driver) RoundTrip(*http.Request) (*http.Response, error) {
	d.stage.play(d.ctx, <-d.scripts)
	d.inFlight.Add(-1)
	select {
	case d.freed <- struct{}{}:
	default:
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}
