package guard

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"sync"
)

// Keys gives each write an idempotency key made from the session and the write's
// intent. Nothing else goes into the key, so it survives rewording and a restart.
type Keys struct {
	// Session must be the same whenever one request is handled again, and differ
	// between users. If empty it is random, and keys do not survive a restart.
	Session string
}

// Guard sets Call.Key on writes. A repeat goes out with the first attempt's
// arguments, since strict servers refuse a known key with other ones; once the
// write has succeeded, a repeat gets that result and is not sent.
func (k Keys) Guard(next Tool) Tool {
	if k.Session == "" {
		k.Session = rand.Text()
	}
	var attempts, results sync.Map // by key
	return func(ctx context.Context, c Call) (string, error) {
		if !c.Write {
			return next(ctx, c)
		}
		sum := sha256.Sum256([]byte(k.Session + "\x00" + c.intent()))
		c.Key = hex.EncodeToString(sum[:16])
		if result, ok := results.Load(c.Key); ok {
			return result.(string), nil
		}
		first, _ := attempts.LoadOrStore(c.Key, maps.Clone(c.Args))
		c.Args = first.(map[string]any)

		result, err := next(ctx, c)
		switch {
		case err == nil:
			results.Store(c.Key, result)
		case permanent(err):
			attempts.Delete(c.Key) // so that the model can mend its arguments
		}
		return result, err
	}
}
