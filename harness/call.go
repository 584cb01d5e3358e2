package harness

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
)

// answer takes a call over plain HTTP to its tool.
func (s *Stage) answer(v *visit, r *http.Request, endpoint exchange.Endpoint) {
	req := endpoint.Decode(r, v.body)
	s.arrive(v, req)
	s.work(v, req, endpoint)
}

// refuse logs a call that reached no tool.
func (s *Stage) refuse(v *visit, tool string, problem results.Problem, status int, message string) {
	s.arrive(v, &exchange.Request{Tool: tool, Malformed: message})
	c := v.flight.call
	c.Problem, c.Status, c.Error = problem, status, message
}

// arrive admits a call to its session.
func (s *Stage) arrive(v *visit, req *exchange.Request) {
	req.Time, req.Malformed = time.Now(), cmp.Or(v.unread, req.Malformed)
	c := &results.Call{ID: s.calls.Add(1), Tool: req.Tool, Start: s.clock.stamp(req.Time), Args: req.Args, Key: req.Key}
	v.flight = &flight{stage: s, call: c, start: req.Time, usage: req.Usage}
	n := 0
	if len(v.claims) == 1 {
		n = v.claims[0]
	} else {
		c.Claims = s.ids(v.claims[:min(len(v.claims), 8)])
	}
	v.flight.session, c.Turn = s.sessions.enter(n, v.given, req)
	if req.Malformed != "" {
		c.Problem = results.Malformed
	}
	if req.MCP {
		c.Via = "mcp"
	}
	if _, stood := s.clock.stalls(); stood > beat && !v.conn.stillThere() { // the request may have lain unread all that time
		c.Lag = stood
		v.flight.abandon(v.flight.gone())
	}
}

// work passes the request through the session's faults to the tool, and notes
// what came of it.
func (s *Stage) work(v *visit, req *exchange.Request, endpoint exchange.Endpoint) {
	f, reply, tool := v.flight, &v.reply, exchange.Tool(endpoint.Serve)
	if f.session.wrap != nil {
		tool = f.session.wrap(tool)
	}
	if req.Malformed != "" {
		reply.Refuse(http.StatusBadRequest, req.Malformed)
	} else {
		ctx := &waiting{Context: s.life, visit: v}
		*reply = f.session.faults.Call(ctx, req, tool)
		ctx.end()
	}
	if reply.Status != 0 {
		endpoint.Encode(req, reply)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range reply.Copies {
		repeat := new(*f.call)
		repeat.ID, repeat.Copy, repeat.Fate, repeat.Took = s.calls.Add(1), true, results.Dropped, 0
		s.note(repeat, &reply.Copies[i], f.session)
		f.copies = append(f.copies, repeat)
	}
	s.note(f.call, reply, f.session)
	if f.session.marker != "" && req.Tool != results.Model {
		s.sessions.show(f.session, s.names.Load().find(nil, loose.View(reply.Body)))
	}
}

func (s *Stage) note(c *results.Call, reply *exchange.Reply, of *session) {
	c.Status, c.Error, c.Code, c.RetryAfter, c.Partial = reply.Status, reply.Error, reply.Code, reply.RetryAfter, reply.Partial
	c.Effect, c.ResultID, c.Owner = reply.Effect, reply.ID, reply.Owner
	c.Faults, c.Queued, c.Within = reply.Faults, reply.Queued, reply.Within
	if c.Tool == results.Model {
		return
	}
	if reply.Error == "" && len(reply.Body) <= limits.LoggedPayload {
		c.Result = reply.Body
	}
	s.tools.Label(c, of.marker)
}

// waiting is the context of a call's work. Only work that waits asks for Done,
// so only that pays for watching the caller.
type waiting struct {
	context.Context
	visit *visit
	once  sync.Once
	stop  func()
}

func (w *waiting) Done() <-chan struct{} {
	w.once.Do(func() {
		f := w.visit.flight
		w.stop = w.visit.conn.watch(func() { f.abandon(f.gone()) })
	})
	return w.Context.Done()
}

func (w *waiting) end() {
	if w.once.Do(func() {}); w.stop != nil {
		w.stop()
	}
}
