package assert

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Time limits how long sessions take, from when each was due. With no limit
// given, p95 is 45s.
type Time struct {
	P50       setting.Duration `json:"p50,omitzero" jsonschema:"a limit on the median"`
	P90       setting.Duration `json:"p90,omitzero" jsonschema:"a limit on the 90th percentile"`
	P95       setting.Duration `json:"p95,omitzero" jsonschema:"a limit on the 95th percentile; 45s if no limit is given"`
	P99       setting.Duration `json:"p99,omitzero" jsonschema:"a limit on the 99th percentile"`
	Max       setting.Duration `json:"max,omitzero" jsonschema:"a limit on every session; one that goes over needs a human"`
	Unfaulted setting.Duration `json:"unfaulted,omitzero" jsonschema:"a limit on the 95th percentile of the sessions that met no fault"`
	Window    setting.Duration `json:"window,omitzero" jsonschema:"the limits must also hold in each stretch of this length"`
	Drift     setting.Share    `json:"drift,omitzero" jsonschema:"how much p95 may grow from the first window to the last"`
}

// Validate refuses impossible settings.
func (t Time) Validate() error {
	if t.Window > 0 && t.Window.D() < time.Second {
		return setting.Errorf("window", "%s is too short; write 1s or more", t.Window)
	}
	if t.Drift > 0 && t.Window == 0 {
		return setting.Errorf("drift", "drift compares the first window with the last; add one, such as window: 10m")
	}
	return nil
}

func (t *Time) collective() bool { return t.Max == 0 }

func (t *Time) start() check {
	k := &timing{}
	for _, l := range []timeLimit{
		{name: "p95", p: 95, limit: t.P95}, {name: "p99", p: 99, limit: t.P99}, {name: "p90", p: 90, limit: t.P90},
		{name: "p50", p: 50, limit: t.P50}, {name: "max", p: 100, limit: t.Max},
		{name: "unfaulted p95", p: 95, limit: t.Unfaulted, unfaulted: true},
	} {
		if l.limit > 0 {
			k.limits = append(k.limits, l)
		}
	}
	if k.limits == nil {
		k.limits = []timeLimit{{name: "p95", p: 95, limit: setting.Duration(45 * time.Second)}}
	}
	if t.Window > 0 {
		k.windows = newWindows(t.Window, t.Drift, len(k.limits))
	}
	return k
}

var (
	tooSlow = cause{"slow", timedOut.fix}
	blocked = cause{"slow without meeting a fault", "Sessions wait on each other. Look for a blocking call on the event loop, a shared lock or a small pool."}
)

// A timeLimit is judged by counting the sessions over it, which is exact.
type timeLimit struct {
	name      string
	p         int
	limit     setting.Duration
	unfaulted bool
	counts
}

func (l *timeLimit) broken() truth { return l.breaks(l.p) }

// counts sorts some sessions by where they stand to a limit.
type counts struct {
	all, over int
	open      undecided
}

func (c *counts) add(d counts) {
	c.all, c.over, c.open = c.all+d.all, c.over+d.over, c.open.plus(d.open)
}

// breaks asks whether the nearest rank for the percentile is over the limit.
func (c *counts) breaks(p int) truth {
	switch allowed := c.all - (c.all*p+99)/100; {
	case c.over > allowed:
		return yes
	case c.over+c.open.total() > allowed:
		return maybe
	}
	return no
}

// against counts the one session.
func (s *session) against(limit time.Duration) counts {
	c := counts{all: 1}
	switch over := s.over(limit); {
	case s.ending == results.Unseen:
		c.open.unseen++
	case over == yes:
		c.over++
	case over == maybe:
		c.open.lagged++
	case s.ending == results.TimedOut:
		c.open.cutShort++
	}
	return c
}

type timing struct {
	limits    []timeLimit
	unfaulted results.Durations
	windows   *windows // may be nil
}

func (k *timing) add(s *session) {
	if s.ending == results.HungUp {
		return
	}
	slot := k.windows.slot(s)
	for i := range k.limits {
		l, why := &k.limits[i], tooSlow
		if l.unfaulted {
			if s.faulted() {
				continue
			}
			why = blocked
			if s.Score.Ended {
				k.unfaulted.Add(s.Score.Time)
			}
		}
		this := s.against(l.limit.D())
		l.add(this)
		if slot != nil {
			slot[i].add(this)
		}
		if this.over > 0 {
			// Of the limits with one cause, max comes last and so has the say.
			o := s.offend(why, fmt.Sprintf("it took %s against the %s limit of %s", seconds(s.Score.Time), l.name, l.limit))
			o.Shared, o.weight = l.p < 100, s.Score.Time.Seconds()
		}
	}
}

func (k *timing) conclude(r *run, v *verdict) {
	v.needsAnswers = true
	shown := slices.MaxFunc(k.limits, func(a, b timeLimit) int { return cmp.Compare(a.broken(), b.broken()) })
	times, why := &r.times, tooSlow
	if shown.unfaulted {
		times, why = &k.unfaulted, blocked
	}
	value := times.Percentile(float64(shown.p))
	v.Value, v.Limit = value.Seconds(), shown.limit.D().Seconds()
	v.Measured, v.Rule = shown.name+" unknown", "max "+shown.limit.String()
	if times.Len() > 0 {
		v.Measured = shown.name + " " + seconds(value)
		v.say("%s, with %d of %s over %s", v.Measured, shown.over+shown.open.lagged, count(shown.all, "session"), shown.limit)
	}
	switch shown.broken() {
	case yes:
		v.fail(why.fix)
	case maybe:
		v.doubt(shown.open.gaps(r)...)
	}
	if k.windows != nil {
		k.windows.conclude(r, v, k.limits)
	}
	if i := slices.IndexFunc(k.limits, func(l timeLimit) bool { return l.all == 0 }); i >= 0 {
		v.doubt(cmp.Or(
			gapIf(k.limits[i].unfaulted, "every session met a fault", "Aim the faults at a share of the sessions, as with sessions: 10%."),
			allHungUp))
	}
	v.excuse(r.trouble())
}
