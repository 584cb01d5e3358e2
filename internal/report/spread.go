package report

import (
	"slices"
	"time"
)

// A Spread counts times, each rounded up to the millisecond and to two digits.
// That keeps it small at any range, and quick; verdicts never use it. The zero
// value is empty.
//
// Bins 0 to 9 are for so many milliseconds, and each 90 after those are for 10
// to 99 of a unit that grows tenfold.
type Spread struct {
	first  int // the bin of counts[0]
	counts []int
}

// Add counts one time.
func (s *Spread) Add(t time.Duration) {
	digits, skipped := int((max(t, 1)-1)/time.Millisecond)+1, 0
	for digits >= 100 {
		digits, skipped = (digits+9)/10, skipped+90
	}
	s.count(skipped+digits, 1)
}

func (s *Spread) count(bin, n int) {
	switch end := s.first + len(s.counts); {
	case s.counts == nil:
		s.first, s.counts = bin, []int{0}
	case bin < s.first:
		s.first, s.counts = bin, slices.Concat(make([]int, s.first-bin), s.counts)
	case bin >= end:
		s.counts = append(s.counts, make([]int, bin+1-end)...)
	}
	s.counts[bin-s.first] += n
}

func (s *Spread) merge(other Spread) {
	for i, n := range other.counts {
		s.count(other.first+i, n)
	}
}

// Len is the number of times added.
func (s Spread) Len() (all int) {
	for _, n := range s.counts {
		all += n
	}
	return all
}

// Percentile gives the nearest rank, or 0 if nothing was counted.
func (s Spread) Percentile(p int) time.Duration {
	rank, bin, unit := (p*s.Len()+99)/100, s.first, time.Millisecond
	for _, n := range s.counts {
		if rank -= n; rank <= 0 {
			break
		}
		bin++
	}
	for ; bin >= 100; bin -= 90 {
		unit *= 10
	}
	return time.Duration(bin) * unit
}
