package replay

import (
	"cmp"
	"time"

	"github.com/badday/badday/internal/limits"
)

// offset gives how long after the first session another starts.
func (o *Options) offset(first, s entry) time.Duration {
	if o.Concurrency > 0 {
		return 0
	}
	return time.Duration(min(float64(s.from-first.from)/cmp.Or(o.Speed, 1), 1<<62))
}

// schedule plays each session at its recorded time, skipping ahead whenever
// none is running, and returns once all have ended.
func (o *Options) schedule(stop <-chan struct{}, day []entry, play func(index int, due time.Time)) {
	origin, running, ended := time.Now(), 0, make(chan struct{})
	defer func() {
		for range running {
			<-ended
		}
	}()
	for next := 0; next < len(day); {
		offset := o.offset(day[0], day[next])
		if running == 0 || o.Concurrency > 0 {
			origin = time.Now().Add(-offset)
		}
		var comesDue <-chan time.Time
		if running < cmp.Or(o.Concurrency, limits.Concurrency) {
			comesDue = time.After(time.Until(origin.Add(offset)))
		}
		select {
		case <-stop:
			return
		case <-ended:
			running--
		case <-comesDue:
			go func(index int, due time.Time) {
				play(index, due)
				ended <- struct{}{}
			}(next, origin.Add(offset))
			next, running = next+1, running+1
		}
	}
}

// length gives how long the replay takes if each session takes as long as it did.
func (o *Options) length(day []entry) (busy time.Duration) {
	var until time.Duration
	for _, s := range day {
		if start := o.offset(day[0], s); o.Concurrency > 0 {
			busy += s.took() / time.Duration(o.Concurrency)
		} else if end := start + s.took(); end > until {
			busy, until = busy+end-max(start, until), end
		}
	}
	return busy
}
