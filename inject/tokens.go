package inject

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/badday/badday/exchange"
)

// contextLimit refuses a prompt that is too long for the model.
func contextLimit(s *strike) exchange.Reply {
	if s.req.Usage.Input <= s.Tokens {
		return s.enforced()
	}
	reply := exchange.Reply{Code: "context_length_exceeded"}
	reply.Refuse(http.StatusBadRequest, fmt.Sprintf("prompt is too long: %d tokens > %d maximum", s.req.Usage.Input, s.Tokens))
	return s.fired(reply, 0)
}

// tokenLimit gives all sessions together so many prompt tokens a minute.
func tokenLimit(s *strike) exchange.Reply {
	asked, limit := float64(s.req.Usage.Input), float64(s.Tokens)
	reply := exchange.Reply{Code: "rate_limit_exceeded"}
	if asked > limit { // waiting would never help
		reply.Refuse(http.StatusRequestEntityTooLarge, fmt.Sprintf("request too large for the limit on tokens per minute: limit %d, requested %.0f", s.Tokens, asked))
		return s.fired(reply, 0)
	}
	used, ok := shared[bucket](s).take(asked, limit)
	if ok {
		return s.enforced()
	}
	reply.RetryAfter = nextSecond(time.Duration((used + asked - limit) / limit * float64(time.Minute)))
	reply.Refuse(http.StatusTooManyRequests,
		fmt.Sprintf("rate limit reached on tokens per minute: limit %d, used %.0f, requested %.0f; try again in %v", s.Tokens, used, asked, reply.RetryAfter))
	return s.fired(reply, 0)
}

// enforced passes on a call that keeps within the rule's limit. The rule has
// then done its job, though the call met no fault.
func (s *strike) enforced() exchange.Reply {
	reply := s.next()
	reply.Within = append(reply.Within, s.number)
	return reply
}

// A bucket holds the tokens that were used and have not drained yet.
type bucket struct {
	sync.Mutex
	used float64
	at   time.Time
}

func (b *bucket) take(asked, limit float64) (used float64, ok bool) {
	b.Lock()
	defer b.Unlock()
	now := time.Now()
	b.used, b.at = max(0, b.used-limit*now.Sub(b.at).Minutes()), now
	if b.used+asked > limit {
		return b.used, false
	}
	b.used += asked
	return b.used, true
}
