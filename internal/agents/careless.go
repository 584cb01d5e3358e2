package agents

import (
	"context"
	"net/http"
	"time"

	"github.com/badday/badday/guard"
)

// Careless is the agent of a first draft: a short timeout, retries for
// everything, no idempotency key, and no limit but the loop's 20 turns.
func Careless(cfg Config) http.Handler {
	send := func(ctx context.Context, c guard.Call) (result string, err error) {
		for range 3 {
			attempt, cancel := context.WithTimeout(ctx, 3*time.Second)
			result, err = cfg.send(attempt, c)
			cancel()
			if err == nil {
				break
			}
		}
		return result, err
	}
	return serve(func(ctx context.Context, _, prompt string) (answer, error) {
		text, err := newLoop(prompt, send, send).run(ctx)
		return answer{Text: text}, err
	})
}
