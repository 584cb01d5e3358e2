package assert

import (
	"fmt"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Completion keeps an agent from passing by giving up.
type Completion struct {
	Min *setting.Share `json:"min,omitzero" jsonschema:"the share of sessions that must reach the goal; 50% by default"`
}

func (*Completion) collective() bool { return true }

func (c *Completion) start() check { return &completion{min: or(c.Min, 0.5)} }

var (
	endedInError = cause{"ended in an error", "Catch a tool's or the model's failure, hand it to the model or retry it, and always answer."}
	timedOut     = cause{"timed out", "Give each call a deadline, and each session a time budget that leaves time to answer."}
	handedOther  = cause{"got another session's write", "Put the session in the idempotency key, so that no two sessions share one."}
	shortOfGoal  = cause{"answered short of the goal", "See what the worst session gave up on; a failed read or a refused write can be retried."}
)

// shortfall says why a session did not reach its goal.
func (s *session) shortfall() (cause, string) {
	switch t := s.broken; {
	case s.timedOut():
		return timedOut, "no answer came in " + seconds(t.Took)
	case t != nil:
		return endedInError, fmt.Sprintf("it ended in an error: %.200s", t.Error)
	case s.handed != nil:
		return handedOther, fmt.Sprintf("%s replayed another session's %s", s.handed.Tool, s.handed.ResultID)
	}
	return shortOfGoal, "it answered without reaching the goal"
}

type completion struct {
	min          setting.Share
	judged, done int
	unsure       int // by a write of unknown outcome
	lagged       int
	short        int // answered, but with the goal's work not seen
	byAnswer     int // of those, with a goal that asks for words
}

func (k *completion) add(s *session) {
	if !s.Score.Ended {
		return
	}
	k.judged++
	switch {
	case s.completed == yes:
		k.done++
	case s.completed == maybe:
		k.unsure++
	case s.lagged:
		k.lagged++
	default:
		k.short += oneIf(s.broken == nil)
		k.byAnswer += oneIf(s.broken == nil && s.byAnswer)
		why, detail := s.shortfall()
		s.offend(why, nil, "%s", detail).Shared = true
	}
}

func (k *completion) conclude(v *verdict) {
	v.needsAnswers()
	unfiled := min(k.done, v.ledger.unfiled())
	done, all := k.done-unfiled, k.judged+v.unseen
	enough := func(n int) bool { return float64(n) >= float64(k.min)*float64(all)-1e-9 }
	v.Value, v.Limit = float64(done)/float64(max(1, k.judged)), float64(k.min)
	v.Measured, v.Rule = fmt.Sprintf("%s (%d of %d)", percent(done, k.judged), done, k.judged), "min "+k.min.String()
	v.Detail = fmt.Sprintf("%d of %s reached the goal", done, count(k.judged, "session"))
	if v.tally.offenders > 0 {
		v.say("the others: %s", v.tally.breakdown())
	}
	if unfiled > 0 {
		v.cite(handedOther, unfiled)
		v.say("%d got another session's write for an intent that nobody wrote", unfiled)
	}
	switch best := done + k.unsure + k.lagged + v.unseen; {
	case enough(done):
	case enough(best):
		v.doubtUnseen(v.unseen)
		v.doubtLag(k.lagged)
		v.doubtUnknown(k.unsure)
	default:
		v.Fix = "Put the intent in the idempotency key, so that only sessions with one intent share a write."
		v.fail(v.Detail)
		v.excuseUnwired(enough(best + k.short))
		v.excuse(enough(best+min(k.short, v.straysToGoals())), strays(v.straysToGoals()), fixStrays)
		v.excuseTextless(enough(best + k.byAnswer))
		v.excuseTrouble()
	}
	if k.judged == 0 && v.Verdict == results.Pass {
		v.doubtUnseen(v.unseen)
		v.doubt(v.unseen == 0, "every user hung up", fixHangups)
	}
}

const fixHangups = "Let some sessions run to their end, with chance or sessions on the hangup rule."
