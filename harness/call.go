package harness

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// A flight is a call from its arrival until its caller has the reply or is gone.
type flight struct {
	stage   *Stage
	session *session
	start   time.Time
	usage   *results.Usage
	after   func() // runs once it is over

	mu        sync.Mutex
	call      *results.Call
	copies    []results.Call // redelivered, to be logged after it
	cancelled time.Time
	hungUp    time.Time // when the caller left, if the work was not done by then
	held      bool      // it is in the log with no end yet
	left      bool      // it no longer keeps its session open
	over      bool
}

// answer takes a call over plain HTTP to its tool.
func (s *Stage) answer(v *visit, r *http.Request, endpoint exchange.Endpoint) {
	req := endpoint.Decode(r, v.body)
	s.arrive(v, req)
	v.work(req, endpoint)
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
	f := &flight{stage: s, start: req.Time, usage: req.Usage}
	f.call = &results.Call{ID: s.calls.Add(1), Tool: req.Tool, Start: s.clock.stamp(req.Time), Args: req.Args, Key: req.Key}
	n := 0
	if claims := v.claims; len(claims) == 1 {
		n = claims[0]
	} else {
		f.call.Claims = s.ids(claims[:min(len(claims), 8)])
	}
	f.session, f.call.Turn = s.sessions.enter(n, v.given, req)
	if req.Malformed != "" {
		f.call.Problem = results.Malformed
	}
	if req.MCP {
		f.call.Via = "mcp"
	}
	v.flight = f
}

// work passes the request through the session's faults to the tool, and notes
// what came of it.
func (v *visit) work(req *exchange.Request, endpoint exchange.Endpoint) {
	f, reply := v.flight, &v.reply
	s, tool := f.stage, exchange.Tool(endpoint.Serve)
	if f.session.wrap != nil {
		tool = f.session.wrap(tool)
	}
	if req.Malformed != "" {
		reply.Refuse(http.StatusBadRequest, req.Malformed)
	} else {
		ctx := &waiting{Context: s.life, flight: f, caller: v.conn}
		*reply = f.session.faults.Call(ctx, req, tool)
		ctx.end()
	}
	if reply.Status != 0 {
		endpoint.Encode(req, reply)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range reply.Copies {
		repeat := *f.call
		repeat.ID, repeat.Copy, repeat.Fate = s.calls.Add(1), true, results.Dropped
		f.note(&repeat, &reply.Copies[i])
		f.copies = append(f.copies, repeat)
	}
	f.note(f.call, reply)
	if f.session.marker != "" && req.Tool != results.Model {
		s.sessions.show(f.session, s.names.Load().find(nil, view(reply.Body)))
	}
}

func (f *flight) note(c *results.Call, reply *exchange.Reply) {
	c.Status, c.Error, c.Code, c.RetryAfter, c.Partial = reply.Status, reply.Error, reply.Code, reply.RetryAfter, reply.Partial
	c.Effect, c.ResultID, c.Owner = reply.Effect, reply.ID, reply.Owner
	c.Faults, c.Queued, c.Within = reply.Faults, reply.Queued, reply.Within
	if c.Tool == results.Model {
		return
	}
	if reply.Error == "" && len(reply.Body) <= limits.LoggedPayload {
		c.Result = reply.Body
	}
	f.stage.tools.Label(c, f.session.marker)
}

// hold logs a call whose reply has to wait, so that its write is on record even
// if the run ends first. One that is held for good does not keep its session open.
func (f *flight) hold(forGood bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.held = true
	f.log(results.Held, 0)
	if forGood {
		f.leave()
	}
}

// cancel notes that the caller has given up without hanging up.
func (f *flight) cancel() {
	f.mu.Lock()
	f.cancelled = time.Now()
	held := f.held
	f.mu.Unlock()
	if held {
		f.finish(results.Cancelled)
	}
}

// hangUp notes that the caller left during the work, which a delay or a queue can make long.
func (f *flight) hangUp() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.gone() == results.Left {
		f.hungUp = time.Now()
	}
}

// gone gives the fate of a reply whose connection has closed.
func (f *flight) gone() results.Fate {
	if f.stage.load.Err() != nil { // the end of the run closed it, not the agent
		return results.Held
	}
	return results.Left
}

// late notes by how much the harness overshot the reply's wait.
func (f *flight) late(lag time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.over {
		f.call.Lag = max(lag, 0)
	}
}

// waiting is the context of a call's work. Only work that waits asks for Done,
// so only that pays for watching the caller.
type waiting struct {
	context.Context
	flight *flight
	caller *conn
	once   sync.Once
	stop   func()
}

func (w *waiting) Done() <-chan struct{} {
	w.once.Do(func() { w.stop = w.caller.watch(w.flight.hangUp) })
	return w.Context.Done()
}

func (w *waiting) end() {
	if w.once.Do(func() {}); w.stop != nil {
		w.stop()
	}
}

// finish logs how the call ended. Only the first ending counts.
func (f *flight) finish(fate results.Fate) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.over {
		return
	}
	f.over = true
	switch {
	case !f.cancelled.IsZero():
		f.log(results.Cancelled, f.cancelled.Sub(f.start))
	case !f.hungUp.IsZero():
		f.call.Lag = 0
		f.log(results.Left, f.hungUp.Sub(f.start))
	default:
		f.log(fate, time.Since(f.start))
	}
	f.leave()
	if u := f.usage; u != nil && u.Real {
		f.stage.overTokenCap(u.Input + u.Output)
	}
	if f.after != nil {
		f.after()
	}
}

func (f *flight) log(fate results.Fate, took time.Duration) {
	c := f.call
	if !f.over { // the log keeps what it is given
		c = new(*f.call)
	}
	c.Fate, c.Took = fate, took
	if f.usage != nil {
		c.Usage = new(*f.usage)
	}
	if e := (results.Event{Session: f.session.id, Call: c}); f.left {
		f.stage.sessions.addIfOpen(f.session, e)
	} else {
		f.stage.log.add(e)
	}
	for i := range f.copies {
		f.stage.log.add(results.Event{Session: f.session.id, Call: &f.copies[i]})
	}
	f.copies = nil
}

func (f *flight) leave() {
	if !f.left {
		f.left = true
		f.stage.sessions.leave(f.session)
	}
}
