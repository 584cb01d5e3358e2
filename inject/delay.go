package inject

import (
	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/pause"
)

// delay makes the caller wait: for a reply that is ready, or for the work itself.
// If the run ends first the work is still done, so that the log has every write.
func delay(s *strike) exchange.Reply {
	wait := s.time(s.For)
	if s.before() {
		pause.For(s.ctx, wait)
		return s.fired(s.next(), wait)
	}
	reply := s.next()
	reply.Hold += wait
	return s.fired(reply, wait)
}
