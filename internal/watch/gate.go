package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/internal/compare"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/results"
)

// A Version says how much the watch holds of one version.
type Version struct {
	Name   string    `json:"name"`
	Traces int       `json:"traces"`
	Last   time.Time `json:"last"` // when a span last came
}

// Versions lists the versions seen, by name.
func (w *Watch) Versions() []Version {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := []Version{}
	for _, name := range w.store.names() {
		v := w.store.versions[name]
		all = append(all, Version{name, v.traces.Len(), v.last})
	}
	return all
}

func (s *store) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.versions)), func(name string) bool { return name == "" })
}

// Gate compares two versions. It hands each of the candidate's judged sessions to each.
func (w *Watch) Gate(baseline, candidate string, each func(*results.Session)) *compare.Result {
	w.judging.Lock()
	defer w.judging.Unlock()
	e := compare.Evidence{Names: [2]string{baseline, candidate}, Live: true}
	w.mu.Lock()
	w.store.settle(time.Now())
	traces := [2][][]logs.Span{w.store.gather(compare.Baseline, &e), w.store.gather(compare.Candidate, &e)}
	var waiting []logs.Span
	for _, t := range w.store.pending {
		if t.version == nil && !t.due.IsZero() {
			waiting = append(waiting, t.spans...)
		}
	}
	if n := w.store.unreadable; n > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("Requests to /v1/traces of a type or encoding that the watch does not take: %d.", n))
	}
	w.mu.Unlock()

	if check := w.suspect(waiting, candidate); check != "" {
		e.Doubts = append(e.Doubts, fmt.Sprintf("a trace of %q that has just come breaks %s so far, and counts within %s", candidate, check, patience))
	}
	c := compare.New(compare.Options{Margins: w.o.Margins, Checks: w.o.Checks})
	for _, side := range []compare.Side{compare.Baseline, compare.Candidate} {
		judge := assert.NewJudge(w.o.Checks, w.o.Goal)
		for _, s := range logs.Sessions(slices.Concat(traces[side]...), w.o.Logs) {
			judge.Add(s)
			c.Add(side, s)
			if side == compare.Candidate {
				each(s)
			}
		}
		e.Summaries[side] = judge.Summary(&results.Facts{Run: results.Run{Origin: results.Imported}})
	}
	return c.Result(e)
}

// suspect names a check that one of a version's uncounted traces breaks. Spans
// still on their way could clear it, so that stops a pass and is no failure yet.
func (w *Watch) suspect(waiting []logs.Span, version string) (check string) {
	judge := assert.NewJudge(w.o.Checks, w.o.Goal)
	for _, s := range logs.Sessions(waiting, w.o.Logs) {
		if s.Version != version {
			continue
		}
		judge.Add(s)
		for _, o := range s.Score.Offences {
			if !o.Shared {
				return o.Check
			}
		}
	}
	return ""
}

// mostRootless is the share of a version's traces that may lack their root.
const mostRootless = 0.05

// gather gives one side's traces, and adds to the evidence whatever they lack.
func (s *store) gather(side compare.Side, e *compare.Evidence) (traces [][]logs.Span) {
	name, now := e.Names[side], time.Now()
	doubt := func(format string, args ...any) { e.Doubts = append(e.Doubts, fmt.Sprintf(format, args...)) }
	for _, t := range s.pending {
		if t.version == nil && t.name == name {
			e.Open[side]++
		}
	}
	v := s.versions[name]
	if v == nil {
		doubt("no session has ended with service.version %q (seen: %s)", name, cmp.Or(strings.Join(s.names(), ", "), "none"))
		return nil
	}
	rootless, first := 0, now
	for t := range v.all {
		traces = append(traces, t.spans)
		if t.rootless {
			rootless++
		}
		if t.first.Before(first) {
			first = t.first
		}
	}
	if silence := now.Sub(v.last); silence > s.o.Stale+patience {
		doubt("the traffic of %q is stale: its last span came %s ago", name, silence.Round(time.Second))
	}
	if float64(rootless) > mostRootless*float64(len(traces)) {
		doubt("%d of %d traces of %q have no root span, so sessions crash or hang, or spans get lost on the way", rootless, len(traces), name)
	}
	// Whose spans were lost is unknown, so a loss holds back every candidate of that time.
	if side == compare.Candidate && s.lost.Lost != "" && s.lost.At.After(first.Add(-s.o.Stale)) {
		doubt("spans were shed at %s (%s); once that is mended, watch with a new --out", s.lost.At.UTC().Format(time.RFC3339), s.lost.Lost)
	}
	return traces
}
