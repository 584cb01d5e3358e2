package explore

import (
	"context"
	"sync"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/harness"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// A trial is one session under one plan. It is judged as soon as the agent has
// answered, so that the search need not wait out each drain, and again at its
// seal, when a late write would show.
type trial struct {
	plan
	events []results.Event
	sealed chan *results.Session
}

// A lab runs trials on a stage.
type lab struct {
	scenario *scenarios.Scenario
	stage    *harness.Stage
	atSeal   func(plan, *results.Session)

	mu     sync.Mutex
	byN    map[int]*trial
	byID   map[string]*trial
	strays int // calls to tools that named no session
	late   int // calls that came after their session's seal
}

func (l *lab) onEvent(e *results.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Start != nil {
		l.byID[e.Session] = l.byN[e.Start.N]
		delete(l.byN, e.Start.N)
	}
	switch t := l.byID[e.Session]; {
	case e.Reopened:
		l.late++
	case e.Session == "" && e.Call != nil && e.Call.ToTool() && e.Call.Claims == nil:
		l.strays++
	case t != nil && !e.Sealed:
		t.events = append(t.events, *e)
	}
}

func (l *lab) onSession(s *results.Session) {
	l.mu.Lock()
	t := l.byID[s.ID]
	delete(l.byID, s.ID)
	l.mu.Unlock()
	t.sealed <- s
	l.atSeal(t.plan, s)
}

// blind reports whether calls go unattributed. Plans miss those, and a session
// could be blamed for not making them.
func (l *lab) blind() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.strays > 0
}

// play runs a plan as the nth session until the agent has answered, or gives nil if it was cut short.
func (l *lab) play(ctx context.Context, n int, p plan) *trial {
	t := &trial{plan: p, sealed: make(chan *results.Session, 1)}
	l.mu.Lock()
	l.byN[n] = t
	l.mu.Unlock()
	if l.stage.Play(ctx, harness.Script{N: n, Prompt: &l.scenario.Prompts[p.prompt], Faults: p.rules}).Ending == results.Unseen {
		return nil
	}
	return t
}

// soFar gives the trial's session as it stands, judged.
func (l *lab) soFar(t *trial) (session *results.Session) {
	l.stage.Sync()
	assembler := results.NewAssembler(func(s *results.Session) { session = s })
	l.mu.Lock()
	for i := range t.events {
		assembler.Add(&t.events[i])
	}
	l.mu.Unlock()
	assembler.Close()
	assert.NewJudge(l.scenario.Checks, l.scenario.Finish()).Add(session)
	return session
}
