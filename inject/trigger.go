package inject

import (
	"math"
	"time"
)

// An occasion is a session's nth call to a tool, or its nth turn.
type occasion struct {
	session, nth int
	elapsed      time.Duration
}

// A trigger decides when a rule strikes one of its tools. Each decision is a
// hash of seed, rule, session ordinal, tool and call number, so one session meets
// the same faults whatever the others do. A saved seed depends on this very hash.
type trigger struct {
	salt       uint64 // of seed and rule
	times, add uint64 // the tool's name, as what it does to a hash
	share      uint64 // of sessions, in billionths
}

const billion = 1_000_000_000

func newTrigger(r *Rule, salt uint64, tool string) trigger {
	t := trigger{salt: salt, times: 1}
	for _, b := range []byte(tool) {
		t.times, t.add = t.times*31, t.add*31+uint64(b)
	}
	if r.Sessions != nil {
		t.share = uint64(math.Round(float64(*r.Sessions) * billion))
	}
	return t
}

func (a *armed) strikes(at occasion) bool {
	return a.Nth.holds(at.nth) && a.During.holds(at.elapsed, a.Every.D()) &&
		(a.Sessions == nil || a.chooses(at.session)) && (a.Chance == nil || a.draw(at, forChance) < float64(*a.Chance))
}

// The uses of a draw, which must not depend on each other.
const (
	forTime = iota + 1
	forChance
)

// draw gives a number between 0 and 1.
func (t *trigger) draw(at occasion, use uint64) float64 {
	hash := mix(mix(mix(t.salt, uint64(at.session)), uint64(at.nth))*t.times+t.add, use)
	return (float64(int64(hash>>12)) + 0.5) / (1 << 52)
}

// chooses spreads a share evenly over the ordinals: a session is chosen each
// time that the running total passes a whole number. Each rule starts its total
// elsewhere, so that two rules do not always choose the same sessions.
func (t *trigger) chooses(n int) bool {
	return n > 0 && (t.salt%billion+uint64(n)*t.share)%billion < t.share
}

// mix is the SplitMix64 finaliser over two words.
func mix(a, b uint64) uint64 {
	x := a*0xd1342543de82ef95 + (b+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
