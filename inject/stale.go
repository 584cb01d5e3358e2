package inject

import (
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
)

// stale answers a read with what the session got the first time, whatever it asks now.
func stale(s *strike, reply *exchange.Reply, _ gjson.Result) bool {
	first, again := s.session.memory.LoadOrStore(s.Kind+" "+s.req.Tool, reply.Body)
	if !again || !s.strikes(s.at) {
		return false
	}
	reply.Body = first.([]byte)
	return true
}
