package assert

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// An outcome is how a session ended.
type outcome struct {
	ending results.Ending
	broken *turn          // the first that ended in an error or a timeout
	goals  []results.Goal // its prompts' own, or else the scenario's

	completed truth
	lagged    bool // it did not, but the harness was late enough to have cost it the goal
	escalated truth
	need      truth // for a human
}

func (s *session) measureOutcome() {
	s.ending, s.broken = s.end()
	s.listGoals()
	s.Score.Ended = s.ending != results.Unseen && s.ending != results.HungUp
	switch {
	case !s.Score.Ended:
		s.completed = maybe
	case s.broken == nil:
		s.completed = yes
		for _, goal := range s.goals {
			s.completed = s.completed.and(s.reached(goal))
		}
	}
	s.lagged = s.completed == no && s.heldUp()
	s.escalated, s.need = s.askedForHuman(), s.needsHuman()
	s.Score.Completed, s.Score.Escalated = s.completed == yes, s.escalated == yes
	s.Score.Missed = s.need == yes && s.escalated == no
}

// end gives the ending of the session as a whole: that of its first broken
// turn, or else Unseen if any is, or else that of its last.
func (s *session) end() (ending results.Ending, broken *turn) {
	ending = s.turns[len(s.turns)-1].Ending
	for t := range s.eachTurn {
		switch t.Ending {
		case results.Failed, results.Torn, results.TimedOut:
			return t.Ending, t
		case results.Unseen:
			ending = results.Unseen
		}
	}
	return ending, nil
}

func (s *session) listGoals() {
	for t := range s.eachTurn {
		if t.Goal != nil && !slices.Contains(s.goals, *t.Goal) {
			s.goals = append(s.goals, *t.Goal)
		}
	}
	if len(s.goals) == 0 {
		s.goals = append(s.goals, s.goal)
	}
}

// reached asks whether the goal was met at some point in the session.
func (s *session) reached(goal results.Goal) truth {
	if goal.Answer != "" {
		pattern := s.pattern(goal.Answer)
		if !slices.ContainsFunc(s.turns, func(t turn) bool { return t.Ending == results.Answered && pattern.MatchString(t.Answer) }) {
			return no
		}
	}
	if goal.Tool == "" {
		return yes
	}
	return s.did(func(c *results.Call) bool { return c.Tool == goal.Tool })
}

// pattern compiles a goal's expression, which the scenario's loader has vetted.
func (s *session) pattern(text string) *regexp.Regexp {
	if strings.Contains(text, "{{") {
		text = setting.Fill(text, regexp.QuoteMeta(s.Marker), regexp.QuoteMeta(s.ID), s.N)
	}
	if s.patterns[text] == nil {
		if len(s.patterns) == mostNames {
			clear(s.patterns)
		}
		s.patterns[text] = regexp.MustCompile(text)
	}
	return s.patterns[text]
}

// did asks whether any call of some kind, or a copy of one, did its work for this session.
func (s *session) did(kind func(*results.Call) bool) (done truth) {
	for i := range s.Calls {
		if c := &s.Calls[i]; kind(c) {
			done = done.or(s.done(c))
		}
	}
	return done
}

// heldUp reports whether a tenth of a wait that ran out was the harness's own
// lag, or the agent may have given up on a call while the harness stood still.
func (s *session) heldUp() bool {
	const slight = 100 * time.Millisecond
	late := func(lag, took time.Duration) bool { return lag > max(took/10, slight) }
	left := func(c *results.Call) bool { return c.Fate == results.Left || c.Fate == results.Cancelled }
	switch {
	case s.ending == results.TimedOut && late(s.broken.lag, s.broken.length):
		return true
	case s.stalled():
		return s.ending == results.Answered || s.made(func(c *results.Call) bool { return left(c) || c.Lag > slight })
	}
	return s.made(func(c *results.Call) bool { return left(c) && late(c.Lag, c.Took) })
}

// stalled reports whether the harness stood still for long enough to time a call
// out. The call's record may not show that: it waited unread, and was then answered.
func (s *session) stalled() bool {
	return slices.ContainsFunc(s.Turns, func(t results.Turn) bool { return t.Lag > time.Second })
}

// over asks whether a turn took longer than the limit, the harness's own lag aside.
func (s *session) over(limit time.Duration) (over truth) {
	for t := range s.eachTurn {
		switch own := t.length - t.lag; {
		case own > limit, own == limit && t.Ending == results.TimedOut:
			return yes
		case t.length > limit:
			over = maybe
		}
	}
	return over
}

// The ways to fall short of the goal.
var (
	endedInError = cause{"ended in an error", "Catch a tool's or the model's failure, hand it to the model or retry it, and always answer."}
	timedOut     = cause{"timed out", "Give each call a deadline, and each session a time budget that leaves time to answer."}
	handedOther  = cause{"got another session's write", "Put the session in the idempotency key, so that no two sessions share one."}
	shortOfGoal  = cause{"answered short of the goal", "See what the worst session gave up on; a failed read or a refused write can be retried."}
)

// shortfall says why the session did not reach its goal.
func (s *session) shortfall() (why cause, detail string) {
	switch {
	case s.ending == results.TimedOut:
		return timedOut, "no answer came in " + seconds(s.broken.length)
	case s.broken != nil:
		return endedInError, fmt.Sprintf("it ended in an error: %.200s", s.broken.Error)
	case s.handed != nil:
		return handedOther, replayedOther(s.handed)
	}
	return shortOfGoal, "it answered without reaching the goal"
}

func replayedOther(c *results.Call) string {
	return fmt.Sprintf("%.80s replayed another session's %.80s", c.Tool, c.ResultID)
}
