package scenarios

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/setting"
)

// Traffic is the load: closed, with so many sessions in flight, or open, with
// sessions arriving at a rate whether or not earlier ones have ended. It stops
// at its count or its duration, whichever comes first.
type Traffic struct {
	Concurrency int              `json:"concurrency,omitzero" jsonschema:"sessions in flight; 40 by default"`
	Rate        setting.Rate     `json:"rate,omitzero" jsonschema:"sessions started, such as 5/s; in place of concurrency"`
	Sessions    int              `json:"sessions,omitzero" jsonschema:"how many in all; by default one round"`
	Duration    setting.Duration `json:"duration,omitzero" jsonschema:"how long to go on starting sessions"`
	Stages      []Stage          `json:"stages,omitzero" jsonschema:"levels of load, one after another"`
}

// A Stage holds a level of load for a time, or ramps to it from the level before.
type Stage struct {
	Duration    setting.Duration `json:"duration"`
	Concurrency int              `json:"concurrency,omitzero"`
	Rate        setting.Rate     `json:"rate,omitzero"`
	Ramp        bool             `json:"ramp,omitzero" jsonschema:"move evenly to this level, in place of a jump"`
}

const (
	defaultConcurrency = 40
	forever            = time.Duration(math.MaxInt64)
)

// Amounts gives the settings that are numbers, by key. Each is 0 where it is left out.
func (t Traffic) Amounts() map[string]float64 {
	return map[string]float64{"concurrency": float64(t.Concurrency), "rate": float64(t.Rate), "sessions": float64(t.Sessions), "duration": float64(t.Duration)}
}

// Validate refuses load that is contradictory, endless or past the limits.
func (t Traffic) Validate() error {
	switch {
	case t.Sessions < 0 || t.Sessions > limits.Sessions:
		return setting.Errorf("sessions", "must be from 1 to %d", limits.Sessions)
	case len(t.Stages) > 0 && (t.Concurrency != 0 || t.Rate != 0 || t.Duration != 0):
		return setting.Errorf("stages", "each stage has its own level and duration; remove concurrency, rate and duration beside them")
	case t.Rate > 0 && t.Sessions == 0 && t.Duration == 0:
		return setting.Errorf("rate", "needs an end; add `duration` or `sessions`")
	case len(t.Stages) > 0 && !slices.ContainsFunc(t.Stages, func(s Stage) bool { return s.level() > 0 }):
		return setting.Errorf("stages", "none has any load; give one a `concurrency` or a `rate`")
	}
	if i := slices.IndexFunc(t.Stages, func(s Stage) bool { return s.Concurrency > 0 }); i >= 0 && t.Open() {
		return setting.Errorf(fmt.Sprint("stages.", i), "stages mix concurrency and rate; use one of them throughout")
	}
	return t.steady().Validate()
}

// Validate refuses a stage that is contradictory or past the limits.
func (s Stage) Validate() error {
	switch {
	case s.Duration == 0:
		return setting.Errorf("", "a stage needs a `duration`")
	case s.Concurrency < 0 || s.Concurrency > limits.Concurrency:
		return setting.Errorf("concurrency", "must be from 1 to %d; for more, use shards", limits.Concurrency)
	case s.Rate > limits.Rate:
		return setting.Errorf("rate", "is over the limit of %d/s", limits.Rate)
	case s.Concurrency > 0 && s.Rate > 0:
		return setting.Errorf("rate", "is an open loop and `concurrency` a closed one; keep one of them")
	}
	return nil
}

func (s Stage) level() float64 { return float64(s.Concurrency) + float64(s.Rate) }

func (t Traffic) steady() Stage {
	s := Stage{Duration: cmp.Or(t.Duration, setting.Duration(forever)), Concurrency: t.Concurrency, Rate: t.Rate}
	if s.level() == 0 {
		s.Concurrency = defaultConcurrency
	}
	return s
}

func (t Traffic) stages() []Stage {
	if len(t.Stages) > 0 {
		return t.Stages
	}
	return []Stage{t.steady()}
}

// Open reports whether sessions arrive at a rate.
func (t Traffic) Open() bool {
	return slices.ContainsFunc(t.stages(), func(s Stage) bool { return s.Rate > 0 })
}

// Count gives the number of sessions, or 0 if only time ends the load.
func (t Traffic) Count() int {
	if t.Sessions == 0 && t.Length() == 0 {
		return t.steady().Concurrency
	}
	return t.Sessions
}

// Length gives the time for which sessions start, or 0 if only their count ends the load.
func (t Traffic) Length() time.Duration {
	total := t.Duration.D()
	for _, stage := range t.Stages {
		total += stage.Duration.D()
	}
	return total
}

// Level gives the sessions that a closed loop keeps in flight at this time of
// the run; ok is false once the load is over.
func (t Traffic) Level(elapsed time.Duration) (level int, ok bool) {
	previous := 0.0
	for _, stage := range t.stages() {
		if elapsed < stage.Duration.D() {
			if !stage.Ramp {
				return stage.Concurrency, true
			}
			return int(math.Ceil(previous + (stage.level()-previous)*float64(elapsed)/float64(stage.Duration))), true
		}
		elapsed, previous = elapsed-stage.Duration.D(), stage.level()
	}
	return 0, false
}

// Due gives the time at which an open loop starts its nth session, from 1; ok
// is false if the load is over by then. It is where the area under the rate
// reaches n-1.
func (t Traffic) Due(n int) (due time.Duration, ok bool) {
	left, from := float64(n-1), 0.0
	for _, stage := range t.stages() {
		to, seconds := stage.level(), stage.Duration.D().Seconds()
		if !stage.Ramp {
			from = to
		}
		if area := (from + to) / 2 * seconds; left >= area-1e-9 {
			left, due, from = max(left-area, 0), due+stage.Duration.D(), to
			continue
		}
		if left > 0 {
			slope := (to - from) / seconds
			due += time.Duration(math.Round(2 * left / (from + math.Sqrt(from*from+2*slope*left)) * float64(time.Second)))
		}
		return due, true
	}
	return 0, false
}
