package inject

import "github.com/badday/badday/exchange"

// redeliver hands the tool the call twice, as a retrying proxy does. The caller
// hears only the first reply.
func redeliver(s *strike) exchange.Reply {
	reply := s.next()
	second := s.tool(s.ctx, s.req)
	if second.Stream != nil {
		_ = second.Stream.Close()
	}
	reply.Copies = append(reply.Copies, second)
	return s.fired(reply, 0)
}
