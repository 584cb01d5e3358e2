package inject

import (
	"context"

	"github.com/badday/badday/exchange"
)

// quirk has the mock model misjudge in the way that the rule's kind names.
func quirk(ctx context.Context, s *strike, req *exchange.Request) exchange.Reply {
	if req.Quirk != "" { // one at a time
		return s.next(ctx, req)
	}
	asked := *req
	asked.Quirk = s.Kind
	return s.staged(s.next(ctx, &asked))
}

// lag has a search miss the latest writes, as an index that is behind does.
func lag(ctx context.Context, s *strike, req *exchange.Request) exchange.Reply {
	asked := *req
	asked.Behind += s.For.at(s.draw)
	return s.staged(s.next(ctx, &asked))
}

// staged records a fault that was left to the tool, if the tool had a chance to show it.
func (s *strike) staged(reply exchange.Reply) exchange.Reply {
	if !reply.Quirked {
		return reply
	}
	return s.fired(reply, 0)
}
