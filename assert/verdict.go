package assert

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/badday/badday/results"
)

// A verdict is a check's result in the making.
type verdict struct {
	results.Check
	*run
	tally   *tally
	allWell string
	omitted bool
}

func (t *tally) verdict(r *run) *verdict {
	v := &verdict{run: r, tally: t, Check: results.Check{
		Name: t.name, Verdict: results.Pass, Rule: "max 0", Sessions: t.offenders, Worst: t.worst.id,
	}}
	v.offending(t.firm)
	for c, n := range t.causes {
		v.cite(c, n)
	}
	crash := t.crash
	if !survive(&crash, func() { t.check.conclude(v) }) {
		v.Verdict = results.Inconclusive
	}
	v.doubt(crash != "", "the check broke: "+crash, fixCrash)
	if r.sessions == 0 && v.Verdict != results.Fail {
		v.Verdict, v.Detail, v.Fix = results.Inconclusive, "no session was seen", r.fixSessions()
	}
	if v.Verdict == results.Pass {
		v.Detail = strings.Trim(v.allWell+"; "+v.Detail, "; ")
	}
	return v
}

func (v *verdict) cite(c cause, n int) {
	if v.Causes == nil {
		v.Causes = map[string]int{}
	}
	v.Causes[c.name] += n
}

// offending makes the value a number of offending sessions, and fails if there are any.
func (v *verdict) offending(n int) {
	v.Value, v.Measured = float64(n), count(n, "session")
	if n > 0 {
		v.fail(fmt.Sprintf("%d of %s: %s", n, count(v.sessions, "session"), v.tally.breakdown()))
		v.say("in the worst, %s", v.tally.worst.detail)
	}
}

// fail fails the check, with the fix for its most frequent cause.
func (v *verdict) fail(detail string) {
	v.Verdict, v.Detail = results.Fail, detail
	if causes := v.tally.ranked(); len(causes) > 0 {
		v.Fix = causes[0].fix
	}
}

// failFor fails the check for what the run as a whole shows.
func (v *verdict) failFor(c cause, n int, format string, args ...any) {
	if v.Verdict != results.Fail {
		v.Verdict, v.Detail, v.Fix = results.Fail, "", c.fix
	}
	v.cite(c, n)
	v.say(format, args...)
}

// say adds a clause to the detail.
func (v *verdict) say(format string, args ...any) {
	if v.Detail != "" {
		v.Detail = strings.TrimSuffix(v.Detail, ".") + "; "
	}
	v.Detail += fmt.Sprintf(format, args...)
}

// clean says what the check looked at, in words that are used only if it passes.
func (v *verdict) clean(format string, args ...any) { v.allWell = fmt.Sprintf(format, args...) }

// blindTo says what a check that passes on a log could not look at.
func (v *verdict) blindTo(what string) {
	if v.imported() {
		v.allWell += ", though a log does not show " + what
	}
}

// doubt keeps the check from passing. A failure stands.
func (v *verdict) doubt(when bool, why, fix string) {
	if when && v.Verdict != results.Fail {
		v.Verdict, v.Fix, v.Untested = results.Inconclusive, cmp.Or(v.Fix, fix), false
		v.say("%s", why)
	}
}

// untested is the doubt of a check that had nothing to judge.
func (v *verdict) untested(when bool, why, fix string) {
	only := v.Untested || when && v.Verdict == results.Pass
	v.doubt(when, why, fix)
	v.Untested = only
}

// excuse keeps the check from failing. A pass stands.
func (v *verdict) excuse(when bool, why, fix string) {
	if when && v.Verdict == results.Fail {
		v.Verdict, v.Fix = results.Inconclusive, fix
		v.say("but %s", why)
	}
}
