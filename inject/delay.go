package inject

import (
	"context"

	"github.com/badday/badday/exchange"
)

// delay makes the caller wait: for a reply that is ready, or for the work itself.
func delay(ctx context.Context, s *strike, req *exchange.Request) exchange.Reply {
	wait := s.For.at(s.draw)
	if s.before() {
		sleep(ctx, wait)
		return s.fired(s.next(ctx, req), wait)
	}
	reply := s.next(ctx, req)
	reply.Hold += wait
	return s.fired(reply, wait)
}
