package inject

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/badday/badday/exchange"
)

// contextLimit refuses a prompt that is too long for the model.
func contextLimit(ctx context.Context, s *strike, req *exchange.Request) exchange.Reply {
	if req.Usage.Input <= s.Tokens {
		return s.enforced(ctx, req)
	}
	reply := exchange.Reply{Code: "context_length_exceeded"}
	reply.Refuse(http.StatusBadRequest, fmt.Sprintf("prompt is too long: %d tokens > %d maximum", req.Usage.Input, s.Tokens))
	return s.fired(reply, 0)
}

// A bucket holds the tokens that were used and have not drained yet.
type bucket struct {
	sync.Mutex
	used float64
	at   time.Time
}

// tokenLimit gives all sessions together so many prompt tokens a minute.
func tokenLimit(ctx context.Context, s *strike, req *exchange.Request) exchange.Reply {
	asked, limit := float64(req.Usage.Input), float64(s.Tokens)
	reply := exchange.Reply{Code: "rate_limit_exceeded"}
	if asked > limit { // waiting would never help
		reply.Refuse(http.StatusRequestEntityTooLarge, fmt.Sprintf("request too large for the limit on tokens per minute: limit %d, requested %.0f", s.Tokens, asked))
		return s.fired(reply, 0)
	}
	b := shared[bucket](s, req.Tool)
	b.Lock()
	now := time.Now()
	b.used, b.at = max(0, b.used-limit*now.Sub(b.at).Minutes()), now
	used := b.used
	if used+asked <= limit {
		b.used += asked
		b.Unlock()
		return s.enforced(ctx, req)
	}
	b.Unlock()
	reply.RetryAfter = time.Duration((used+asked-limit)/limit*float64(time.Minute)).Truncate(time.Second) + time.Second
	reply.Refuse(http.StatusTooManyRequests, fmt.Sprintf("rate limit reached on tokens per minute: limit %d, used %.0f, requested %.0f; try again in %v", s.Tokens, used, asked, reply.RetryAfter))
	return s.fired(reply, 0)
}
