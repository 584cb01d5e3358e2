package compare

import (
	"cmp"
	"fmt"
	"time"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/scenarios"
	"github.com/badday/badday/setting"
)

// A measure is one way in which a version can be worse, and the values that the
// two sides have had for it. They are larger for worse.
type measure struct {
	name, label string
	text        func(float64) string
	// The margin is this share of the baseline's figure, and at least the floor.
	share, floor float64

	// One of these reads a session. An amount of 0 is one that was not recorded.
	amount func(*reading) float64
	flaw   func(*reading) (has, recorded bool)

	p95    bool // the figure is that percentile, and otherwise the mean
	ended  bool // only a session whose ending was seen has a value
	billed bool // the model charges for it, so one loop can outweigh fifty sessions
	good   bool // users see the share that did well, 1 less the figure

	sides    [2]histogram
	recorded [2]bool
	rises    histogram // candidate less baseline, pair by pair
}

func measures(m scenarios.Margins) []*measure {
	share := func(given *setting.Share, usual setting.Share) float64 { return float64(*cmp.Or(given, &usual)) }
	floor := func(given *float64, usual float64) float64 { return *cmp.Or(given, &usual) }
	figure := func(format string) func(float64) string {
		return func(v float64) string { return fmt.Sprintf(format, v) }
	}
	percent := func(v float64) string { return fmt.Sprintf("%.1f%%", 100*v) }
	return []*measure{{
		name: "duplicates", label: "sessions with duplicates", text: percent, floor: share(m.Duplicates, 0.05),
		flaw: func(r *reading) (bool, bool) { return r.Duplicates > 0, r.wrote },
	}, {
		name: "calls", label: "calls per session", text: figure("%.2f"), share: share(m.Calls.Share, 0.25), floor: floor(m.Calls.Floor, 0.5),
		amount: func(r *reading) float64 { return float64(r.Calls) },
	}, {
		name: "time", label: "p95 time", text: prose.Seconds, share: share(m.Time.Share, 0.5),
		floor:  cmp.Or(m.Time.Floor, new(setting.Duration(500*time.Millisecond))).D().Seconds(),
		amount: func(r *reading) float64 { return r.Time.Seconds() }, p95: true,
	}, {
		name: "tokens", label: "tokens per session", text: figure("%.0f"), share: share(m.Tokens.Share, 0.25), floor: floor(m.Tokens.Floor, 50),
		amount: func(r *reading) float64 { return float64(r.Tokens) }, billed: true,
	}, {
		name: "cost", label: "cost per session", text: figure("%.5f"), share: share(m.Cost.Share, 0.25), floor: floor(m.Cost.Floor, 0.0001),
		amount: func(r *reading) float64 { return r.Cost }, billed: true,
	}, {
		name: "completion", label: "completion", text: percent, floor: share(m.Completion, 0.10),
		flaw: func(r *reading) (bool, bool) { return !r.Completed, true }, ended: true, good: true,
	}, {
		name: "escalation", label: "missed escalations", text: percent, floor: share(m.Escalation, 0.05),
		flaw: func(r *reading) (bool, bool) { return r.Missed, true }, ended: true,
	}}
}

// add counts a session, and gives its value if it has one.
func (m *measure) add(side Side, r *reading) (value float64, ok bool) {
	if m.ended && !r.Ended {
		return 0, false
	}
	var flawed, recorded bool
	if m.amount != nil {
		value = m.amount(r)
		recorded = value > 0
	} else if flawed, recorded = m.flaw(r); flawed {
		value = 1
	}
	m.recorded[side] = m.recorded[side] || recorded
	if m.p95 {
		m.sides[side].add(value, fine)
	} else {
		m.sides[side].add(value, coarse)
	}
	return value, true
}
