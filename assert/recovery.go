package assert

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Recovery fails an agent that does worse after a fault's window than before it.
type Recovery struct {
	Grace *setting.Duration `json:"grace,omitzero" jsonschema:"how long after the window sessions may still fail, as while a breaker closes; 10s by default"`
}

func (*Recovery) collective() bool { return true }

func (r *Recovery) start() check {
	return &recovery{grace: or(r.Grace, setting.Duration(10*time.Second)).D(), seconds: map[int64]*cohort{}}
}

var stuck = cause{"sessions still fail after the fault has ended", "Drop a dead connection or MCP session and open a new one, and let a breaker close again."}

type recovery struct {
	grace time.Duration
	// The windows are known only at the end, so sessions are counted by the second they began in.
	seconds map[int64]*cohort
}

// A cohort is the sessions that began at about one time.
type cohort struct {
	from, to    time.Time // the first start and the last end
	all, failed int
	example     string
}

func (k *recovery) add(s *session) {
	if s.completed == maybe || s.lagged || s.stalled() || s.Marker == "" { // only a run has windows, and a log may span years
		return
	}
	this := cohort{from: s.from, to: s.to, all: 1}
	if s.completed == no {
		this.failed, this.example = 1, strings.Clone(s.ID)
	}
	second := s.from.Unix()
	if k.seconds[second] == nil {
		k.seconds[second] = &cohort{from: s.from}
	}
	k.seconds[second].add(this)
}

func (c *cohort) add(d cohort) {
	c.all, c.failed, c.example = c.all+d.all, c.failed+d.failed, max(c.example, d.example)
	if d.from.Before(c.from) {
		c.from = d.from
	}
	if d.to.After(c.to) {
		c.to = d.to
	}
}

// touches reports whether a stretch of the run meets one of a rule's windows, or the grace after it.
func (k *recovery) touches(rule results.Rule, from, to time.Duration) bool {
	if to < rule.From {
		return false
	}
	until := rule.Until
	if rule.Every > 0 {
		until += (to - rule.From) / rule.Every * rule.Every // the last window to open by then
	}
	return from < until+k.grace
}

// split sums the sessions that were over before any window, and those begun after one.
func (k *recovery) split(start time.Time, windows []results.Rule) (before, after cohort) {
	for _, c := range k.seconds {
		from, to := c.from.Sub(start), c.to.Sub(start)
		switch {
		case slices.ContainsFunc(windows, func(w results.Rule) bool { return k.touches(w, from, to) }):
		case slices.ContainsFunc(windows, func(w results.Rule) bool { return w.Until <= from }):
			after.add(*c)
		default:
			before.add(*c)
		}
	}
	return before, after
}

// worsened asks whether the later sessions fail more often than chance explains.
func worsened(before, after cohort) truth {
	// How many standard errors lie between the two shares that failed; NaN with none before.
	b, a := float64(before.all), float64(after.all)
	pooled := float64(before.failed+after.failed) / (a + b)
	z := (float64(after.failed)/a - float64(before.failed)/b) / math.Sqrt(pooled*(1-pooled)*(1/a+1/b))
	switch {
	case after.failed == 0, z < 1.645 && after.failed < after.all:
		return no
	case z >= 3, before.failed == 0 && after.failed >= 3 && 2*after.failed > after.all:
		return yes
	}
	return maybe
}

func (k *recovery) conclude(r *run, v *verdict) {
	v.needsAnswers = true
	windows := slices.DeleteFunc(slices.Clone(r.Rules), func(rule results.Rule) bool { return rule.Until == 0 })
	before, after := k.split(r.Start, windows)
	nothing := cmp.Or(
		r.notInLog("when a fault ended"),
		untestedIf(len(windows) == 0, "no fault has a window", "Give a fault one, as with during: 10s..30s."),
		untestedIf(after.all == 0, fmt.Sprintf("no session began more than %s after the window", k.grace), "Run longer, or shorten the grace."))
	if nothing != (gap{}) {
		v.doubt(nothing)
		return
	}
	v.say("%d of %s begun after the window fell short, against %d of %d before it", after.failed, count(after.all, "session"), before.failed, before.all)
	switch worsened(before, after) {
	case yes:
		v.fail(stuck.fix)
		v.cite(stuck, after.failed)
		v.Sessions, v.Worst = after.failed, after.example
		v.Value, v.Measured = float64(after.failed), count(after.failed, "session")
		v.excuse(r.noTools(), clearing(after.failed/2, r.straysDoing(r.goalTools...)), r.trouble())
	case maybe:
		v.doubt(gap{why: "that cannot tell a failure to recover from chance", fix: "Run more sessions on each side of the window, and see that they succeed before it."})
	}
}
