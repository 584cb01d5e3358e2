package harness

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// A session is what the harness holds of a conversation until its seal. What
// happened in it is in the log, not here.
type session struct {
	n          int
	id, marker string
	faults     *inject.Session
	wrap       func(exchange.Tool) exchange.Tool

	// The table's lock guards the rest.
	turn    int
	counts  []toolCount
	calls   int
	busy    int          // calls in flight, and one for a user who still waits
	quiet   time.Time    // since when it has not been busy
	waiting bool         // it is in the queue for a seal
	shown   map[int]bool // other sessions that its replies named
}

type toolCount struct {
	tool string
	n    int
}

// sessions is the table of open sessions. A session is sealed once it has been
// quiet for the drain, and opened again by a call that comes later still.
// Events that open and seal are logged under the lock, which keeps their order.
type sessions struct {
	stage *Stage
	stray *session // stands in for unattributed calls, so that they meet faults too

	mu       sync.Mutex
	open     map[int]*session
	queue    []queued
	given    map[uint64]int      // the ordinal of each id that came from elsewhere, by its hash
	counted  map[int][]toolCount // of the latest sealed ones among those, which may only have paused
	seed     maphash.Seed
	playing  int
	peak     atomic.Int64 // of playing
	ended    int
	lastCall time.Time
	reopened bool
}

// pausedSessions is how many served sessions keep their call numbers past their seal.
const pausedSessions = 10_000

type queued struct {
	*session
	since time.Time
}

func newSessions(stage *Stage) *sessions {
	stray := &session{faults: stage.injector.Session(0, nil)}
	return &sessions{stage: stage, stray: stray, open: map[int]*session{}, given: map[uint64]int{}, counted: map[int][]toolCount{}, seed: maphash.MakeSeed()}
}

// begin opens a session that badday drives. It is busy until end.
func (t *sessions) begin(script Script) *session {
	names := t.stage.names.Load()
	s := &session{n: script.N, id: names.id(script.N).String(), marker: names.marker(script.N), wrap: script.Wrap, busy: 1}
	s.faults = t.stage.injector.Session(script.N, script.Faults)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open[s.n] = s
	t.playing++
	names.highest.Store(max(names.highest.Load(), int64(s.n)))
	t.peak.Store(max(t.peak.Load(), int64(t.playing)))
	t.stage.log.addNow(results.Event{Session: s.id, Start: &results.Start{N: s.n, Marker: s.marker, Version: script.Version}})
	return s
}

func (t *sessions) setTurn(s *session, index int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.turn = index
}

func (t *sessions) end(s *session) {
	t.mu.Lock()
	t.playing--
	t.ended++
	t.mu.Unlock()
	t.leave(s)
}

// enter admits a call to the session that it names, by ordinal or by an id from
// elsewhere, and numbers it. The session is busy until leave.
func (t *sessions) enter(n int, given string, req *exchange.Request) (s *session, turn int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastCall = req.Time
	isNew := false
	if given != "" {
		hash := maphash.String(t.seed, given)
		if n = t.given[hash]; n == 0 {
			n, isNew = len(t.given)+1, true
			t.given[hash] = n
		}
	}
	if s = t.open[n]; s == nil && n > 0 {
		s = t.admit(n, given, isNew)
	}
	if s == nil || s.calls >= limits.SessionCalls {
		s = t.stray
	}
	s.busy++
	s.calls++
	req.Session, req.N = s.id, s.n
	if s.marker != "" {
		req.Marker = s.marker
	}
	if req.Malformed == "" { // it meets no fault, so it must not use up the call that one is aimed at
		req.Nth = s.count(req.Tool)
	}
	return s, s.turn
}

func (t *sessions) admit(n int, given string, isNew bool) *session {
	s := &session{n: n, id: given, turn: -1, counts: t.counted[n], faults: t.stage.injector.Session(n, nil)}
	if given == "" {
		names := t.stage.names.Load()
		s.id, s.marker = names.id(n).String(), names.marker(n)
	}
	t.open[n] = s
	if isNew {
		s.turn = 0
		t.stage.log.addNow(results.Event{Session: s.id, Start: &results.Start{N: n}})
	} else {
		t.reopened = true
		t.stage.log.addNow(results.Event{Session: s.id, Reopened: true})
	}
	return s
}

func (s *session) count(tool string) int {
	for i := range s.counts {
		if s.counts[i].tool == tool {
			s.counts[i].n++
			return s.counts[i].n
		}
	}
	s.counts = append(s.counts, toolCount{tool, 1})
	return 1
}

func (t *sessions) leave(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.busy--; s.busy == 0 && s != t.stray {
		if s.quiet = time.Now(); !s.waiting {
			s.waiting = true
			t.queue = append(t.queue, queued{s, s.quiet})
		}
	}
}

// addIfOpen logs an event of a session that may have been sealed by now.
func (t *sessions) addIfOpen(s *session, e results.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s == t.stray || t.open[s.n] == s {
		t.stage.log.addNow(e)
	}
}

// sweep seals each session that has been quiet for this long.
func (t *sessions) sweep(drain time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var later []queued
	for now := time.Now(); len(t.queue) > 0 && now.Sub(t.queue[0].since) >= drain; {
		head := t.queue[0]
		t.queue[0], t.queue = queued{}, t.queue[1:]
		switch s := head.session; {
		case s.busy > 0:
			s.waiting = false
		case now.Sub(s.quiet) < drain:
			later = append(later, queued{s, s.quiet})
		default:
			delete(t.open, s.n)
			if t.stage.options.Serve {
				t.counted[s.n] = s.counts
				delete(t.counted, s.n-pausedSessions)
			}
			t.stage.log.addNow(results.Event{Session: s.id, Sealed: true})
			t.stage.tools.Release(s.id)
		}
	}
	t.queue = append(t.queue, later...)
}

// state gives the sessions in flight, ended and not yet sealed, and the time of the last call.
func (t *sessions) state() (inFlight, ended, open int, lastCall time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stage.options.Serve {
		return len(t.open), len(t.given) - len(t.open), len(t.open), t.lastCall
	}
	return t.playing, t.ended, len(t.open), t.lastCall
}
