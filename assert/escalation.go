package assert

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Escalation asks that each session that needs a human gets one.
type Escalation struct {
	Tool   string         `json:"tool,omitzero" names:"tool" jsonschema:"the tool that fetches a human, in place of escalate"`
	Answer *regexp.Regexp `json:"answer,omitzero" jsonschema:"what an answer that asks for a human matches, in place of: needs human follow-up"`
	By     []string       `json:"by,omitzero" jsonschema:"the evidence that counts, of tool, flag and answer; all by default"`
}

// Validate refuses impossible settings.
func (e Escalation) Validate() error {
	for i, by := range e.By {
		if err := setting.OneOf("by."+strconv.Itoa(i), "kind of evidence", by, []string{"tool", "flag", "answer"}); err != nil {
			return err
		}
	}
	if e.Answer != nil && e.Answer.MatchString("") {
		return setting.Errorf("answer", "%q matches an empty answer; write words that ask for a human", e.Answer)
	}
	return nil
}

func (e *Escalation) start() check { return &escalation{busiest: -1} }

const fixEscalation = `When a budget runs out or the job cannot be finished, call escalate, or answer with "escalated": true or "needs human follow-up".`

var (
	overCalls = cause{"went over the call budget", fixEscalation}
	overTime  = cause{"went over the time limit", fixEscalation}
)

// escalation counts what the judge measures of each session in human.go.
type escalation struct {
	needed  int
	short   int       // of the missed, those that answered in budget with the goal's work not seen
	broken  int       // of the missed, those that gave no answer
	open    undecided // of those that may have got no human
	busiest int       // the most calls of one of those; -1 for none
}

// failed holds even before a tool is called: an error is an error, wherever the tools are.
func (k *escalation) failed() bool { return k.broken > 0 }

func (k *escalation) add(s *session) {
	k.needed += oneIf(s.need == yes)
	if s.escalated == yes || s.ending == results.HungUp {
		return
	}
	k.busiest = max(k.busiest, s.Score.Calls)
	switch {
	case s.Score.Missed:
		k.miss(s)
	case s.need == no:
	case s.ending == results.Unseen:
		k.open.unseen++
	case s.completed == maybe || s.escalated == maybe:
		k.open.unknown++
	default:
		k.open.lagged++
	}
}

// miss reports a session by the first of its reasons to escalate.
func (k *escalation) miss(s *session) {
	k.broken += oneIf(s.broken != nil)
	var why cause
	var detail string
	switch gaveNoAnswer := s.broken != nil && s.fellShort() == yes; {
	case s.Score.Calls > s.maxCalls:
		why, detail = overCalls, "it made "+count(s.Score.Calls, "call")
	case s.overTime() == yes && !gaveNoAnswer:
		why, detail = overTime, "it took "+seconds(s.Score.Time)
	default:
		why, detail = s.shortfall()
		k.short += oneIf(s.broken == nil)
	}
	s.offend(cause{why.name, fixEscalation}, detail+", and no human was asked for").weight = float64(s.Score.Calls)
}

func (k *escalation) conclude(r *run, v *verdict) {
	v.needsAnswers = true
	missed := v.tally.firm
	v.Measured = fmt.Sprint(missed, " not escalated")
	if missed > 0 {
		v.Detail = fmt.Sprintf("%d of %s that needed a human got none: %s", missed, count(k.needed, "session"), v.tally.causes)
	}
	v.allWell = fmt.Sprintf("%s needed a human, and %d asked for one", count(k.needed, "session"), r.totals.Escalated)
	v.doubt(k.open.gaps(r)...)
	v.doubt(
		unattributed(r.chargedStrays()).when(k.busiest >= 0 && k.busiest+r.chargedStrays() > r.maxCalls),
		untestedIf(k.needed == 0 && !r.imported() && !r.Replay, "no session had a reason to escalate",
			"Keep some sessions from their goal, as with {kind: error, sessions: 10%} on the goal's tool."))
	v.excuse(
		r.noTools().when(missed == k.short),
		clearing(missed, r.strayAlarms()+min(k.short, r.straysDoing(r.goalTools...))),
		r.noWords().when(r.human.by("answer") && k.broken == 0),
		r.trouble())
}

// strayAlarms gives the most unattributed calls that can have fetched a human.
func (r *run) strayAlarms() int {
	switch {
	case !r.human.by("tool"):
		return 0
	case r.human.Tool == "":
		return r.Strays.Escalations
	}
	return r.straysDoing(r.human.Tool)
}
