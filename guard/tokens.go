package guard

import (
	"cmp"
	"context"
	"strings"
	"sync"
)

// bytesPerToken is the usual rule of thumb. Leave a margin for text that is denser.
const bytesPerToken = 4

// Tokens is a budget for the model, whose whole request is the call's Args.
// It estimates a token as four bytes. A limit of zero is no limit.
type Tokens struct {
	Context int // in one request
	Total   int // in the session's requests and replies together
}

// Guard blocks a request that would break either limit.
func (t Tokens) Guard(next Tool) Tool {
	var mu sync.Mutex
	used := 0
	return func(ctx context.Context, c Call) (string, error) {
		size := len(encode(c.Args)) / bytesPerToken
		if t.Context > 0 && size > t.Context {
			return "", blocked("a request of %d tokens is over the context budget of %d", size, t.Context)
		}
		mu.Lock()
		if t.Total > 0 && used+size > t.Total {
			mu.Unlock()
			return "", blocked("the budget of %d tokens is spent", t.Total)
		}
		used += size
		mu.Unlock()

		reply, err := next(ctx, c)
		mu.Lock()
		defer mu.Unlock()
		used += len(reply) / bytesPerToken
		return reply, err
	}
}

// Clip keeps one fat result from filling the model's context.
type Clip struct {
	Tokens int // in one result; 500 if zero
}

// Guard shortens each result.
func (c Clip) Guard(next Tool) Tool {
	return func(ctx context.Context, call Call) (string, error) {
		result, err := next(ctx, call)
		return c.Text(result), err
	}
}

// Text takes the middle out of a long text, since ids and flags tend to sit at the ends.
func (c Clip) Text(text string) string {
	const gap = " [clipped] "
	limit := cmp.Or(c.Tokens, 500) * bytesPerToken
	if len(text) <= limit {
		return text
	}
	keep := max(limit-len(gap), 0) / 2
	return strings.ToValidUTF8(text[:keep]+gap+text[len(text)-keep:], "")
}
