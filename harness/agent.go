package harness

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/badday/badday/internal/protocol"
	"github.com/badday/badday/setting"
)

var errAgentDied = errors.New("the agent exited")

// An agent is the user's agent as the driver sees it: something to send
// messages to, which a crash may end and bring back.
type agent struct {
	stage  *Stage
	launch func() (*instance, error)
	output *output
	port   string

	mu       sync.Mutex
	current  *instance
	restarts sync.WaitGroup
}

// An instance is one life of the agent.
type instance struct {
	protocol.Agent
	end    func(grace time.Duration) // nil if badday did not start it
	exited func() bool               // by itself
	next   chan struct{}             // made at a crash, closed once its successor is up
}

func newAgent(s *Stage) *agent {
	a := &agent{stage: s}
	if a.launch = a.launchReal; s.options.Agent != nil {
		a.launch = a.launchInMemory
	}
	s.injector.Crash = a.crash
	return a
}

func (a *agent) start() (err error) {
	first, err := a.launch()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current = first; err != nil || first.end != nil {
		return err
	}
	for i, rule := range a.stage.scenario.Faults {
		if rule.Kills() {
			return setting.Errorf(fmt.Sprint("faults.", i), "badday crashes only an agent that it started and that serves every session; add agent.command, or remove this rule")
		}
	}
	return nil
}

func (a *agent) stop() {
	a.restarts.Wait()
	if in, _ := a.instance(); in != nil {
		in.close(3 * time.Second)
	}
	a.output.close()
}

func (in *instance) close(grace time.Duration) {
	if in.end != nil {
		in.end(grace)
	}
	in.Close()
}

func (a *agent) instance() (in *instance, restarted <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current == nil {
		return nil, nil
	}
	return a.current, a.current.next
}

// crash kills the agent and has it restarted, unless that is under way already.
func (a *agent) crash() bool {
	a.mu.Lock()
	dying := a.current
	if dying == nil || dying.end == nil || dying.next != nil || a.stage.load.Err() != nil {
		a.mu.Unlock()
		return false
	}
	dying.next = make(chan struct{})
	a.restarts.Add(1)
	a.mu.Unlock()
	dying.close(0)
	go func() {
		defer a.restarts.Done()
		defer close(dying.next)
		successor, err := a.launch()
		if err != nil {
			a.stage.halt(fmt.Errorf("after the crash, %w", err))
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.current = successor
	}()
	return true
}

// A delivery is what came of sending a message.
type delivery struct {
	protocol.Answer
	err     error
	at      time.Time
	crashes int // that cut it short, so that it was sent again
}

// send sends a message once; only after a crash that badday caused, again.
func (a *agent) send(ctx context.Context, m protocol.Message) (d delivery) {
	for {
		in, restarted := a.instance()
		if in == nil {
			<-ctx.Done() // the run is stopping
			return delivery{err: ctx.Err(), at: time.Now()}
		}
		if restarted == nil {
			d.Answer, d.err = in.Send(ctx, m)
			d.at = time.Now().Add(-d.Lingered)
			a.mu.Lock()
			restarted = in.next
			a.mu.Unlock()
			if d.err != nil && restarted == nil && in.exited != nil && in.exited() {
				d.err = fmt.Errorf("%w in this session: %w", errAgentDied, d.err)
			}
			if d.err == nil || restarted == nil {
				return d
			}
			d.crashes++
		}
		select {
		case <-restarted:
		case <-ctx.Done():
			return delivery{err: ctx.Err(), at: time.Now()}
		}
	}
}
