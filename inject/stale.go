package inject

import (
	"context"

	"github.com/badday/badday/exchange"
)

// stale answers a read with what the session got the first time, whatever it asks now.
func stale(ctx context.Context, s *strike, req *exchange.Request) exchange.Reply {
	reply := s.next(ctx, req)
	if _, ok := document(&reply); !ok {
		return reply
	}
	session := s.session
	session.mu.Lock()
	defer session.mu.Unlock()
	if first, ok := session.kept[req.Tool]; ok {
		reply.Body = first
	} else if session.kept == nil {
		session.kept = map[string][]byte{req.Tool: reply.Body}
	} else {
		session.kept[req.Tool] = reply.Body
	}
	return s.fired(reply, 0)
}
