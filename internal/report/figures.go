package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/results"
)

// budgetCharts shows how the sessions spread against the call and time budgets.
func (r *Report) budgetCharts() []*chart {
	var charts []*chart
	if len(r.Summary.Totals.Calls) > 0 {
		calls := map[float64]int{}
		for n, sessions := range r.Summary.Totals.Calls {
			calls[float64(n)] = sessions
		}
		charts = append(charts, histogram("Calls per session", calls, r.Summary.Check("calls"), true))
	}
	if r.Digest != nil && r.Digest.times.Len() > 0 {
		times := map[float64]int{}
		for t, sessions := range r.Digest.times.All {
			times[t.Seconds()] = sessions
		}
		charts = append(charts, histogram("Session time", times, r.Summary.Check("time"), false))
	}
	return charts
}

// histogram draws sessions by a value: a whole number, or else seconds. A bar
// takes in its upper edge, as a budget does, and is red over the budget.
func histogram(title string, sessions map[float64]int, check results.Check, whole bool) *chart {
	most := max(slices.Max(slices.Collect(maps.Keys(sessions))), check.Limit) * 1.04
	width, step, spell, shift := round(max(most/40, 0.001)), roundTime(most/7), seconds, 0.0
	if whole {
		// A bar for one number stands over that number.
		width, step, spell, shift = max(width, 1), round(max(most/10, 1)), figure, 0.5
	}

	// Bars are counted from the budget, so that none lies on both sides of it.
	bars, all, beyond := map[float64]int{}, 0, 0
	for v, n := range sessions {
		bars[math.Ceil((v-check.Limit)/width-1e-9)] += n
		all += n
	}
	highest := slices.Max(slices.Collect(maps.Values(bars)))
	c := &chart{Title: title, Note: prose.Count(all, "session"), Y: upward(float64(highest), 1, figure),
		X: across(-shift, most+width).mark(step, spell)}
	for _, i := range slices.Sorted(maps.Keys(bars)) {
		from, to, class := check.Limit+(i-1)*width, check.Limit+i*width, "s0"
		if check.Limit > 0 && i > 0 {
			class, beyond = "over", beyond+bars[i]
		}
		span := fmt.Sprintf("%s to %s", spell(max(from+2*shift, 0)), spell(to))
		if whole && width == 1 {
			span = prose.Count(int(to), "call")
		}
		c.bar(class, from+shift, to+shift, 0, float64(bars[i]), prose.Count(bars[i], "session")+": "+span)
	}
	if check.Limit > 0 {
		c.Note = fmt.Sprintf("%d of %s over %s", beyond, c.Note, spell(check.Limit))
		x := c.X.place(check.Limit + shift)
		c.Budget = &budget{shape{"middle", fmt.Sprintf("M%g %gV%g", x, top-3, bottom), "budget " + spell(check.Limit)}, x, top - 8}
	}
	return c
}

// courseCharts shows how the run went over time.
func (r *Report) courseCharts() []*chart {
	if r.Digest == nil || r.Digest.course.to <= r.Digest.course.from {
		return nil
	}
	run := r.Digest.course.smoothed()
	x, origin := run.axis(r.Summary.Origin == results.Imported)
	// edge places the start of a slot; one at either end is only partly within the run.
	edge := func(i int64) float64 { return float64(min(max(i*run.width, run.from), run.to)-origin) / 1000 }
	var slots []*slot
	var middles, busy []float64
	edges := []float64{edge(run.from / run.width)}
	for i := run.from / run.width; i <= run.to/run.width; i++ {
		slots, edges, middles = append(slots, run.slot(i)), append(edges, edge(i+1)), append(middles, (edge(i)+edge(i+1))/2)
		busy = append(busy, float64(run.slot(i).busy)/float64(run.overlap(i, run.from, run.to)))
	}
	percentiles := func(of func(*slot) Spread) []Series {
		series := []Series{{Name: "median"}, {Name: "p95"}}
		for _, s := range slots {
			for i, p := range []int{50, 95} {
				series[i].Y = append(series[i].Y, cmp.Or(of(s).Percentile(p).Seconds(), math.NaN()))
			}
		}
		return series
	}

	each := "in each " + roughly(time.Duration(run.width)*time.Millisecond)
	titled := func(title, note string) *chart { return &chart{Title: title, Note: note, X: x} }
	return slices.DeleteFunc([]*chart{
		titled("Tool latency", "as the agent saw it").lines(middles, percentiles(func(s *slot) Spread { return s.calls }), 0, seconds),
		titled("Faults injected", each).faults(slots, edges),
		titled("Sessions in flight", "mean "+each).lines(middles, []Series{{Y: busy}}, 0, figure),
		titled("Session time", "by when they ended").lines(middles, percentiles(func(s *slot) Spread { return s.sessions }), r.Summary.Check("time").Limit, seconds),
	}, func(c *chart) bool { return c.Shapes == nil })
}

// axis gives the time axis, in seconds from an origin in Unix milliseconds. A
// short run counts from its start; a log or a soak is read by the clock.
func (c *course) axis(byClock bool) (x axis, origin int64) {
	span := float64(c.to-c.from) / 1000
	step := roundTime(span / 6)
	if span < 3600 && !byClock || step < 1 {
		return across(0, span).mark(step, func(v float64) string { return clock(duration(v)) }), c.from
	}
	layout := "15:04"
	switch {
	case step < 60:
		layout = time.TimeOnly
	case step >= 86400:
		layout = "Jan 2"
	case span > 86400:
		layout = "Jan 2 15:04"
	}
	return across(float64(c.from)/1000, float64(c.to)/1000).mark(step, func(v float64) string { return time.Unix(int64(v), 0).UTC().Format(layout) }), 0
}

// faults stacks each slot's faults by kind. Slot i begins at edges[i].
func (c *chart) faults(slots []*slot, edges []float64) *chart {
	totals, stacked := map[string]int{}, make([]int, len(slots))
	for i, s := range slots {
		for kind, n := range s.faults {
			totals[kind] += n
			stacked[i] += n
		}
	}
	c.Y = upward(float64(slices.Max(stacked)), 1, figure)
	clear(stacked)
	for k, kind := range slices.Sorted(maps.Keys(totals)) {
		class, name := fmt.Sprint("s", k%colours), clip(kind, nameBytes)
		c.Legend = append(c.Legend, shape{Class: class, Text: name + " " + figure(float64(totals[kind]))})
		for i, s := range slots {
			if n := s.faults[kind]; n > 0 {
				c.bar(class, edges[i], edges[i+1], float64(stacked[i]), float64(stacked[i]+n), fmt.Sprint(name, " × ", n))
				stacked[i] += n
			}
		}
	}
	return c
}
