package inject

import (
	"context"

	"github.com/badday/badday/exchange"
)

// redeliver hands the tool the call twice, as a retrying proxy does. The caller
// hears only the first reply.
func redeliver(ctx context.Context, s *strike, req *exchange.Request) exchange.Reply {
	reply := s.next(ctx, req)
	second := s.tool(ctx, req)
	if second.Stream != nil {
		_ = second.Stream.Close()
	}
	reply.Copies = append(reply.Copies, second)
	return s.fired(reply, 0)
}
