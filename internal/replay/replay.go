// Package replay works on a recorded day: it says what went wrong, runs the day
// again against an agent, and fits a scenario to it.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// Options say which of a day's sessions are replayed, and when.
type Options struct {
	harness.Options
	Speed       float64 // divides the time between starts; 1 by default
	Concurrency int     // if set, so many sessions run at once, whenever they were recorded
	OnlyFailing bool
}

// A Day is a record's sessions, in order of start.
type Day struct {
	Sessions []*results.Session
	Facts    *results.Facts
}

// Load reads a whole day.
func Load(source results.Source) (d Day, err error) {
	d.Facts, err = source(func(s *results.Session) { d.Sessions = append(d.Sessions, s) })
	slices.SortFunc(d.Sessions, func(a, b *results.Session) int { return cmp.Compare(a.N, b.N) })
	if err == nil && len(d.Sessions) == 0 {
		err = errors.New("no call in the log belongs to a session; name that column under log.columns in the scenario")
	}
	return d, err
}

// Source hands the day over again.
func (d Day) Source(each func(*results.Session)) (*results.Facts, error) {
	for _, s := range d.Sessions {
		each(s)
	}
	return d.Facts, nil
}

// takes gives every recorded call.
func (d Day) takes(yield func(take) bool) {
	for _, s := range d.Sessions {
		for i := range s.Calls {
			if !s.Calls[i].Copy && !yield(take{Call: &s.Calls[i]}) {
				return
			}
		}
	}
}

// Run replays a day against the scenario's agent, and saves the report. The
// scenario gives the tools and the checks; the record takes the place of its
// prompts, load and faults.
func Run(ctx context.Context, day Day, given *scenarios.Scenario, o Options) (*report.Report, error) {
	sc := given.ForLog()
	sc.Faults = []inject.Rule{}
	tools, err := sc.Toolset(nil)
	if err != nil {
		return nil, err
	}
	record := newRecord(day.Sessions, scenarios.Roles(tools), sc.Seed, sc.Tools[results.Model].Upstream == "")
	before, err := harness.Judge(day.Source, sc, nil)
	if err == nil && o.OnlyFailing {
		day.Sessions = slices.DeleteFunc(slices.Clone(day.Sessions), func(s *results.Session) bool { return len(s.Score.Offences) == 0 })
		if len(day.Sessions) == 0 {
			return nil, errors.New("no session in the log broke a check; leave out --only failing to replay them all")
		}
		before, err = harness.Judge(day.Source, sc, nil)
	}
	if err != nil {
		return nil, err
	}
	o.Replay = true
	stage, err := harness.Start(ctx, sc, o.Options)
	if err != nil {
		return nil, err
	}
	stage.Expect(len(day.Sessions))
	if length := o.length(day.Sessions); o.Progress != nil && length > 10*time.Minute {
		fmt.Fprintf(o.Progress, "At this pace the recorded sessions take %v; --concurrency, --speed or --only failing make it shorter.\n", length.Round(time.Minute))
	}
	o.schedule(stage.Done(), day.Sessions, func(n int, due time.Time) {
		s := day.Sessions[n]
		script := scriptOf(s)
		script.N, script.Due, script.Wrap = n+1, due, record.wrap(s)
		stage.Play(ctx, script)
	})
	for _, doubt := range record.doubts(day) {
		stage.Doubt(doubt)
	}
	r, err := stage.Close()
	if err != nil {
		return nil, err
	}
	record.conclude(r, day, &before.Summary)
	return r, r.Save()
}

// scriptOf gives what the session's user said and sent again, if the log tells.
// The marker lets the mock model attribute an agent that forwards no header.
func scriptOf(s *results.Session) (script harness.Script) {
	var p scenarios.Prompt
	for _, t := range s.Turns {
		if strings.TrimSpace(t.Prompt) == "" {
			continue
		}
		p.Turns, p.Goal, script.Prompt = append(p.Turns, t.Prompt+" (ref {{service}})"), t.Goal, &p
		if after, ok := resentAfter(t); ok {
			script.Faults = append(script.Faults, inject.Rule{Kind: logs.Resend, Nth: inject.Ordinals{From: len(p.Turns), To: len(p.Turns)}, For: inject.Exactly(after)})
		}
	}
	return script
}

// resentAfter gives how long the user waited before sending the message again, if they did.
func resentAfter(t results.Turn) (time.Duration, bool) {
	for _, fault := range t.Faults {
		if fault.Kind == logs.Resend {
			return min(fault.For, t.Took), true
		}
	}
	return 0, false
}
