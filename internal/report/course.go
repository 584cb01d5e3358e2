package report

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/badday/badday/results"
)

// A course is a run over time, in slots of equal width. Slots are counted from
// the epoch and merge in pairs when there are too many, so the result is the
// same in whatever order sessions come. Times are in Unix milliseconds.
type course struct {
	from, to int64
	width    int64
	slots    map[int64]*slot
}

const mostSlots = 80

type slot struct {
	busy     int64  // the time that sessions spent in it
	sessions spread // of those that ended in it
	calls    spread // of those to tools that began in it
	faults   map[string]int
}

func newCourse() course {
	// Three doublings make this width a second.
	return course{from: math.MaxInt64, width: 125, slots: map[int64]*slot{}}
}

func (c *course) add(s *results.Session) {
	start, end := s.Span()
	from, to := start.UnixMilli(), end.UnixMilli()
	if from < 0 || to < from { // it has no time
		return
	}
	c.at(from)
	c.at(to).sessions.add(s.Score.Time, 2)
	for i := from / c.width; i <= to/c.width; i++ {
		c.slot(i).busy += c.overlap(i, from, to)
	}
	for i := range s.Turns {
		c.at(max(from, s.Turns[i].Start.UnixMilli())).strike(s.Turns[i].Faults)
	}
	for i := range s.Calls {
		call := &s.Calls[i]
		slot := c.at(max(from, call.Start.UnixMilli()))
		slot.strike(call.Faults)
		if call.ToTool() {
			slot.calls.add(call.Took, 2)
		}
	}
}

// at gives the slot of a moment, first making the slots wide enough to reach it.
func (c *course) at(ms int64) *slot {
	c.from, c.to = min(c.from, ms), max(c.to, ms)
	for c.to/c.width-c.from/c.width >= mostSlots {
		*c = c.widened()
	}
	return c.slot(ms / c.width)
}

// widened gives a copy with slots twice as wide.
func (c *course) widened() course {
	wide := course{from: c.from, to: c.to, width: 2 * c.width, slots: map[int64]*slot{}}
	for i, half := range c.slots {
		whole := wide.slot(i / 2)
		whole.busy += half.busy
		sum(whole.sessions, half.sessions)
		sum(whole.calls, half.calls)
		sum(whole.faults, half.faults)
	}
	return wide
}

// smoothed gives a copy whose slots hold enough calls for percentiles to be more than noise.
func (c *course) smoothed() course {
	const fewestSlots, callsPerSlot = 24, 10
	calls := 0
	for _, s := range c.slots {
		calls += total(s.calls)
	}
	smooth := *c
	for smooth.slots = maps.Clone(c.slots); (c.to-c.from)/smooth.width >= int64(max(fewestSlots, calls/callsPerSlot)); {
		smooth = smooth.widened()
	}
	return smooth
}

func (c *course) slot(i int64) *slot {
	s := c.slots[i]
	if s == nil {
		s = &slot{sessions: spread{}, calls: spread{}, faults: map[string]int{}}
		c.slots[i] = s
	}
	return s
}

// overlap is how much of a span lies in slot i.
func (c *course) overlap(i, from, to int64) int64 {
	return min(to, (i+1)*c.width) - max(from, i*c.width)
}

func (s *slot) strike(faults []results.Fault) {
	for _, f := range faults {
		s.faults[f.Kind]++
	}
}

func sum[K comparable](into, from map[K]int) {
	for k, n := range from {
		into[k] += n
	}
}

func total[K comparable](counts map[K]int) (all int) {
	for _, n := range counts {
		all += n
	}
	return all
}

// A spread counts times in milliseconds, each rounded up to a few significant
// digits. That keeps it small at any range; verdicts never use it.
type spread map[int64]int

func (s spread) add(d time.Duration, digits int) {
	ms, unit := int64((max(d, 1)-1)/time.Millisecond)+1, int64(1)
	for ms/unit >= int64(math.Pow10(digits)) {
		unit *= 10
	}
	s[(ms+unit-1)/unit*unit]++
}

// percentile gives the nearest rank in seconds, or NaN if nothing was counted.
func (s spread) percentile(p int) float64 {
	rank := (p*total(s) + 99) / 100
	for _, ms := range slices.Sorted(maps.Keys(s)) {
		if rank -= s[ms]; rank <= 0 {
			return float64(ms) / 1000
		}
	}
	return math.NaN()
}
