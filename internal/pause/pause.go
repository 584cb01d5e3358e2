// Package pause waits no longer than a context lasts.
package pause

import (
	"context"
	"time"
)

// For waits, and reports whether ctx outlasted the wait.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
