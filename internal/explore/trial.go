package explore

import (
	"github.com/badday/badday/assert"
	"github.com/badday/badday/harness"
	"github.com/badday/badday/results"
)

// A trial is one session under one plan. It is judged as soon as the agent has
// answered, so that the search need not wait out each drain, and again at its
// seal, when a late write would show.
type trial struct {
	job
	events []results.Event
}

func (x *explorer) onEvent(e *results.Event) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if e.Start != nil {
		x.byID[e.Session] = x.byN[e.Start.N]
		delete(x.byN, e.Start.N)
	}
	switch t := x.byID[e.Session]; {
	case e.Reopened:
		x.late = true
	case e.Session == "" && e.Call != nil && e.Call.ToTool() && e.Call.Claims == nil:
		x.blind = true
	case t != nil && !e.Sealed:
		t.events = append(t.events, *e)
	}
}

func (x *explorer) onSession(s *results.Session) {
	x.do(func() {
		t := x.byID[s.ID]
		delete(x.byID, s.ID)
		if x.suspect(t.plan, s, true); t.sealed {
			x.finish(t, s)
		}
	})
}

// play runs a trial as the nth session, until the agent has answered. Judging it does not hold up the next.
func (x *explorer) play(n int, t *trial) {
	script := harness.Script{N: n, Prompt: &x.scenario.Prompts[t.prompt], Faults: t.rules}
	if x.stage.Play(x.ctx, script).Ending != results.Unseen { // or else its room stays taken, as the next would fare no better
		x.do(func() { x.room++ })
	}
	if !t.sealed {
		go func() {
			x.stage.Sync()
			x.do(func() { x.finish(t, x.soFar(t)) })
		}()
	}
}

// finish hands a job its session, unless that was cut short.
func (x *explorer) finish(t *trial, s *results.Session) {
	if x.busy--; s != nil && len(s.Turns) > 0 && s.Turns[len(s.Turns)-1].Ending != results.Unseen {
		t.done(s)
	}
}

// soFar gives the trial's session as it stands, judged.
func (x *explorer) soFar(t *trial) (session *results.Session) {
	assembler := results.NewAssembler(func(s *results.Session) {
		assert.NewJudge(x.scenario.Checks, x.scenario.Finish()).Add(s)
		session = s
	})
	for i := range t.events {
		assembler.Add(&t.events[i])
	}
	assembler.Close()
	return session
}
