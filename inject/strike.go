package inject

import (
	"cmp"
	"context"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// A strike is one rule applied to one call.
type strike struct {
	*armed
	session *Session
	draw    float64 // from 0 to 1
	spared  bool    // the rule does not strike this call, but its kind watches all
	inner   []*armed
	tool    exchange.Tool
}

// next passes the call on towards the tool.
func (s *strike) next(ctx context.Context, req *exchange.Request) exchange.Reply {
	return s.session.pass(ctx, s.inner, req, s.tool)
}

func (s *strike) before() bool { return cmp.Or(s.Phase, s.kind.phase) == Before }

// work passes the call on, unless the fault strikes before the work.
func (s *strike) work(ctx context.Context, req *exchange.Request) exchange.Reply {
	if s.before() {
		return exchange.Reply{}
	}
	return s.next(ctx, req)
}

// fired records the fault on the reply. A fault that changed nothing does not
// call it, so that a rule with no effect shows as one that never fired.
func (s *strike) fired(reply exchange.Reply, waited time.Duration) exchange.Reply {
	reply.Faults = append(reply.Faults, results.Fault{Rule: s.number, Kind: s.Kind, For: waited})
	return reply
}

// enforced passes on a call that keeps within the rule's limit. The rule has
// then done its job, though the call met no fault.
func (s *strike) enforced(ctx context.Context, req *exchange.Request) exchange.Reply {
	reply := s.next(ctx, req)
	reply.Within = append(reply.Within, s.number)
	return reply
}

// shared gives the state that the rule keeps on this tool for all sessions.
func shared[T any](s *strike, tool string) *T {
	state, ok := s.shared.Load(tool)
	if !ok {
		state, _ = s.shared.LoadOrStore(tool, new(T))
	}
	return state.(*T)
}

// sleep waits, but no longer than the run lasts. The work that follows is still
// done then, so that a write in waiting is never missing from the log.
func sleep(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}
