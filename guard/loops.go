package guard

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// ErrNoReason marks a repeat that was not sent for want of a reason. Unlike
// [ErrBlocked], it invites the model to ask again.
var ErrNoReason = errors.New(`this was already asked. Try again with a "reason" argument that says what you expect to change`)

// Loops stops a model that keeps asking for one thing. Calls are near-identical
// when their tool and [Call.Identity] agree, whatever came between them.
type Loops struct {
	Max        int  // near-identical calls that may be sent; 2 if zero
	NeedReason bool // a repeat must say why in a "reason" argument, which the tool's schema should offer
}

// Guard blocks the call after Max. When a repeat brings the same result as
// before, it tells the model so at once, which saves a turn.
func (l Loops) Guard(next Tool) Tool {
	limit := cmp.Or(l.Max, 2)
	var (
		mu      sync.Mutex
		sent    = map[string]int{}
		results sync.Map
	)
	admit := func(c Call, intent string) error {
		mu.Lock()
		defer mu.Unlock()
		reason, _ := c.Args["reason"].(string)
		switch n := sent[intent]; {
		case n >= limit:
			return blocked("%s was already asked this %d times. Do not repeat it; go on with what you have", c.Tool, n)
		case n > 0 && l.NeedReason && reason == "":
			return ErrNoReason
		}
		sent[intent]++
		return nil
	}
	return func(ctx context.Context, c Call) (string, error) {
		intent := c.intent()
		if err := admit(c, intent); err != nil {
			return "", err
		}
		result, err := next(ctx, c)
		if err != nil {
			return result, err
		}
		if before, _ := results.Swap(intent, result); before == result {
			result += "\nThis is the same result as before. Do not repeat the call; go on with what you have."
		}
		return result, nil
	}
}
