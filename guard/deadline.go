package guard

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// ErrOutOfTime is the cause of a [Deadline]'s contexts ending.
var ErrOutOfTime = errors.New("the time budget is spent")

// A Deadline is a session's time budget, with a part kept back to call a human.
type Deadline struct {
	Total   time.Duration // 45s if zero
	Reserve time.Duration // a fifth of Total if zero
}

// Start begins the budget. Work runs under the first context, which ends when
// only the reserve is left or ctx ends. The escalation runs under the second,
// which outlives a user who left and ends with a tenth of the reserve in hand
// for the answer. Call stop when the session is over.
func (d Deadline) Start(ctx context.Context) (work, wrapUp context.Context, stop func()) {
	total := cmp.Or(d.Total, 45*time.Second)
	reserve := cmp.Or(d.Reserve, total/5)
	work, stopWork := context.WithTimeoutCause(ctx, total-reserve, ErrOutOfTime)
	wrapUp, stopWrapUp := context.WithTimeoutCause(context.WithoutCancel(ctx), total-reserve/10, ErrOutOfTime)
	return work, wrapUp, func() { stopWork(); stopWrapUp() }
}
