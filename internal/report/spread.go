package report

import "time"

// A Spread counts times, each rounded up to the millisecond and to two digits.
// That keeps it small at any range, and quick; verdicts never use it.
//
// Its first hundred entries are for 0 to 99 ms, and each 90 after those are for
// a range ten times as long.
type Spread []int

// Add counts one time.
func (s *Spread) Add(t time.Duration) {
	digits, skipped := int((max(t, 1)-1)/time.Millisecond)+1, 0
	for digits >= 100 {
		digits, skipped = (digits+9)/10, skipped+90
	}
	s.count(skipped+digits, 1)
}

func (s *Spread) count(i, n int) {
	if i >= len(*s) {
		*s = append(*s, make(Spread, i+1-len(*s))...)
	}
	(*s)[i] += n
}

func (s *Spread) merge(other Spread) {
	for i, n := range other {
		s.count(i, n)
	}
}

// Len is the number of times added.
func (s Spread) Len() (all int) {
	for _, n := range s {
		all += n
	}
	return all
}

// Percentile gives the nearest rank, or 0 if nothing was counted.
func (s Spread) Percentile(p int) time.Duration {
	rank, unit, skipped := (p*s.Len()+99)/100, time.Millisecond, 0
	for i, n := range s {
		if i-skipped == 100 {
			unit, skipped = 10*unit, skipped+90
		}
		if rank -= n; rank <= 0 {
			return time.Duration(i-skipped) * unit
		}
	}
	return 0
}
