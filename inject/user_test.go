package inject

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/internal/pause"
	"github.com/badday/badday/results"
)

// The agent takes 5 s over each message, and the user waits for a minute.
func TestTheUsersFaultsCountOnlyIfTheyCameToPass(t *testing.T) {
	after := func(kind string, seconds time.Duration) Rule {
		return Rule{Kind: kind, For: Exactly(seconds * time.Second)}
	}
	for _, c := range []struct {
		rules  []Rule
		ending results.Ending
		sent   int32
		fired  string
	}{
		{[]Rule{after("hangup", 2)}, results.HungUp, 1, "[{1 hangup 2s}]"},
		{[]Rule{after("hangup", 9)}, results.Answered, 1, "[]"},
		{[]Rule{after("resend", 1), after("resend", 2)}, results.Answered, 3, "[{1 resend 1s} {2 resend 2s}]"},
		{[]Rule{after("resend", 90)}, results.Answered, 1, "[]"},
		{[]Rule{after("resend", 3), after("hangup", 2)}, results.HungUp, 1, "[{2 hangup 2s}]"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var sent atomic.Int32
			due := time.Now()
			turn := New(c.rules, 1, tools).Session(1, nil).User(1, due).Take(ctx, func(ctx context.Context) results.Turn {
				if sent.Add(1); !pause.For(ctx, 5*time.Second) {
					return results.Turn{Ending: results.TimedOut}
				}
				return results.Turn{Ending: results.Answered, Took: time.Since(due)}
			})
			require.Equal(t, []any{c.ending, c.sent, c.fired}, []any{turn.Ending, sent.Load(), fmt.Sprint(turn.Faults)})
		})
	}
}
