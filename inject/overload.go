package inject

import (
	"cmp"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/pause"
	"github.com/badday/badday/results"
)

// overload gives each tool so many workers, each of which takes `for` over a
// call. A call that finds them busy waits its turn, and one that waited longer
// than its work takes is answered in part, as by a backend that sheds load.
func overload(s *strike) (reply exchange.Reply) {
	service := s.time(cmp.Or(s.For, Exactly(time.Second)))
	wait, ok := shared[workers](s).book(s.Rule, service)
	if !ok {
		reply.RetryAfter = nextSecond(wait)
		reply.Refuse(http.StatusServiceUnavailable, "over capacity, and the queue is full")
		return s.fired(reply, 0)
	}
	if wait > 0 {
		pause.For(s.ctx, wait)
	}
	reply = s.next()
	reply.Hold += service
	reply.Queued += wait
	if wait > service && s.req.Tool != results.Model {
		if doc, ok := document(&reply); ok {
			partial(s, &reply, doc)
		}
	}
	return s.fired(reply, wait+service)
}

type workers struct {
	sync.Mutex
	free   []time.Time // when each is next free, soonest first
	queued []time.Time // when each waiting call gets its turn, likewise
}

// book gives the wait for the next free worker, and takes that worker unless the queue is full.
func (w *workers) book(r *Rule, service time.Duration) (wait time.Duration, ok bool) {
	w.Lock()
	defer w.Unlock()
	now := time.Now()
	for len(w.queued) > 0 && !w.queued[0].After(now) {
		w.queued = w.queued[1:]
	}
	if len(w.free) == r.Capacity {
		if wait = max(w.free[0].Sub(now), 0); wait > 0 {
			if r.Queue != nil && len(w.queued) >= *r.Queue {
				return wait, false
			}
			w.queued = append(w.queued, w.free[0])
		}
		w.free = w.free[1:]
	}
	done := now.Add(wait + service)
	at, _ := slices.BinarySearchFunc(w.free, done, time.Time.Compare)
	w.free = slices.Insert(w.free, at, done)
	return wait, true
}

// nextSecond gives a wait as Retry-After can state it.
func nextSecond(d time.Duration) time.Duration { return d.Truncate(time.Second) + time.Second }
