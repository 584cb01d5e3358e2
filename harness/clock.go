package harness

import (
	"sync"
	"time"
)

// beat is how often the harness seals sessions, writes the log and looks at itself.
const beat = 100 * time.Millisecond

// A clock gives the times in the log, and knows how long the harness has stood
// still: starved of CPU, paused, or held up by its disk.
type clock struct {
	start time.Time

	mu       sync.Mutex
	lastBeat time.Time
	stalled  time.Duration
	late     time.Duration // the part of that which ended with the last beat
}

func newClock() *clock {
	now := time.Now()
	return &clock{start: now, lastBeat: now}
}

// stamp gives t as the log holds it. It counts from the start, so that setting
// the system's clock changes no verdict.
func (c *clock) stamp(t time.Time) time.Time { return c.start.UTC().Add(t.Sub(c.start)) }

func (c *clock) now() time.Time { return c.stamp(time.Now()) }

// stalls gives the total of the harness's stalls so far, and the one that has only just ended.
func (c *clock) stalls() (total, latest time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	overdue := c.overdue()
	return c.stalled + overdue, max(c.late, overdue)
}

func (c *clock) tick() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.late = c.overdue()
	c.stalled, c.lastBeat = c.stalled+c.late, time.Now()
}

func (c *clock) overdue() time.Duration {
	const jitter = 20 * time.Millisecond
	return max(time.Since(c.lastBeat)-beat-jitter, 0)
}
