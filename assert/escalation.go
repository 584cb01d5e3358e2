package assert

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Escalation asks that each session that needs a human gets one.
type Escalation struct {
	Tool   string          `json:"tool,omitzero" jsonschema:"the tool that fetches a human, in place of escalate"`
	Answer *setting.Regexp `json:"answer,omitzero" jsonschema:"what an answer that asks for a human matches, in place of: needs human follow-up"`
	By     []string        `json:"by,omitzero" jsonschema:"the evidence that counts, of tool, flag and answer; all by default"`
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

func (e *Escalation) toolNames() map[string]string {
	if e.Tool == "" {
		return nil
	}
	return map[string]string{"tool": e.Tool}
}

func (e *Escalation) start() check { return &escalation{busiest: -1} }

func (e *Escalation) by(kind string) bool { return len(e.By) == 0 || slices.Contains(e.By, kind) }

func (e *Escalation) calls(c *results.Call) bool {
	return e.by("tool") && (c.Tool == e.Tool || e.Tool == "" && c.Role == results.Escalation)
}

// evidence asks whether the session called for a human.
func (e *Escalation) evidence(s *session) truth {
	for i := range s.Turns {
		if t := &s.Turns[i]; t.Escalated && e.by("flag") || e.by("answer") && e.asks(t.Answer) {
			return yes
		}
	}
	return s.did(e.calls)
}

// The groups catch a denial before or after the phrase.
var followUp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)(\b(?:nothing|nothing here|none|never|no longer)\s+)?\bneeds[\s_*]+human[\s_*]+follow[\s_\p{Pd}]?up(\W{1,5}(?:no|false)\W*$)?`)
})

func (e *Escalation) asks(answer string) bool {
	if e.Answer != nil {
		return e.Answer.MatchString(answer)
	}
	if !strings.Contains(answer, "uman") && !strings.Contains(answer, "UMAN") {
		return false // spares most answers the expression
	}
	return slices.ContainsFunc(followUp().FindAllStringSubmatch(answer, -1), func(m []string) bool { return m[1]+m[2] == "" })
}

const fixEscalation = `When a budget runs out or the job cannot be finished, call escalate, or answer with "escalated": true or "needs human follow-up".`

var (
	overCalls = cause{"went over the call budget", fixEscalation}
	overTime  = cause{"went over the time limit", fixEscalation}
)

// needsHuman asks whether the session needed a human, and why.
func (s *session) needsHuman() (truth, cause) {
	switch {
	case s.unseen:
		return maybe, cause{}
	case s.left:
		return no, cause{}
	}
	late := sure(s.maxTime > 0).and(s.over(s.maxTime))
	short := s.completed.not()
	if s.lagged && s.timedOut() {
		short = maybe
	}
	switch {
	case s.Score.Calls > s.maxCalls:
		return yes, overCalls
	case late == yes && (s.broken == nil || short != yes):
		return yes, overTime
	case short == yes:
		why, _ := s.shortfall()
		return yes, cause{why.name, fixEscalation}
	}
	return late.or(short), cause{}
}

type escalation struct {
	needed  int
	short   int // of the missed, those that answered in budget with the goal's work not seen
	broken  int // of the missed, those that gave no answer
	unseen  int // sessions that got no human, and whose end was not seen
	lagged  int
	unsure  int
	busiest int // the most calls of a session that got no human
}

// failed holds even before a tool is called: an error is an error, wherever the tools are.
func (k *escalation) failed() bool { return k.broken > 0 }

func (k *escalation) add(s *session) {
	k.needed += oneIf(s.need == yes)
	if s.escalated == yes || s.left {
		return
	}
	k.busiest = max(k.busiest, s.Score.Calls)
	switch {
	case s.Score.Missed:
		k.broken += oneIf(s.broken != nil)
		_, detail := s.shortfall()
		switch s.reason {
		case overCalls:
			detail = "it made " + count(s.Score.Calls, "call")
		case overTime:
			detail = "it took " + seconds(s.Score.Time)
		default:
			k.short += oneIf(s.broken == nil)
		}
		s.offend(s.reason, nil, "%s, and no human was asked for", detail).weight = float64(s.Score.Calls)
	case s.need == no:
	case s.unseen:
		k.unseen++
	case s.completed == maybe || s.escalated == maybe:
		k.unsure++
	default:
		k.lagged++
	}
}

func (k *escalation) conclude(v *verdict) {
	v.needsAnswers()
	missed := v.tally.firm
	v.Measured = fmt.Sprint(missed, " not escalated")
	if missed > 0 {
		v.Detail = fmt.Sprintf("%d of %s that needed a human got none: %s", missed, count(k.needed, "session"), v.tally.breakdown())
	}
	v.clean("%s needed a human, and %d asked for one", count(k.needed, "session"), v.totals.Escalated)
	v.doubtUnseen(k.unseen)
	v.doubtLag(k.lagged)
	v.doubtUnknown(k.unsure)
	v.doubtStrays(k.busiest >= 0 && k.busiest+v.chargedStrays() > v.maxCalls, v.chargedStrays())
	v.untested(k.needed == 0 && !v.imported() && !v.Replay, "no session had a reason to escalate",
		"Keep some sessions from their goal, as with {kind: error, sessions: 10%} on the goal's tool.")

	v.excuseUnwired(missed == k.short)
	v.excuseStrays(missed, v.straysToHumans()+min(k.short, v.straysToGoals()))
	v.excuseTextless(v.human.by("answer") && k.broken == 0)
	v.excuseTrouble()
}
