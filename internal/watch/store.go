package watch

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// patience is how long a trace waits for more spans. Exporters send a batch
// every 5 s, so another process's part of a trace can come that much later.
const patience = 6 * time.Second

// mostProofs is how many of a version's traces outlive their turn because they broke a rule.
const mostProofs = 20

// A trace is open until it counts among its version's.
type trace struct {
	id    string
	spans []logs.Span // only ever appended to, so a gate may read them unlocked; some may have come twice
	bytes int

	// These are times of arrival. A span's own clock may say anything.
	first, last time.Time
	due         time.Time // to be read again; zero if nothing is new
	topped      bool      // a span has come that may be its root

	// These are known once it has been read.
	version  string // empty where it has none, or is no agent's
	rootless bool
	offends  bool // it broke a rule on its own
	metered  bool // its sessions are in the metrics
}

type bounds struct{ request, openTraces, openBytes, traces, bytes int }

// A store holds the traces, in bounded memory. It is not concurrent.
type store struct {
	// These say how traces are read and judged. They never change, so a gate reads them unlocked.
	bounds
	scenario *scenarios.Scenario
	logs     logs.Options
	timeout  time.Duration // a trace that is silent for this long will get no root
	meter    func(*results.Session)

	byID map[string]*trace
	open []*trace
	// counted is in the order of counting. By that of arrival, a slow session would
	// be forgotten sooner than a quick one.
	counted []*trace
	unread  int   // bytes in the open traces, and in whatever came since the last settling
	lost    entry // the latest loss
}

func (s *store) newJudge() *assert.Judge {
	return assert.NewJudge(s.scenario.Checks, s.scenario.Finish())
}

// fits reports whether there is room for these spans.
func (s *store) fits(spans []logs.Span) bool {
	bytes, opened := 0, map[string]bool{}
	for i := range spans {
		if bytes += spans[i].Size(); s.byID[spans[i].TraceID] == nil {
			opened[spans[i].TraceID] = true
		}
	}
	return len(s.open)+len(opened) <= s.openTraces && s.unread+bytes <= s.openBytes
}

func (s *store) take(e entry) {
	if e.Lost != "" {
		s.lost = e
	}
	for _, span := range e.Spans {
		t, size := s.byID[span.TraceID], span.Size()
		if t == nil {
			t = &trace{id: span.TraceID, first: e.At}
			s.byID[t.id], s.open = t, append(s.open, t)
		}
		t.spans, t.bytes, t.last, s.unread = append(t.spans, span), t.bytes+size, e.At, s.unread+size
		if tops := span.Root() || span.Remote; tops && !t.topped || t.due.IsZero() {
			t.due, t.topped = e.At.Add(patience), t.topped || tops
		}
	}
}

// settle reads the traces that are due, counts those that are ready, and forgets the oldest.
func (s *store) settle(now time.Time) {
	judge := s.newJudge()
	due := func(t *trace) bool { return !t.due.IsZero() && !now.Before(t.due) }
	silent := func(t *trace) bool { return now.Sub(t.last) >= max(s.timeout, patience) }
	for _, t := range s.counted {
		if due(t) {
			s.read(t, judge, silent(t))
		}
	}
	s.unread = 0
	s.open = slices.DeleteFunc(s.open, func(t *trace) bool {
		ready := (due(t) || silent(t)) && s.read(t, judge, silent(t))
		if ready {
			s.counted = append(s.counted, t)
		} else {
			s.unread += t.bytes
		}
		return ready
	})
	s.evict()
}

// read judges a trace on its own, and reports whether it is ready to count.
func (s *store) read(t *trace, judge *assert.Judge, silent bool) (ready bool) {
	var sessions []*results.Session
	if logs.Traces([][]logs.Span{t.spans}, s.logs, func(one *results.Session) { sessions = append(sessions, one) }).Strays.Calls > 0 {
		t.version = t.spans[0].Version // a tool that lost its caller's context
	}
	rooted := t.rooted()
	t.due, t.topped, t.rootless, t.offends = time.Time{}, rooted, !rooted, false
	ready = rooted || silent
	for _, session := range sessions {
		judge.Add(session)
		t.version = session.Version
		if silent && session.Score.Ended { // not every exporter marks a parent as remote
			t.rootless = false
		}
		for _, o := range session.Score.Offences {
			t.offends = t.offends || !o.Shared
			// A session that loops for ever sends no root, but no later span can undo its calls.
			ready = ready || o.Check == "duplicates" || o.Check == "calls"
		}
	}
	if ready && !t.metered {
		for _, session := range sessions {
			s.meter(session)
			t.metered = true
		}
	}
	return ready
}

// rooted reports whether the span that covers the turn has come. When the agent
// was called with a traceparent, that span's parent is in another process.
func (t *trace) rooted() bool {
	if slices.ContainsFunc(t.spans, logs.Span.Root) {
		return true
	}
	ids := map[string]bool{}
	for i := range t.spans {
		ids[t.spans[i].SpanID] = true
	}
	return !slices.ContainsFunc(t.spans, func(s logs.Span) bool { return !s.Remote && !ids[s.Parent] })
}

// A version is the counted traces of one service.version.
type version struct {
	Name   string    `json:"name"`
	Traces int       `json:"traces"`
	Last   time.Time `json:"last"` // when a span last came

	ordinary, proofs []*trace // oldest first
	bytes            int
}

// versions gives them by name, that of the traces with none included.
func (s *store) versions() []*version {
	byName := map[string]*version{}
	for _, t := range s.counted {
		v := byName[t.version]
		if v == nil {
			v = &version{Name: t.version}
			byName[v.Name] = v
		}
		if t.offends && len(v.proofs) < mostProofs {
			v.proofs = append(v.proofs, t)
		} else {
			v.ordinary = append(v.ordinary, t)
		}
		if v.Traces, v.bytes = v.Traces+1, v.bytes+t.bytes; t.last.After(v.Last) {
			v.Last = t.last
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *version) int { return strings.Compare(a.Name, b.Name) })
}

// evict forgets the oldest traces, of the version that holds most, so that a
// busy baseline never crowds out its canary. The proof of a violation goes last.
func (s *store) evict() {
	versions, total := s.versions(), 0
	forget := func(v *version) {
		from := &v.ordinary
		if len(v.ordinary) == 0 {
			from = &v.proofs
		}
		t := (*from)[0]
		*from, v.Traces, v.bytes, total = (*from)[1:], v.Traces-1, v.bytes-t.bytes, total-t.bytes
		delete(s.byID, t.id)
	}
	slices.SortStableFunc(versions, func(a, b *version) int { return b.Last.Compare(a.Last) })
	for i, v := range versions {
		for total += v.bytes; v.Traces > s.traces || v.Traces > 0 && i >= limits.WatchVersions; {
			forget(v)
		}
	}
	for total > s.bytes {
		forget(slices.MaxFunc(versions, func(a, b *version) int { return a.bytes - b.bytes }))
	}
	s.counted = slices.DeleteFunc(s.counted, func(t *trace) bool { return s.byID[t.id] == nil })
}
