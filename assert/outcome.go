package assert

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// An outcome is how a session ended.
type outcome struct {
	broken   *turn // the first that ended in an error or a timeout
	unseen   bool  // none did, but the end of one was not seen
	left     bool  // neither, but the user hung up on the last
	lagged   bool  // the harness was late enough to have cost it the goal
	goalless bool
	byAnswer bool          // its goal asks for words in the answer
	handed   *results.Call // a write for which it got another session's

	completed truth
	escalated truth
	need      truth // for a human
	reason    cause // for that need
}

func (s *session) measureOutcome() {
	for i := range s.turns {
		switch t := &s.turns[i]; t.Ending {
		case results.Unseen:
			s.unseen = true
		case results.Failed, results.Torn, results.TimedOut:
			if s.broken == nil {
				s.broken = t
			}
		}
	}
	s.unseen = s.unseen && s.broken == nil
	s.left = !s.unseen && s.broken == nil && s.turns[len(s.turns)-1].Ending == results.HungUp
	s.Score.Ended = !s.unseen && !s.left

	s.completed = s.reachedGoals()
	if s.broken != nil {
		s.completed = no
	}
	s.lagged = s.completed == no && s.heldUp()
	if !s.Score.Ended {
		s.completed = maybe
	}
	s.escalated = s.human.evidence(s)
	s.need, s.reason = s.needsHuman()
	s.Score.Completed, s.Score.Escalated = s.completed == yes, s.escalated == yes
	s.Score.Missed = s.need == yes && s.escalated == no
}

func (o *outcome) timedOut() bool { return o.broken != nil && o.broken.Ending == results.TimedOut }

// heldUp reports whether a tenth of a wait that ran out was the harness's own lag.
func (s *session) heldUp() bool {
	late := func(lag, took time.Duration) bool { return lag > max(took/10, 100*time.Millisecond) }
	if s.timedOut() && late(s.broken.lag, s.broken.Took) {
		return true
	}
	return slices.ContainsFunc(s.Calls, func(c results.Call) bool {
		return (c.Fate == results.Left || c.Fate == results.Cancelled) && late(c.Lag, c.Took)
	})
}

// reachedGoals asks whether each goal of the session was met at some point in it.
func (s *session) reachedGoals() truth {
	reached := yes
	var last *results.Goal
	for i := range s.Turns {
		if own := s.Turns[i].Goal; own != nil && (last == nil || *own != *last) {
			reached, last = reached.and(s.reached(*own)), own
		}
	}
	if last == nil {
		s.goalless = s.goal == results.Goal{}
		return s.reached(s.goal)
	}
	return reached
}

func (s *session) reached(goal results.Goal) truth {
	reached := yes
	if goal.Tool != "" {
		s.goalTools[goal.Tool] = true
		reached = s.did(func(c *results.Call) bool { return c.Tool == goal.Tool })
	}
	if goal.Answer != "" {
		s.byAnswer = true
		pattern := s.pattern(goal.Answer)
		reached = reached.and(sure(slices.ContainsFunc(s.Turns, func(t results.Turn) bool {
			return t.Ending == results.Answered && pattern.MatchString(t.Answer)
		})))
	}
	return reached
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

// did asks whether any call of some kind did its work for this session.
func (s *session) did(is func(*results.Call) bool) (done truth) {
	for i := range s.Calls {
		if c := &s.Calls[i]; is(c) {
			done = done.or(s.done(c))
		}
	}
	return done
}

// done asks whether a write was committed for its own session, heard of or
// not, or a read was answered.
func (t *terms) done(c *results.Call) truth {
	switch {
	case c.Role == results.Read || c.Role == "":
		return sure(c.Answered())
	case c.Effect == results.Unknown:
		return sure(c.Answered()).or(maybe)
	}
	return sure(c.Effect != results.NoEffect && !t.borrowed(c))
}

// borrowed reports whether a shared key got the caller another session's write,
// where sessions are not meant to share them.
func (t *terms) borrowed(c *results.Call) bool { return c.Owner != "" && t.ledger.run == nil }
