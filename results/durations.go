package results

import (
	"maps"
	"math"
	"slices"
	"time"
)

// Durations is an exact distribution of times, each rounded up to the
// millisecond. Its size follows the range of the times, not their number.
// The zero value is empty.
type Durations struct {
	counts map[int64]int
	n      int
}

// Add counts one time.
func (d *Durations) Add(t time.Duration) {
	if d.counts == nil {
		d.counts = map[int64]int{}
	}
	d.counts[int64((t+time.Millisecond-1)/time.Millisecond)]++
	d.n++
}

// Len is the number of times added.
func (d *Durations) Len() int { return d.n }

// All yields each distinct time and its count, smallest first.
func (d *Durations) All(yield func(time.Duration, int) bool) {
	for _, ms := range slices.Sorted(maps.Keys(d.counts)) {
		if !yield(time.Duration(ms)*time.Millisecond, d.counts[ms]) {
			return
		}
	}
}

// Percentile gives the nearest rank: for 95, the 38th smallest of 40.
func (d *Durations) Percentile(p float64) time.Duration {
	// In integers, since in floats 0.55 × 100 rounds up to 56.
	const scale = 100 * 1000
	rank := (int(math.Round(p*1000))*d.n + scale - 1) / scale
	for t, count := range d.All {
		if rank -= count; rank <= 0 {
			return t
		}
	}
	return 0
}
