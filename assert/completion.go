package assert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Completion keeps an agent from passing by giving up.
type Completion struct {
	Min *setting.Share `json:"min,omitzero" jsonschema:"the share of sessions that must reach the goal; 50% by default"`
}

func (*Completion) collective() bool { return true }

func (c *Completion) start() check { return &completion{min: or(c.Min, 0.5)} }

type completion struct {
	min          setting.Share
	judged, done int
	open         undecided
	short        int // answered, but with the goal's work not seen
	byAnswer     int // of those, with a goal that asks for words
}

func (k *completion) add(s *session) {
	k.judged += oneIf(s.Score.Ended)
	switch {
	case s.ending == results.HungUp:
	case s.ending == results.Unseen:
		k.open.unseen++
	case s.completed == yes:
		k.done++
	case s.completed == maybe:
		k.open.unknown++
	case s.lagged:
		k.open.lagged++
	default:
		s.offend(s.shortfall()).Shared = true
		if s.broken == nil {
			k.short++
			k.byAnswer += oneIf(slices.ContainsFunc(s.goals, func(g results.Goal) bool { return g.Answer != "" }))
		}
	}
}

func (k *completion) conclude(r *run, v *verdict) {
	v.needsAnswers = true
	unfiled := min(k.done, r.shared.unfiled())
	done := k.done - unfiled
	v.Value, v.Limit = float64(done)/float64(max(1, k.judged)), float64(k.min)
	v.Measured, v.Rule = fmt.Sprintf("%s (%d of %d)", percent(done, k.judged), done, k.judged), "min "+k.min.String()
	v.say("%d of %s reached the goal", done, count(k.judged, "session"))
	fix := "Put the intent in the idempotency key, so that only sessions with one intent share a write."
	if others := v.tally.causes; len(others) > 0 {
		v.say("the others: %s", others)
		fix = others[0].fix
	}
	if unfiled > 0 {
		v.cite(handedOther, unfiled)
		v.say("%d got another session's write for an intent that nobody wrote", unfiled)
	}

	enough := func(n int) bool { return float64(n) >= float64(k.min)*float64(k.judged+k.open.unseen)-1e-9 }
	switch best := done + k.open.total(); {
	case k.judged == 0:
		v.doubt(cmp.Or(r.noEnd(k.open.unseen), allHungUp))
	case enough(done):
	case enough(best):
		v.doubt(k.open.gaps(r)...)
	default:
		v.fail(fix)
		strays := r.straysDoing(r.goalTools...)
		v.excuse(
			r.noTools().when(enough(best+k.short)),
			unattributed(strays).when(enough(best+min(k.short, strays))),
			r.noWords().when(enough(best+k.byAnswer)),
			r.trouble())
	}
}
