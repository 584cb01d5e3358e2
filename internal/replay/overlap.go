package replay

import (
	"math"
	"slices"
	"time"

	"github.com/badday/badday/results"
)

// An overlap finds how many sessions ran at once. Its times are in Unix nanoseconds.
type overlap struct{ starts, ends []int64 }

// add takes in a session, and gives its start.
func (o *overlap) add(s *results.Session) time.Time {
	span := func(from, to time.Time) {
		o.starts, o.ends = append(o.starts, from.UnixNano()), append(o.ends, to.UnixNano())
	}
	from, to := s.Span()
	if len(s.Turns) < 2 {
		span(from, to)
		return from
	}
	for _, t := range s.Turns { // between turns a session is no load
		span(t.Start, t.End())
	}
	return from
}

// peak gives the most that ever ran at once.
func (o *overlap) peak() int {
	slices.Sort(o.starts)
	slices.Sort(o.ends)
	return o.most(math.MinInt64, math.MaxInt64)
}

// most gives the peak between two times. It needs the order that peak makes.
func (o *overlap) most(from, to int64) int {
	begun, _ := slices.BinarySearch(o.starts, from)
	ended, _ := slices.BinarySearch(o.ends, from+1)
	ended = min(ended, begun)
	most := begun - ended
	for ; begun < len(o.starts) && o.starts[begun] < to; begun++ {
		for ended < begun && o.ends[ended] <= o.starts[begun] {
			ended++
		}
		most = max(most, begun+1-ended)
	}
	return most
}
