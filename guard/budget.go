package guard

import (
	"cmp"
	"context"
	"sync"
)

// A Budget caps the calls of one session. Around the model, it caps the turns.
// Leave the escalation tool outside it, so that a spent budget can still call a human.
type Budget struct {
	Max     int // 8 if zero
	Reserve int // of those, how many only a write may use, so that reads cannot starve the job
}

// Guard blocks each call past the budget.
func (b Budget) Guard(next Tool) Tool {
	limit := cmp.Or(b.Max, 8)
	var mu sync.Mutex
	used := 0
	spend := func(write bool) error {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case used >= limit:
			return blocked("all %d calls are spent. Answer with what you have, and say that it %s", limit, NeedsHuman)
		case !write && used >= limit-b.Reserve:
			return blocked("the calls that are left are kept for writes. Go on with what you have")
		}
		used++
		return nil
	}
	return func(ctx context.Context, c Call) (string, error) {
		if err := spend(c.Write); err != nil {
			return "", err
		}
		return next(ctx, c)
	}
}
