package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/results"
)

// A kind says how a measure's values add up to one figure.
type kind int

const (
	mean  kind = iota // of amounts from 0 up
	share             // of values that are 0 or 1
	p95               // of seconds
)

// A measure is one way in which a version can be worse. Its values are larger for worse.
type measure struct {
	name      string
	kind      kind
	tolerance tolerance
	// read gives a session's value, and whether it recorded such a thing at all.
	read func(*results.Session) (value float64, recorded bool)
	// ended is set where only a session whose ending was seen has a value.
	ended bool
	// billed is set for what the model charges, where one loop can outweigh fifty sessions.
	billed bool
	// good is set where users see the share that did well, 1 less the figure.
	good bool
	text func(float64) string
}

const measureCount = 7

func measures(m Margins) [measureCount]measure {
	return [...]measure{
		{name: "duplicates", kind: share, tolerance: points(m.Duplicates, 0.05), text: percent,
			read: func(s *results.Session) (float64, bool) {
				return one(s.Score.Duplicates > 0), slices.ContainsFunc(s.Calls, func(c results.Call) bool { return c.Role == results.Write })
			}},
		{name: "calls", tolerance: m.Calls.tolerance(0.5), text: figure("%.2f"),
			read: func(s *results.Session) (float64, bool) { return amount(s.Score.Calls) }},
		{name: "time", kind: p95, tolerance: m.Time.tolerance(), text: prose.Seconds,
			read: func(s *results.Session) (float64, bool) { return amount(s.Score.Time.Seconds()) }},
		{name: "tokens", tolerance: m.Tokens.tolerance(50), text: figure("%.0f"), billed: true,
			read: func(s *results.Session) (float64, bool) { return amount(s.Score.Tokens) }},
		{name: "cost", tolerance: m.Cost.tolerance(0.0001), text: figure("%.5f"), billed: true,
			read: func(s *results.Session) (float64, bool) { return amount(s.Score.Cost) }},
		{name: "completion", kind: share, tolerance: points(m.Completion, 0.10), text: percent, ended: true, good: true,
			read: func(s *results.Session) (float64, bool) { return one(!s.Score.Completed), s.Score.Ended }},
		{name: "escalation", kind: share, tolerance: points(m.Escalation, 0.05), text: percent, ended: true,
			read: func(s *results.Session) (float64, bool) { return one(s.Score.Missed), s.Score.Ended }},
	}
}

func amount[T int | float64](value T) (float64, bool) { return float64(value), value > 0 }

func one(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

func figure(format string) func(float64) string {
	return func(v float64) string { return fmt.Sprintf(format, v) }
}

func percent(v float64) string { return fmt.Sprintf("%.1f%%", 100*v) }

// A series is one side's values of one measure.
type series struct {
	histogram
	recorded bool
}

func (m *measure) estimate(s *series) float64 {
	if m.kind == p95 {
		return s.percentile(0.95)
	}
	return s.mean()
}

// No sample bounds a mean from above unless sessions have a greatest size. That
// is taken to be the largest seen, and at least this many times the side's own
// figure. It is more for the candidate, since too little there is a false pass.
var headroom = [2]float64{Baseline: 2, Candidate: 8}

// ceiling gives the largest value that a session of this side is taken to have.
func (m *measure) ceiling(s *series, side Side) float64 {
	if m.kind == share {
		return 1
	}
	return max(s.max, headroom[side]*m.estimate(s))
}

// slack gives how far one side's true figure may lie from its estimate.
func (m *measure) slack(s *series, side Side, times float64, dir direction) float64 {
	edge := 0.0
	if dir == up {
		edge = m.ceiling(s, side)
	}
	if m.kind == p95 {
		return math.Abs(s.percentileBound(0.95, times, dir, edge) - m.estimate(s))
	}
	return s.slack(times, edge)
}
