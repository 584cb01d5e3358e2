package watch

import (
	"container/list"
	"maps"
	"slices"
	"time"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/results"
)

// patience is how long a trace waits for more spans. Exporters send a batch
// every 5 s, so another process's part of a trace can come that much later.
const patience = 6 * time.Second

// mostProofs is how many of a version's traces outlive their turn because they broke a rule.
const mostProofs = 20

// A trace is open until it is counted among a version's traces.
type trace struct {
	id    string
	spans []logs.Span // only ever appended to, so a gate may read them unlocked
	seen  map[string]bool
	bytes int

	// These are times of arrival. A span's own clock may say anything.
	first, last time.Time
	topped      time.Time // of a span that may be its root
	due         time.Time // to be read again; zero if nothing is new

	name     string // of its version, once it has been read
	rootless bool
	judged   bool // it has been counted as a session
	proof    bool // it broke a rule on its own
	version  *version
	place    *list.Element
}

// A version holds the latest traces of one service.version. Traces that have
// none, or are no agent's, are kept under the empty name.
type version struct {
	name          string
	traces        list.List // oldest first
	bytes, proofs int
	last          time.Time // when a span last came
}

// A store holds the traces, in bounded memory. It is not concurrent.
type store struct {
	o        *Options
	traces   map[string]*trace
	pending  map[string]*trace // open, or due
	versions map[string]*version
	counted  func(*results.Session)

	open, openBytes, bytes int
	lost                   entry // the latest loss
	unreadable             int   // requests
}

func newStore(o *Options) *store {
	return &store{o: o, traces: map[string]*trace{}, pending: map[string]*trace{}, versions: map[string]*version{}, counted: func(*results.Session) {}}
}

// fresh drops the spans that came before, and reports whether the rest have room.
func (s *store) fresh(spans []logs.Span) (rest []logs.Span, fit bool) {
	bytes, opened := 0, map[string]bool{}
	rest = slices.DeleteFunc(spans, func(span logs.Span) bool {
		t := s.traces[span.TraceID]
		if t == nil {
			opened[span.TraceID] = true
		} else if t.seen[span.SpanID] {
			return true
		}
		if t == nil || t.version == nil {
			bytes += span.Size()
		}
		return false
	})
	return rest, s.open+len(opened) <= s.o.bounds.openTraces && s.openBytes+bytes <= s.o.bounds.openBytes
}

func (s *store) take(e entry) {
	if e.Lost != "" {
		s.lost = e
	}
	for _, span := range e.Spans {
		t := s.traces[span.TraceID]
		if t == nil {
			t = &trace{id: span.TraceID, seen: map[string]bool{}, first: e.At}
			s.hold(t)
		}
		if t.seen[span.SpanID] {
			continue
		}
		s.weigh(t, -1)
		t.seen[span.SpanID], t.spans, t.bytes, t.last = true, append(t.spans, span), t.bytes+span.Size(), e.At
		s.weigh(t, 1)
		if t.topped.IsZero() && (span.Root() || span.Remote) {
			t.topped, t.due = e.At, time.Time{}
		}
		if t.due.IsZero() {
			t.due, s.pending[t.id] = e.At.Add(patience), t
		}
	}
	s.evict()
}

// weigh adds a trace's bytes to the totals that it belongs in, or takes them out.
func (s *store) weigh(t *trace, sign int) {
	if t.version == nil {
		s.openBytes += sign * t.bytes
		return
	}
	s.bytes += sign * t.bytes
	t.version.bytes += sign * t.bytes
}

// settle reads the traces that are due, and counts those that are ready.
func (s *store) settle(now time.Time) {
	judge := assert.NewJudge(s.o.Checks, s.o.Goal)
	for _, t := range slices.Collect(maps.Values(s.pending)) {
		silent := now.Sub(t.last) >= max(s.o.Timeout, patience)
		if !silent && (t.due.IsZero() || now.Before(t.due)) {
			continue
		}
		t.due, t.rootless = time.Time{}, !t.rooted()
		if t.rootless {
			t.topped = time.Time{}
		}
		var offends, lasting bool
		sessions := logs.Sessions(t.spans, s.o.Logs)
		for _, session := range sessions {
			judge.Add(session)
			t.name = session.Version
			if silent && session.Score.Ended { // not every exporter marks a parent as remote
				t.rootless = false
			}
			for _, o := range session.Score.Offences {
				offends = offends || !o.Shared
				lasting = lasting || o.Check == "duplicates" || o.Check == "calls"
			}
		}
		s.remove(t)
		// A session that loops for ever sends no root, but no later span can undo its calls.
		if t.rootless && !t.judged && !silent && !lasting {
			s.hold(t)
			continue
		}
		if !t.judged {
			for _, session := range sessions {
				s.counted(session)
			}
			t.judged = len(sessions) > 0
		}
		s.place(t, offends)
	}
	s.evict()
}

// rooted reports whether the span that covers the turn has come. When the agent
// was called with a traceparent, that span's parent is in another process.
func (t *trace) rooted() bool {
	return slices.ContainsFunc(t.spans, logs.Span.Root) ||
		!slices.ContainsFunc(t.spans, func(s logs.Span) bool { return !s.Remote && !t.seen[s.Parent] })
}

// hold keeps a trace open.
func (s *store) hold(t *trace) {
	t.version, s.traces[t.id], s.pending[t.id] = nil, t, t
	s.open++
	s.weigh(t, 1)
}

// place counts a trace among its version's.
func (s *store) place(t *trace, offends bool) {
	v := s.versions[t.name]
	if v == nil {
		v = &version{name: t.name}
		s.versions[t.name] = v
	}
	if t.proof = offends && v.proofs < mostProofs; t.proof {
		v.proofs++
	}
	if t.last.After(v.last) {
		v.last = t.last
	}
	t.version, t.place, s.traces[t.id] = v, v.traces.PushBack(t), t
	s.weigh(t, 1)
}

func (s *store) remove(t *trace) {
	s.weigh(t, -1)
	delete(s.traces, t.id)
	delete(s.pending, t.id)
	if t.version == nil {
		s.open--
		return
	}
	t.version.traces.Remove(t.place)
	if t.proof {
		t.version.proofs--
	}
}

// evict forgets the oldest traces, of the version that holds most, so that a
// busy baseline never crowds out its canary.
func (s *store) evict() {
	for len(s.versions) > limits.WatchVersions {
		v := slices.MinFunc(slices.Collect(maps.Values(s.versions)), func(a, b *version) int { return a.last.Compare(b.last) })
		for v.traces.Len() > 0 {
			s.remove(v.oldest())
		}
		delete(s.versions, v.name)
	}
	for _, v := range s.versions {
		for v.traces.Len() > s.o.bounds.traces {
			s.remove(v.oldest())
		}
	}
	for s.bytes > s.o.bounds.bytes {
		s.remove(slices.MaxFunc(slices.Collect(maps.Values(s.versions)), func(a, b *version) int { return a.bytes - b.bytes }).oldest())
	}
}

// oldest gives the trace to forget first. The proof of a violation goes last.
func (v *version) oldest() *trace {
	for t := range v.all {
		if !t.proof {
			return t
		}
	}
	return v.traces.Back().Value.(*trace)
}

func (v *version) all(yield func(*trace) bool) {
	for e := v.traces.Front(); e != nil && yield(e.Value.(*trace)); e = e.Next() {
	}
}
