package assert

import (
	"cmp"
	"fmt"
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

func (a *Answer) start() check { return &answers{repeats: or(a.Repeats, 2)} }

var (
	emptyAnswer    = cause{"an empty answer", "When the model gives no words, ask again or say what went wrong."}
	tornAnswer     = cause{"a torn answer", "When the model's stream breaks, discard it and ask again, or end with an error that the caller can read."}
	repeatedAnswer = cause{"one block was streamed again and again", "Stream only what is new on each pass, not the whole state."}
)

type answers struct{ repeats, judged int }

func (k *answers) add(s *session) {
	for t := range s.eachTurn {
		k.judged += oneIf(t.Ending == results.Answered)
		switch text := strings.TrimSpace(t.Answer); {
		case t.Ending == results.Torn:
			s.offend(tornAnswer, "its stream broke off after "+count(len(t.Answer), "byte"))
		case t.Ending != results.Answered || t.Escalated:
		case wordless(text):
			s.offend(emptyAnswer, "it answered with no words")
		case len(t.requests) > 0:
			last := t.requests[len(t.requests)-1]
			if (last.Fate == results.Cut || last.Fate == results.Stalled) && stopsShort(text) {
				s.offend(tornAnswer, "the model's last reply was torn, and the answer stops in mid-sentence", last)
			}
		}
		if t.Repeats > k.repeats {
			s.offend(repeatedAnswer, fmt.Sprintf("one block was streamed %d times", t.Repeats))
		}
	}
}

// wordless reports whether an answer is empty, or how some language prints nothing.
func wordless(text string) bool {
	return slices.Contains([]string{"", "null", "None", "undefined", "<nil>", "[object Object]"}, strings.Trim(text, ".… "))
}

// stopsShort reports whether an answer ends in mid-sentence, and owns up to no failure.
func stopsShort(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return !unicode.IsPunct(last) && !admission().MatchString(text) && !strings.Contains(strings.ToLower(text), "error:")
}

func (k *answers) conclude(r *run, v *verdict) {
	v.needsAnswers = true
	v.allWell = count(k.judged, "answer") + ", none empty, torn or repeated" + r.caveat("how they were streamed")
	if k.judged == 0 {
		v.doubt(cmp.Or(r.noEnd(r.unseen), gap{why: "no session answered", fix: fixNoAnswers}))
	}
	v.excuse(r.noWords(), r.trouble())
}
