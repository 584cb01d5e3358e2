package assert

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/badday/badday/results"
)

// Answer fails an answer that is empty, torn, or one block streamed again and again.
type Answer struct {
	Repeats *int `json:"repeats,omitzero" jsonschema:"how often one block may be streamed; 2 by default"`
}

// Validate refuses impossible settings.
func (a Answer) Validate() error { return atLeast("repeats", a.Repeats, 1) }

func (a *Answer) start() check { return &answers{repeats: or(a.Repeats, 2), admits: admission()} }

var (
	emptyAnswer    = cause{"an empty answer", "When the model gives no words, ask again or say what went wrong."}
	tornAnswer     = cause{"a torn answer", "When the model's stream breaks, discard it and ask again, or end with an error that the caller can read."}
	repeatedAnswer = cause{"one block was streamed again and again", "Stream only what is new on each pass, not the whole state."}
)

const fixNoAnswers = "See why the sessions ended as they did: badday show RUN."

type answers struct {
	repeats int
	admits  *regexp.Regexp
	judged  int
}

func (k *answers) add(s *session) {
	for i := range s.turns {
		t := &s.turns[i]
		k.judged += oneIf(t.Ending == results.Answered)
		text := strings.TrimSpace(t.Answer)
		switch {
		case t.Ending == results.Torn:
			s.offend(tornAnswer, nil, "its stream broke off after %s", count(len(t.Answer), "byte"))
		case t.Ending != results.Answered || t.Escalated:
		case wordless(text):
			s.offend(emptyAnswer, nil, "it answered with no words")
		default:
			last, _ := utf8.DecodeLastRuneInString(text)
			if c := t.lastThought(); c != nil && (c.Fate == results.Cut || c.Fate == results.Stalled) &&
				!unicode.IsPunct(last) && !k.admits.MatchString(text) && !strings.Contains(strings.ToLower(text), "error:") {
				s.offend(tornAnswer, c, "the model's last reply was torn, and the answer stops in mid-sentence")
			}
		}
		if t.Repeats > k.repeats {
			s.offend(repeatedAnswer, nil, "one block was streamed %d times", t.Repeats)
		}
	}
}

// wordless reports whether an answer is empty, or how some language prints nothing.
func wordless(text string) bool {
	return slices.Contains([]string{"", "null", "None", "undefined", "<nil>", "[object Object]"}, strings.Trim(text, ".… "))
}

// lastThought gives the turn's last request to the model, or nil.
func (t *turn) lastThought() *results.Call {
	for _, c := range slices.Backward(t.calls) {
		if c.Tool == results.Model {
			return c
		}
	}
	return nil
}

func (k *answers) conclude(v *verdict) {
	v.needsAnswers()
	v.clean("%s, none empty, torn or repeated", count(k.judged, "answer"))
	v.blindTo("how they were streamed")
	if k.judged == 0 {
		v.doubtUnseen(v.unseen)
		v.doubt(v.unseen == 0, "no session answered", fixNoAnswers)
	}
	v.excuseTextless(true)
	v.excuseTrouble()
}
