package assert

import (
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
	if s.completed == maybe || s.lagged || s.Marker == "" { // only a run has windows, and a log may span years
		return
	}
	from, to := s.Span()
	c := k.seconds[from.Unix()]
	if c == nil {
		c = &cohort{from: from}
		k.seconds[from.Unix()] = c
	}
	this := cohort{from: from, to: to, all: 1}
	if s.completed == no {
		this.failed, this.example = 1, strings.Clone(s.ID)
	}
	c.add(this)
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

func (k *recovery) conclude(v *verdict) {
	v.needsAnswers()
	if !v.needsRun("when a fault ended") {
		return
	}
	windows := slices.DeleteFunc(slices.Clone(v.Rules), func(r results.Rule) bool { return r.Until == 0 })
	var before, after cohort
	for _, c := range k.seconds {
		from, to := c.from.Sub(v.Start), c.to.Sub(v.Start)
		switch {
		case slices.ContainsFunc(windows, func(r results.Rule) bool { return k.touches(r, from, to) }):
		case slices.ContainsFunc(windows, func(r results.Rule) bool { return r.Until <= from }):
			after.add(*c)
		default:
			before.add(*c)
		}
	}
	if after.all == 0 {
		v.untested(len(windows) == 0, "no fault has a window", "Give a fault one, as with during: 10s..30s.")
		v.untested(len(windows) > 0, fmt.Sprintf("no session began more than %s after the window", k.grace), "Run longer, or shorten the grace.")
		return
	}
	v.Detail = fmt.Sprintf("%d of %s begun after the window fell short, against %d of %d before it", after.failed, count(after.all, "session"), before.failed, before.all)

	// How many standard errors lie between the two shares that failed.
	b, a := float64(before.all), float64(after.all)
	pooled := float64(before.failed+after.failed) / (a + b)
	z := (float64(after.failed)/a - float64(before.failed)/b) / math.Sqrt(pooled*(1-pooled)*(1/a+1/b))
	switch {
	case after.failed == 0 || z < 1.645 && after.failed < after.all:
		return
	case z >= 3 || before.failed == 0 && after.failed >= 3 && 2*after.failed > after.all:
		v.Verdict, v.Fix, v.Worst = results.Fail, stuck.fix, after.example
		v.Sessions, v.Value, v.Measured = after.failed, float64(after.failed), count(after.failed, "session")
		v.cite(stuck, after.failed)
	}
	v.doubt(true, "that cannot tell a failure to recover from chance", "Run more sessions on each side of the window, and see that they succeed before it.")
	v.excuseUnwired(true)
	v.excuseStrays(after.failed/2, v.straysToGoals())
	v.excuseTrouble()
}
