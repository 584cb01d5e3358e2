package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrUnconfirmed marks a write that may have happened, though nothing says so.
var ErrUnconfirmed = errors.New("unconfirmed")

// Retry tries a failed read again, and never a write. Its waits hold for the
// model's own repeats too, so the two layers cannot add up to a storm.
//
// Any error counts as passing unless it is [ErrBlocked] or a [StatusError] that
// waiting cannot mend.
type Retry struct {
	Attempts int           // for a read; 3 if zero
	Backoff  time.Duration // the wait after a first failure, doubled after each further one; 500ms if zero
	Timeout  time.Duration // for one attempt; 8s if zero
}

// Guard adds the retries. It blocks a call that was refused for good, and the
// repeat of an unconfirmed write that has no key.
func (r Retry) Guard(next Tool) Tool {
	s := &retrier{
		Retry:  Retry{cmp.Or(r.Attempts, 3), cmp.Or(r.Backoff, 500*time.Millisecond), cmp.Or(r.Timeout, 8*time.Second)},
		next:   next,
		pauses: map[string]pause{},
	}
	return s.call
}

type retrier struct {
	Retry
	next Tool

	refused sync.Map // tool and arguments of the calls that were refused for good
	unsafe  sync.Map // intents of the keyless writes that are in flight or unconfirmed

	mu     sync.Mutex
	pauses map[string]pause // by tool
}

type pause struct {
	until    time.Time
	failures int // in a row
}

func (r *retrier) call(ctx context.Context, c Call) (string, error) {
	if c.Write {
		return r.write(ctx, c)
	}
	for attempt := 1; ; attempt++ {
		result, err := r.attempt(ctx, c)
		if err == nil || permanent(err) || errors.Is(err, ErrBlocked) || ctx.Err() != nil {
			return result, err
		}
		if attempt >= r.Attempts {
			return "", fmt.Errorf("%s failed %d times. Do not repeat it; go on without it. The last error: %w", c.Tool, attempt, err)
		}
	}
}

func (r *retrier) write(ctx context.Context, c Call) (string, error) {
	if c.Key == "" {
		if _, again := r.unsafe.LoadOrStore(c.intent(), true); again {
			return "", blocked("an earlier %s may have gone through. Do not repeat it; it %s", c.Tool, NeedsHuman)
		}
	}
	result, err := r.attempt(ctx, c)
	if err != nil && !errors.Is(err, ErrBlocked) && !declined(err) {
		return "", fmt.Errorf("%w: %s failed, but may have gone through: %w", ErrUnconfirmed, c.Tool, err)
	}
	r.unsafe.Delete(c.intent())
	return result, err
}

func (r *retrier) attempt(ctx context.Context, c Call) (string, error) {
	request := c.Tool + encode(c.Args)
	if _, ok := r.refused.Load(request); ok {
		return "", blocked("%s has refused this very call for good. Do not repeat it", c.Tool)
	}
	if err := r.wait(ctx, c.Tool); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	result, err := r.next(ctx, c)
	if permanent(err) {
		r.refused.Store(request, true)
	}
	if !errors.Is(err, ErrBlocked) {
		r.note(c.Tool, err)
	}
	return result, err
}

// wait sits out the tool's pause, which a parallel call may extend meanwhile.
func (r *retrier) wait(ctx context.Context, tool string) error {
	for ctx.Err() == nil {
		r.mu.Lock()
		until := r.pauses[tool].until
		r.mu.Unlock()
		left := time.Until(until)
		if left <= 0 {
			return nil
		}
		if deadline, ok := ctx.Deadline(); ok && !until.Before(deadline) {
			return blocked("%s cannot be tried again in the time that is left. Do not repeat it", tool)
		}
		select {
		case <-time.After(left):
		case <-ctx.Done():
		}
	}
	return fmt.Errorf("%w: %w", ErrBlocked, context.Cause(ctx))
}

func (r *retrier) note(tool string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.pauses[tool]
	if err == nil {
		r.pauses[tool] = pause{until: p.until}
		return
	}
	wait := r.Backoff << min(p.failures, 6)
	if status, ok := errors.AsType[*StatusError](err); ok {
		wait = max(wait, status.RetryAfter)
	}
	// The clock's low digits are jitter enough to part sessions that failed together.
	now := time.Now()
	wait += wait / 4000 * time.Duration(now.UnixMicro()%1000)
	if until := now.Add(wait); until.After(p.until) {
		p.until = until
	}
	p.failures++
	r.pauses[tool] = p
}
