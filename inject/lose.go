package inject

import (
	"net/http"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// lose gives the faults of the transport: hang, drop, stall and cut.
func lose(fate results.Fate) func(*strike) exchange.Reply {
	return func(s *strike) exchange.Reply {
		reply := s.work()
		if reply.Status == 0 && (fate == results.Cut || fate == results.Stalled) {
			// No work was done, but there has to be a reply to tear.
			reply.Refuse(http.StatusBadGateway, "the connection to the service was lost")
		}
		reply.Fate = fate
		return s.fired(reply, 0)
	}
}
