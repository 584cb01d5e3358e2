package assert

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Sessions come in any order, so where the first window begins is known only
// at the end. They are counted in slots, this many to a window.
const slots = 20

// windows judges the time limits in each stretch of a run, and the drift across it.
type windows struct {
	length      setting.Duration
	drift       setting.Share
	limits      int
	counts      map[int64][]counts           // by slot, for each limit
	edges       map[int64]*results.Durations // of the slots in the first and the last window
	first, last int64
	lag         time.Duration // the most in one turn
}

func newWindows(length setting.Duration, drift setting.Share, limits int) *windows {
	return &windows{
		length: length, drift: drift, limits: limits, first: math.MaxInt64, last: math.MinInt64,
		counts: map[int64][]counts{}, edges: map[int64]*results.Durations{},
	}
}

func (w *windows) inner(slot int64) bool { return slot >= w.first+slots && slot <= w.last-slots }

// slot books the session's time, and gives the counts of the slot that it began in.
func (w *windows) slot(s *session) []counts {
	if w == nil || s.from.IsZero() {
		return nil
	}
	slot := s.from.UnixMicro() / (w.length.D().Microseconds() / slots)
	if w.counts[slot] == nil {
		w.counts[slot], w.edges[slot] = make([]counts, w.limits), &results.Durations{}
		w.first, w.last = min(w.first, slot), max(w.last, slot)
		maps.DeleteFunc(w.edges, func(slot int64, _ *results.Durations) bool { return w.inner(slot) })
	}
	if times := w.edges[slot]; times != nil && s.Score.Ended {
		times.Add(s.Score.Time)
	}
	for t := range s.eachTurn {
		w.lag = max(w.lag, t.lag)
	}
	return w.counts[slot]
}

// A window is the sessions that began from one slot on.
type window struct {
	slot int64
	counts
}

// split cuts the run into windows for one limit. A window with too few sessions
// to have that percentile joins its neighbour, lest one slow session fail it.
func (w *windows) split(order []int64, limit, p int) (all []window) {
	least := 100 / max(1, 100-p)
	for i, slot := range order {
		begins := slot - (slot-w.first)%slots
		if i == 0 || order[i-1] < begins && all[len(all)-1].all >= least {
			all = append(all, window{slot: begins})
		}
		all[len(all)-1].add(w.counts[slot][limit])
	}
	if n := len(all); n > 1 && all[n-1].all < least {
		all[n-2].add(all[n-1].counts)
		all = all[:n-1]
	}
	return all
}

var (
	badWindow = cause{"a slow window", "See what struck in that window: the report plots faults and latency over time."}
	drifting  = cause{"slower as the run goes on", "Look for what grows with each session: a history, a cache, a queue or a leak."}
)

func (w *windows) conclude(r *run, v *verdict, limits []timeLimit) {
	order := slices.Sorted(maps.Keys(w.counts))
	var open undecided // in the windows that may be over
	for i, l := range limits {
		if l.p == 100 {
			continue
		}
		all := w.split(order, i, l.p)
		var bad []window
		for _, each := range all {
			switch each.breaks(l.p) {
			case yes:
				bad = append(bad, each)
			case maybe:
				open = open.plus(each.open)
			}
		}
		if len(bad) == 0 {
			continue
		}
		share := fmt.Sprintf("%d of %s", len(bad), count(len(all), "window"))
		if !v.failed() {
			v.Measured, v.Rule = l.name+" over in "+share, fmt.Sprintf("max %s in each %s", l.limit, w.length)
		}
		worst := slices.MaxFunc(bad, func(a, b window) int { return cmp.Compare(a.over*b.all, b.over*a.all) })
		into := setting.Duration((worst.slot-w.first)/slots) * w.length
		v.failFor(badWindow, len(bad), fmt.Sprintf("%s is over %s in %s; in the worst, from %s in, %d of %s went over",
			l.name, l.limit, share, into, worst.over, count(worst.all, "session")))
	}
	w.concludeDrift(v)
	v.doubt(open.gaps(r)...)
}

func (w *windows) concludeDrift(v *verdict) {
	var first, last results.Durations
	for slot, times := range w.edges {
		edge := &last
		if slot < w.first+slots {
			edge = &first
		}
		for t, n := range times.All {
			for range n {
				edge.Add(t)
			}
		}
	}
	// The last session of two windows' load begins a little before their end.
	if min(first.Len(), last.Len()) < 20 || w.last-w.first < slots*3/2 {
		v.doubt(untestedIf(w.drift > 0, "drift needs two windows of 20 sessions or more", "Run longer, or shorten the window."))
		return
	}
	from, to := first.Percentile(95), last.Percentile(95)
	drift := fmt.Sprintf("p95 went from %s in the first window to %s in the last", seconds(from), seconds(to))
	// A few milliseconds are a large share of a fast session, and mean nothing.
	excess := to - from - max(time.Duration(float64(from)*float64(w.drift)), 50*time.Millisecond)
	if w.drift == 0 || excess <= w.lag {
		v.say("%s", drift)
		v.doubt(gapIf(w.drift > 0 && excess > 0, "badday's own lag could be the drift", fixTrouble))
		return
	}
	if !v.failed() {
		v.Measured, v.Rule = fmt.Sprintf("p95 from %s to %s", seconds(from), seconds(to)), "drift "+w.drift.String()
	}
	v.failFor(drifting, 1, drift)
}
