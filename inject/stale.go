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
	first, again := session.kept[req.Tool]
	switch {
	case again && !s.spared:
		reply.Body = first
		return s.fired(reply, 0)
	case session.kept == nil:
		session.kept = map[string][]byte{req.Tool: reply.Body}
	case !again:
		session.kept[req.Tool] = reply.Body
	}
	return reply
}
