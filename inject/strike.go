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
	ctx     context.Context
	req     *exchange.Request // a fault may put a changed copy here for those within it
	tool    exchange.Tool
	session *Session
	at      occasion
	inner   []*armed
}

// next passes the call on towards the tool.
func (s *strike) next() exchange.Reply {
	for i, a := range s.inner {
		if a.kind.watches || a.strikes(s.at) {
			inner := *s
			inner.armed, inner.inner = a, s.inner[i+1:]
			return a.kind.onCall(&inner)
		}
	}
	return s.tool(s.ctx, s.req)
}

// time draws this call's time from a spread.
func (s *strike) time(from Spread) time.Duration { return from.at(s.draw(s.at, forTime)) }

func (s *strike) before() bool { return cmp.Or(s.Phase, s.kind.phase) == Before }

// work passes the call on, unless the fault strikes before the work.
func (s *strike) work() exchange.Reply {
	if s.before() {
		return exchange.Reply{}
	}
	return s.next()
}

// fired records the fault on the reply. A fault that changed nothing does not
// call it, so that a rule with no effect shows as one that never fired.
func (s *strike) fired(reply exchange.Reply, waited time.Duration) exchange.Reply {
	reply.Faults = append(reply.Faults, results.Fault{Rule: s.number, Kind: s.Kind, For: waited})
	return reply
}

// shared gives the state that the rule keeps on this tool for all sessions.
func shared[T any](s *strike) *T {
	s.once.Do(func() { s.state = new(T) })
	return s.state.(*T)
}
