package inject

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// A server is a tool's workers, each with the time at which it is next free.
type server struct {
	sync.Mutex
	free    []time.Time // soonest first
	waiting int
}

// overload gives each tool so many workers, each of which takes `for` over a
// call. A call that finds them busy waits its turn, and one that waited longer
// than its work takes is answered in part, as by a backend that sheds load.
func overload(ctx context.Context, s *strike, req *exchange.Request) exchange.Reply {
	service := cmp.Or(s.For, Exactly(time.Second)).at(s.draw)
	tool := shared[server](s, req.Tool)
	tool.Lock()
	now := time.Now()
	var wait time.Duration
	if len(tool.free) == s.Capacity {
		wait = max(tool.free[0].Sub(now), 0)
		if wait > 0 && s.Queue != nil && tool.waiting >= *s.Queue {
			tool.Unlock()
			reply := exchange.Reply{RetryAfter: wait.Truncate(time.Second) + time.Second}
			reply.Refuse(http.StatusServiceUnavailable, "over capacity, and the queue is full")
			return s.fired(reply, 0)
		}
		tool.free = tool.free[1:]
	}
	done := now.Add(wait + service)
	at, _ := slices.BinarySearchFunc(tool.free, done, time.Time.Compare)
	tool.free = slices.Insert(tool.free, at, done)
	if wait > 0 {
		tool.waiting++
		tool.Unlock()
		sleep(ctx, wait)
		tool.Lock()
		tool.waiting--
	}
	tool.Unlock()

	reply := s.next(ctx, req)
	reply.Hold += service
	reply.Queued += wait
	if wait > service && req.Tool != results.Model {
		thin(&reply, false)
	}
	return s.fired(reply, wait+service)
}
