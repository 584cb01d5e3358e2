package inject

import "github.com/badday/badday/exchange"

// quirk has the mock model misjudge in the way that the rule's kind names.
func quirk(s *strike) exchange.Reply {
	if s.req.Quirk != "" { // one at a time
		return s.next()
	}
	s.req = new(*s.req)
	s.req.Quirk = s.Kind
	return s.staged()
}

// lag has a search miss the latest writes, as an index that is behind does.
func lag(s *strike) exchange.Reply {
	s.req = new(*s.req)
	s.req.Behind += s.time(s.For)
	return s.staged()
}

// staged leaves the fault to the tool, and records it if the tool had a chance to show it.
func (s *strike) staged() exchange.Reply {
	reply := s.next()
	if !reply.Quirked {
		return reply
	}
	return s.fired(reply, 0)
}
