package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A chart is a figure laid out for the page's SVG.
type chart struct {
	Title, Note string
	X, Y        axis
	Shapes      []shape
	Legend      []shape
	Budget      *budget
}

// A shape is an SVG path. Its text is a tooltip, or its name in a legend.
type shape struct{ Class, Path, Text string }

// A budget is a dashed line with its label.
type budget struct {
	shape
	X, Y float64
}

// The edges of the area that is drawn in, within a view of 540 by 210.
const (
	left, right = 46.0, 524.0
	top, bottom = 18.0, 184.0
	wideRight   = 1064.0 // of a section's plot, which has the page's width
)

// Width gives that of the chart's view.
func (c *chart) Width() float64 { return c.X.Far + 16 }

const colours = 8 // classes s0 to s7 in page.css

// An axis maps values from lo to hi onto places from Near to Far.
type axis struct {
	lo, hi, Near, Far float64
	Ticks             []tick
}

type tick struct {
	At    float64
	Label string
}

func (a *axis) place(v float64) float64 {
	return math.Round(100*(a.Near+(v-a.lo)/(a.hi-a.lo)*(a.Far-a.Near))) / 100
}

// mark puts a tick at each multiple of step.
func (a axis) mark(step float64, spell func(float64) string) axis {
	first := math.Ceil(a.lo / step)
	for i := range 20 { // bounded, as a step can vanish beside a huge value
		if v := (first + float64(i)) * step; v <= a.hi+step/1e6 {
			a.Ticks = append(a.Ticks, tick{a.place(v), spell(v)})
		}
	}
	return a
}

// across makes an x axis.
func across(lo, hi float64) axis { return axis{lo: lo, hi: hi, Near: left, Far: right} }

// upward makes a y axis that reaches from zero to hi, in steps of at least finest.
func upward(hi, finest float64, spell func(float64) string) axis {
	hi = cmp.Or(max(hi, 0), 1)
	step := max(round(hi/4), finest)
	return axis{hi: math.Ceil(hi/step) * step, Near: bottom, Far: top}.mark(step, spell)
}

// round gives the least of 1, 2 and 5 times a power of ten that is at least v.
func round(v float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*unit >= v {
			return factor * unit
		}
	}
	return 10 * unit
}

// roundTime is round for seconds, as a clock counts them.
func roundTime(seconds float64) float64 {
	const hour, day = 3600, 86400
	if seconds <= 10 {
		return round(max(seconds, 0.001))
	}
	for _, step := range []float64{15, 30, 60, 120, 300, 600, 900, 1800, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour} {
		if step >= seconds {
			return step
		}
	}
	return day * round(max(seconds/day, 1))
}

// figure spells a number in a few characters.
func figure(v float64) string {
	switch {
	case v >= 1e6:
		return fmt.Sprintf("%.4gM", v/1e6)
	case v >= 1e4:
		return fmt.Sprintf("%.4gk", v/1e3)
	}
	return fmt.Sprintf("%.4g", v)
}

func seconds(v float64) string {
	if v < 1000 {
		return figure(v) + "s"
	}
	return clock(duration(math.Round(v)))
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// bar adds a bar. One session in a million stays high enough to see.
func (c *chart) bar(class string, x0, x1, y0, y1 float64, tip string) {
	from, to := c.X.place(max(x0, c.X.lo)), c.X.place(min(x1, c.X.hi))
	gap, base := min((to-from)/8, 2), c.Y.place(y0)
	c.Shapes = append(c.Shapes, shape{"bar " + class, fmt.Sprintf("M%.1f %.1fV%.1fH%.1fV%.1fZ", from+gap, base, min(c.Y.place(y1), base-2), to-gap, base), tip})
}

// lines draws series, and a limit unless it is 0. The x axis must be set.
func (c *chart) lines(x []float64, series []Series, limit float64, spell func(float64) string) *chart {
	all := []float64{limit}
	for _, s := range series {
		all = append(all, s.Y...)
	}
	_, hi := extent(all)
	c.Y = upward(hi, 0, spell)
	for i, s := range series {
		var points []string
		for j := range min(len(s.Y), len(x)) {
			if finite(x[j]) && finite(s.Y[j]) {
				points = append(points, fmt.Sprintf("%.0f %.0f", c.X.place(x[j]), c.Y.place(max(s.Y[j], 0))))
			}
		}
		if points = slices.Compact(points); len(points) == 0 {
			continue
		}
		class, path := fmt.Sprint(" s", i%colours), "M"+strings.Join(points, "L")
		if len(series) == 1 {
			start, _, _ := strings.Cut(points[0], " ")
			c.Shapes = append(c.Shapes, shape{Class: "area" + class, Path: fmt.Sprintf("%sV%gH%sZ", path, bottom, start)})
		}
		c.Shapes = append(c.Shapes, shape{"line" + class, path, clip(s.Name, nameBytes)})
		if len(points) <= 30 {
			c.Shapes = append(c.Shapes, shape{Class: "dots" + class, Path: "M" + strings.Join(points, "h0M") + "h0"})
		}
		if s.Name != "" {
			c.Legend = append(c.Legend, shape{Class: class, Text: clip(s.Name, nameBytes)})
		}
	}
	if limit != 0 && finite(limit) {
		y := c.Y.place(limit)
		c.Budget = &budget{shape{"start", fmt.Sprintf("M%g %gH%g", left, y, c.X.Far), "limit " + spell(limit)}, left + 4, y - 5}
	}
	return c
}

// extent gives the least and the greatest finite value, or zeros.
func extent(values []float64) (lo, hi float64) {
	if values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !finite(v) }); len(values) == 0 {
		return 0, 0
	}
	return slices.Min(values), slices.Max(values)
}

// chart draws a section's plot.
func (p *Plot) chart() *chart {
	lo, hi := extent(p.X)
	if lo == hi {
		lo, hi = lo-1, hi+1
	}
	x := axis{lo: lo, hi: hi, Near: left, Far: wideRight}.mark(round(max((hi-lo)/12, 1)), figure)
	c := &chart{Title: Line(p.YLabel), Note: "by " + Line(p.XLabel), X: x}
	return c.lines(p.X, p.Series, p.Limit, seconds)
}
