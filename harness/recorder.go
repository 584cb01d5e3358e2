package harness

import (
	"fmt"
	"sync"

	"github.com/badday/badday/internal/metrics"
	"github.com/badday/badday/results"
)

// A recorder takes events from every goroutine and, in batches and off their
// path, writes them to the log and folds those same events into the verdict.
type recorder struct {
	writer    *results.Writer
	assembler *results.Assembler
	metrics   *metrics.Metrics
	prepare   func(*results.Event)
	err       error

	mu      sync.Mutex
	room    sync.Cond
	pending []results.Event
	spare   []results.Event
	closed  bool
	drained chan struct{} // closed when the pending events are recorded; nil until someone asks
	wake    chan struct{} // a batch is ready before the next beat
}

const (
	batch   = 1024
	backlog = 64 * batch // past this the harness waits for its disk, and its clock notes the stall
)

func newRecorder(dir string, prepare func(*results.Event), sealed func(*results.Session)) (*recorder, error) {
	writer, err := results.NewWriter(dir)
	r := &recorder{writer: writer, metrics: metrics.New(), prepare: prepare, wake: make(chan struct{}, 1)}
	r.room.L = &r.mu
	r.assembler = results.NewAssembler(func(s *results.Session) {
		sealed(s)
		r.metrics.Session(s)
	})
	return r, err
}

func (r *recorder) add(e results.Event) { r.enqueue(e, true) }

// addNow never waits for room. It is for whoever holds the session table, which
// the goroutine that makes room needs too, or comes after that goroutine's end.
func (r *recorder) addNow(e results.Event) { r.enqueue(e, false) }

func (r *recorder) enqueue(e results.Event, patient bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for patient && len(r.pending) >= backlog && !r.closed {
		r.room.Wait()
	}
	if r.closed {
		return
	}
	if r.pending = append(r.pending, e); len(r.pending) == batch {
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
}

func (r *recorder) nextDrain() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.drained == nil {
		r.drained = make(chan struct{})
	}
	return r.drained
}

// drain records the events so far. One goroutine calls it at a time.
func (r *recorder) drain() error {
	r.mu.Lock()
	events := r.pending
	r.pending = r.spare
	if r.drained != nil {
		defer close(r.drained)
		r.drained = nil
	}
	r.room.Broadcast()
	r.mu.Unlock()
	for i := range events {
		e := &events[i]
		r.prepare(e)
		_ = r.writer.Add(e) // Flush gives the error
		r.metrics.Event(e)
		r.assembler.Add(e)
	}
	if len(events) > 0 {
		r.fail(r.writer.Flush())
	}
	clear(events)
	r.spare = events[:0]
	return r.err
}

func (r *recorder) close() error {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	_ = r.drain()
	r.fail(r.writer.Close())
	return r.err
}

func (r *recorder) fail(err error) {
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("the event log could not be written, so there is no verdict: %w; make room, or give --out a folder on another disk", err)
	}
}
