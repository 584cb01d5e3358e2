package inject

import (
	"context"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// crash kills the agent once its write has committed, before it hears of that.
// A session does so once, or an agent with no key would never get to its end.
func crash(ctx context.Context, s *strike, req *exchange.Request) exchange.Reply {
	reply := s.next(ctx, req)
	kill := s.session.in.Crash
	if reply.Effect != results.Created || kill == nil || s.session.crashed.Swap(true) || !kill() {
		return reply
	}
	reply.Fate, reply.Hold = results.Dropped, 0
	return s.fired(reply, 0)
}
