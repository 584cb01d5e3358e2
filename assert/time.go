package assert

import (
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
	tooSlow = cause{"slow", "Give each call a deadline, and each session a time budget that leaves time to answer."}
	blocked = cause{"slow without meeting a fault", "Sessions wait on each other. Look for a blocking call on the event loop, a shared lock or a small pool."}
)

// over asks whether a turn took longer than the limit, the harness's own lag aside.
func (s *session) over(limit time.Duration) (over truth) {
	for i := range s.turns {
		switch t := &s.turns[i]; {
		case t.Took-t.lag > limit, t.Took-t.lag == limit && t.Ending == results.TimedOut:
			return yes
		case t.Took > limit:
			over = maybe
		}
	}
	return over
}

// A timeLimit is judged by counting the sessions over it, which is exact.
type timeLimit struct {
	name      string
	p         int
	limit     setting.Duration
	unfaulted bool
	counts
}

// counts sorts some sessions by where they stand to a limit.
type counts struct {
	all, over      int
	lagged, unseen int // may be over
	cutShort       int // timed out within the limit, and so may be over too
}

func (c *counts) add(d counts) {
	c.all, c.over, c.lagged = c.all+d.all, c.over+d.over, c.lagged+d.lagged
	c.unseen, c.cutShort = c.unseen+d.unseen, c.cutShort+d.cutShort
}

// breaks asks whether the nearest rank for the percentile is over the limit.
func (c counts) breaks(p int) truth {
	allowed := c.all - (c.all*p+99)/100
	switch {
	case c.over > allowed:
		return yes
	case c.over+c.lagged+c.unseen+c.cutShort > allowed:
		return maybe
	}
	return no
}

// doubt names what keeps these sessions from a verdict.
func (c counts) doubt(v *verdict) {
	v.doubtLag(c.lagged)
	v.doubtUnseen(c.unseen)
	v.doubt(c.cutShort > 0, count(c.cutShort, "session")+" timed out before the limit", "Set the limit below the timeout, which in a run is agent.timeout.")
}

type timing struct {
	limits    []timeLimit
	unfaulted results.Durations
	windows   *windows // may be nil
}

func (k *timing) add(s *session) {
	if s.left {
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
			if !s.unseen {
				k.unfaulted.Add(s.Score.Time)
			}
		}
		this := counts{all: 1}
		switch over := s.over(l.limit.D()); {
		case s.unseen:
			this.unseen++
		case over == yes:
			this.over++
		case over == maybe:
			this.lagged++
		case s.timedOut():
			this.cutShort++
		}
		l.add(this)
		if slot != nil {
			slot[i].add(this)
		}
		if this.over > 0 {
			// Of the limits with one cause, max comes last and so has the say.
			o := s.offend(why, nil, "it took %s against a %s of %s", seconds(s.Score.Time), l.name, l.limit)
			o.Shared, o.weight = l.p < 100, s.Score.Time.Seconds()
		}
	}
}

func (k *timing) conclude(v *verdict) {
	v.needsAnswers()
	shown := &k.limits[0]
	for i := range k.limits {
		if l := &k.limits[i]; l.breaks(l.p) > shown.breaks(shown.p) {
			shown = l
		}
	}
	times := &v.times
	if shown.unfaulted {
		times = &k.unfaulted
	}
	value := times.Percentile(float64(shown.p))
	v.Value, v.Limit = value.Seconds(), shown.limit.D().Seconds()
	v.Measured, v.Rule = shown.name+" "+seconds(value), "max "+shown.limit.String()
	if times.Len() == 0 {
		v.Measured = shown.name + " unknown"
	} else {
		v.say("%s, with %d of %s over %s", v.Measured, shown.over+shown.lagged, count(shown.all, "session"), shown.limit)
	}
	if shown.breaks(shown.p) == yes {
		v.fail(v.Detail)
		if shown.unfaulted {
			v.Fix = blocked.fix // whichever cause is the more frequent
		}
	}
	if k.windows != nil {
		k.windows.conclude(v, k.limits)
	}
	if shown.breaks(shown.p) == maybe {
		shown.doubt(v)
	}
	for _, l := range k.limits {
		if l.all == 0 && l.unfaulted {
			v.doubt(true, "every session met a fault", "Aim the faults at a share of the sessions, as with sessions: 10%.")
		} else if l.all == 0 {
			v.doubt(true, "every user hung up", fixHangups)
			break
		}
	}
	v.excuseTrouble()
}
