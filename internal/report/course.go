package report

import (
	"math"

	"github.com/badday/badday/results"
)

// A course is a run over time, in slots of equal width. Slots are counted from
// the epoch and merge in pairs when there are too many, so the result is the
// same in whatever order sessions come. Times are in Unix milliseconds.
type course struct {
	from, to int64
	width    int64
	ring     [mostSlots]slot
}

const mostSlots = 80

type slot struct {
	busy     int64  // the time that sessions spent in it
	sessions Spread // of those that ended in it
	calls    Spread // of those to tools that began in it
	faults   map[string]int
}

func newCourse() course {
	// Three doublings make this width a second.
	return course{from: math.MaxInt64, width: 125}
}

func (c *course) add(s *results.Session) {
	start, end := s.Span()
	from, to := start.UnixMilli(), end.UnixMilli()
	if from < 0 || to < from { // it has no time
		return
	}
	c.at(from)
	c.at(to).sessions.Add(s.Score.Time)
	for i := from / c.width; i*c.width <= to; i++ {
		c.slot(i).busy += c.overlap(i, from, to)
	}
	for i := range s.Turns {
		for _, f := range s.Turns[i].Faults {
			c.at(max(from, s.Turns[i].Start.UnixMilli())).strike(f.Kind, 1)
		}
	}
	for i := range s.Calls {
		call := &s.Calls[i]
		slot := c.at(max(from, call.Start.UnixMilli()))
		for _, f := range call.Faults {
			slot.strike(f.Kind, 1)
		}
		if call.ToTool() {
			slot.calls.Add(call.Took)
		}
	}
}

func (c *course) slot(i int64) *slot { return &c.ring[i%mostSlots] }

// at gives the slot of a moment, first making the slots wide enough to reach it.
func (c *course) at(ms int64) *slot {
	if ms < c.from || ms > c.to {
		from, to := min(c.from, ms), max(c.to, ms)
		for to/c.width-from/c.width >= mostSlots {
			*c = c.widened()
		}
		c.from, c.to = from, to
	}
	return c.slot(ms / c.width)
}

// widened gives a copy with slots twice as wide.
func (c *course) widened() course {
	wide := course{from: c.from, to: c.to, width: 2 * c.width}
	for i := c.from / c.width; i <= c.to/c.width; i++ {
		half, whole := c.slot(i), wide.slot(i/2)
		whole.busy += half.busy
		whole.sessions.merge(half.sessions)
		whole.calls.merge(half.calls)
		for kind, n := range half.faults {
			whole.strike(kind, n)
		}
	}
	return wide
}

// smoothed gives a copy whose slots hold enough calls for percentiles to be more than noise.
func (c course) smoothed() course {
	const fewestSlots, callsPerSlot = 24, 10
	calls := 0
	for _, s := range c.ring {
		calls += s.calls.Len()
	}
	for (c.to-c.from)/c.width >= int64(max(fewestSlots, calls/callsPerSlot)) {
		c = c.widened()
	}
	return c
}

// overlap is how much of a span lies in slot i.
func (c *course) overlap(i, from, to int64) int64 {
	return min(to, (i+1)*c.width) - max(from, i*c.width)
}

func (s *slot) strike(kind string, n int) {
	if s.faults == nil {
		s.faults = map[string]int{}
	}
	s.faults[kind] += n
}
