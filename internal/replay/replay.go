// Package replay works on a recorded day: it says what went wrong, runs the day
// again against an agent, and fits a scenario to it.
package replay

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/harness"
	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
	"github.com/badday/badday/setting"
)

// Options say which of a day's sessions are replayed, and when.
type Options struct {
	harness.Options
	Speed       float64 // divides the time between starts; 1 by default
	Concurrency int     // if set, so many sessions run at once, whenever they were recorded
	OnlyFailing bool
}

// A replay is a day in progress.
type replay struct {
	*day
	roles     map[string]results.Role
	seed      int64
	injector  *inject.Injector
	mockModel bool // a real one brings its own latency and errors

	own, drawn, unknown atomic.Int64 // calls to tools, as in outcome
}

// Run replays a day against the scenario's agent, and saves the report. The
// scenario gives the tools and the checks; the record takes the place of its
// prompts, load and faults.
func Run(ctx context.Context, source results.Source, given *scenarios.Scenario, o Options) (*report.Report, error) {
	sc := given.ForLog()
	sc.Faults = []inject.Rule{}
	tools, err := sc.Toolset(nil)
	if err != nil {
		return nil, err
	}
	r := &replay{roles: scenarios.Roles(tools), seed: sc.Seed, mockModel: sc.Tools[results.Model].Upstream == ""}
	r.injector = inject.New(nil, sc.Seed, r.roles)
	if r.day, err = load(source, sc, o.OnlyFailing); err != nil {
		return nil, err
	}
	defer r.close()

	o.Replay = true
	stage, err := harness.Start(ctx, sc, o.Options)
	if err != nil {
		return nil, err
	}
	stage.Expect(len(r.sessions))
	if length := o.length(r.sessions); o.Progress != nil && length > 10*time.Minute {
		fmt.Fprintf(o.Progress, "At this pace the recorded sessions take %v; --concurrency, --speed or --only failing make it shorter.\n", length.Round(time.Minute))
	}
	o.schedule(stage.Done(), r.sessions, func(i int, due time.Time) {
		p, err := r.part(r.sessions[i])
		if err != nil {
			stage.Doubt(fmt.Sprintf("session %d was not replayed: %v; run it again", i+1, err))
			return
		}
		script := p.script()
		script.N, script.Due = i+1, due
		script.Wrap = func(tool exchange.Tool) exchange.Tool { return r.asRecorded(tool, p, r.sessions[i].to) }
		stage.Play(ctx, script)
	})
	for _, doubt := range r.doubts() {
		stage.Doubt(doubt)
	}
	verdict, err := stage.Close()
	if err != nil {
		return nil, err
	}
	r.conclude(verdict)
	return verdict, verdict.Save()
}

// asRecorded makes a tool treat a session as it treated the recorded one, which ended at this time.
func (r *replay) asRecorded(tool exchange.Tool, p *part, end int64) exchange.Tool {
	return func(ctx context.Context, req *exchange.Request) exchange.Reply {
		t, ok := r.takeFor(req, p, end)
		if !ok || req.Tool == results.Model && !r.mockModel {
			return tool(ctx, req)
		}
		serve := tool
		if same := p.sameRead(req); same != nil && r.roles[req.Tool] == results.Read {
			t.Partial = t.Partial && !same.Partial // it is not cut twice
			serve = func(context.Context, *exchange.Request) exchange.Reply {
				return exchange.Reply{Status: http.StatusOK, Body: setting.HideCredentials(same.Result),
					Partial: same.Partial, Silent: gjson.GetBytes(same.Result, "partial").Exists()}
			}
		}
		return r.injector.Session(req.N, t.faults(req.Tool)).Call(ctx, req, serve)
	}
}

// takeFor gives a call its own record, or else a draw, unless the day never used the tool.
func (r *replay) takeFor(req *exchange.Request, p *part, end int64) (t take, ok bool) {
	h, count := r.tools[req.Tool], &r.unknown
	if own := p.Calls[req.Tool]; req.Nth <= len(own) {
		t, count = own[req.Nth-1].take, &r.own
	} else if h != nil {
		t, count = h.draw(r.seed, req, end), &r.drawn
	}
	if req.Tool != results.Model {
		count.Add(1)
	}
	if h != nil {
		if h.called.Store(true); t.unconfirmed() {
			h.met.Store(true)
		}
	}
	return t, h != nil
}
