package inject

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/badday/badday/exchange"
)

// fail answers with an error status.
func fail(s *strike) exchange.Reply {
	status := cmp.Or(s.Status, http.StatusServiceUnavailable)
	reply := s.work()
	reply.Refuse(status, cmp.Or(s.Message, strings.ToLower(http.StatusText(status)), "overloaded"))
	reply.Code, reply.RetryAfter = s.Code, s.RetryAfter.D()
	return s.fired(reply, 0)
}

// opaque refuses the call without saying what would help.
func opaque(s *strike) exchange.Reply {
	reply := s.work()
	reply.Refuse(http.StatusBadRequest, cmp.Or(s.Message, "invalid input"))
	return s.fired(reply, 0)
}
