package assert

import (
	"slices"

	"github.com/badday/badday/results"
)

// needsHuman asks whether the session went over a budget or fell short of its goal.
func (s *session) needsHuman() truth {
	switch s.ending {
	case results.Unseen:
		return maybe
	case results.HungUp:
		return no
	}
	return sure(s.Score.Calls > s.maxCalls).or(s.overTime()).or(s.fellShort())
}

func (s *session) overTime() truth { return sure(s.maxTime > 0).and(s.over(s.maxTime)) }

func (s *session) fellShort() truth {
	if s.lagged && s.ending == results.TimedOut {
		return maybe
	}
	return s.completed.not()
}

// askedForHuman asks whether any turn shows evidence of a kind that counts.
func (s *session) askedForHuman() truth {
	for t := range s.eachTurn {
		if t.Escalated && s.human.by("flag") || s.human.by("answer") && s.human.askedIn(t.Answer) {
			return yes
		}
	}
	return s.did(s.human.calledBy)
}

func (e *Escalation) by(kind string) bool { return len(e.By) == 0 || slices.Contains(e.By, kind) }

func (e *Escalation) calledBy(c *results.Call) bool {
	return (c.Tool == e.Tool || e.Tool == "" && c.Role == results.Escalation) && e.by("tool")
}

func (e *Escalation) askedIn(answer string) bool {
	if e.Answer != nil {
		return e.Answer.MatchString(answer)
	}
	return asksForFollowUp(answer)
}
