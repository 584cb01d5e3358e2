// Package watch judges live traces for each version of an agent, and answers
// rollout gates.
//
// A trace is never known to be whole: a child can follow its root, and a
// conversation can go on in another trace. So the watch keeps the spans of each
// version's latest traces, and judges them afresh whenever a gate is asked.
package watch

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/internal/compare"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/metrics"
	"github.com/badday/badday/results"
)

// Options says how to judge, and where to keep what was seen.
type Options struct {
	Dir     string
	Checks  assert.Checks
	Goal    results.Goal
	Margins compare.Margins
	Logs    logs.Options
	Token   string        // if set, every request but /healthz must bear it
	Stale   time.Duration // a version with no session for this long has no traffic
	Timeout time.Duration // a trace that is silent for this long will get no root

	bounds bounds // the zero value means package limits
}

type bounds struct{ request, openTraces, openBytes, traces, bytes int }

// A Watch takes in traces and answers gates. It is safe for concurrent use.
type Watch struct {
	o       Options
	metrics *metrics.Metrics
	reading chan struct{} // bounds the requests held in memory
	judging sync.Mutex    // as it does the gates

	mu      sync.Mutex
	store   *store
	journal *journal
}

// Open starts a watch, with all that an earlier one saw in the same folder.
func Open(o Options) (*Watch, error) {
	if o.bounds == (bounds{}) {
		o.bounds = bounds{limits.OTLPBytes, limits.OpenTraces, limits.OpenBytes, limits.WatchTraces, limits.WatchBytes}
	}
	w := &Watch{o: o, metrics: metrics.New(), reading: make(chan struct{}, 4)}
	w.store = newStore(&w.o)
	var err error
	if w.journal, err = openJournal(o.Dir, w.store); err != nil {
		return nil, err
	}
	// Only now, so that a restart does not count old sessions as new traffic.
	w.store.counted = w.metrics.Session
	return w, nil
}

// Handler serves traces, gates and metrics.
func (w *Watch) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /v1/traces", w.receive)
	mux.Handle("GET /metrics", w.guarded(w.metrics.Handler().ServeHTTP))
	mux.Handle("GET /versions", w.guarded(func(rw http.ResponseWriter, _ *http.Request) { answer(rw, http.StatusOK, w.Versions()) }))
	mux.Handle("GET /gate", w.guarded(w.serveGate))
	mux.Handle("POST /flagger", w.flagger(results.Pass))
	mux.Handle("POST /flagger/rollback", w.flagger(results.Fail))
	return mux
}

// Run counts traces as they come due, until the context ends or the folder can
// no longer be written.
func (w *Watch) Run(ctx context.Context) error {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		w.mu.Lock()
		w.store.settle(time.Now())
		err := w.journal.trim(w.store)
		w.mu.Unlock()
		if err != nil {
			return err
		}
	}
}

// Linger waits until the traces that have come so far count.
func (w *Watch) Linger() { time.Sleep(patience) }

// Close ends the journal.
func (w *Watch) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.journal.file.Close()
}

// record keeps an entry, on disk first: what was acknowledged outlives a crash.
// The caller holds the lock.
func (w *Watch) record(e entry) error {
	e.At = time.Now()
	err := w.journal.append(e)
	if err != nil && e.Lost == "" {
		e = entry{At: e.At, Lost: err.Error()}
	}
	w.store.take(e)
	return err
}
