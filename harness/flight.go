package harness

import (
	"sync"
	"time"

	"github.com/badday/badday/results"
)

// A flight is a call from its arrival until its caller has the reply or is gone.
// It logs the call, and keeps the session open meanwhile.
type flight struct {
	stage   *Stage
	session *session
	start   time.Time
	usage   *results.Usage
	after   func() // runs once it is over

	mu        sync.Mutex
	call      *results.Call
	copies    []*results.Call // redelivered, to be logged after it
	abandoned bool            // the call has its fate and its time, whatever becomes of the reply
	held      bool            // it is in the log with no end yet
	released  bool            // it no longer keeps its session open
	over      bool
}

// hold logs a call whose reply has to wait, so that its write is on record even
// if the run ends first. One that is held for good does not keep its session open.
func (f *flight) hold(forGood bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	meanwhile := new(*f.call)
	meanwhile.Fate, meanwhile.Took, f.held = results.Held, 0, true
	if f.log(meanwhile); forGood {
		f.release()
	}
}

// gone gives the fate of a reply whose connection has closed.
func (f *flight) gone() results.Fate {
	if f.stage.load.Err() != nil { // the end of the run closed it, not the agent
		return results.Held
	}
	return results.Left
}

// abandon notes that the caller has stopped waiting. The work goes on, and a
// delay or a queue can make it long.
func (f *flight) abandon(fate results.Fate) {
	f.mu.Lock()
	if !f.over && !f.abandoned {
		f.call.Fate, f.call.Took, f.abandoned = fate, time.Since(f.start), true
	}
	done := f.held
	f.mu.Unlock()
	if done {
		f.finish(fate, 0)
	}
}

// finish logs how the call ended, and by how much the harness overshot its wait.
// Only the first ending counts. A request that was no call has a nil flight.
func (f *flight) finish(fate results.Fate, lag time.Duration) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.over {
		return
	}
	if f.over = true; !f.abandoned {
		f.call.Fate, f.call.Took, f.call.Lag = fate, time.Since(f.start), lag
	}
	f.log(f.call)
	f.release()
	if u := f.usage; u != nil && u.Real {
		f.stage.overTokenCap(u.Input + u.Output)
	}
	if f.after != nil {
		f.after()
	}
}

// log hands the call over to the log, which keeps it.
func (f *flight) log(c *results.Call) {
	if f.usage != nil {
		c.Usage = new(*f.usage)
	}
	if e := (results.Event{Session: f.session.id, Call: c}); f.released {
		f.stage.sessions.addIfOpen(f.session, e)
	} else {
		f.stage.log.add(e)
	}
	for _, repeat := range f.copies {
		f.stage.log.add(results.Event{Session: f.session.id, Call: repeat})
	}
	f.copies = nil
}

func (f *flight) release() {
	if !f.released {
		f.released = true
		f.stage.sessions.leave(f.session)
	}
}
