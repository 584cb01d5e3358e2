package assert

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A verdict is a check's result in the making. The check states its findings
// in any order: until settle, the verdict is only pass or fail.
type verdict struct {
	results.Check
	tally        *tally
	allWell      string // what the check looked at, said only if it passes
	needsAnswers bool   // so the check is left out where badday only served the tools

	doubts  []gap // each keeps it from passing
	excuses []gap // each keeps it from failing
}

func (t *tally) verdict(r *run) *verdict {
	v := &verdict{tally: t, Check: results.Check{
		Name: t.name, Verdict: results.Pass, Rule: "max 0", Sessions: t.offenders, Worst: t.worst.id,
	}}
	v.blame(r, t.firm)
	for _, c := range t.causes {
		v.cite(c.cause, c.n)
	}
	var crash string
	func() {
		defer survive(&crash)
		t.check.conclude(r, v)
	}()
	v.excuse(crashed("the check broke", crash))
	v.doubt(crashed("the check broke", cmp.Or(crash, t.crash)))
	if r.sessions == 0 && !v.failed() {
		v.Detail, v.doubts = "", []gap{r.noSessions()}
	}
	v.settle()
	var quoted setting.Secrets // the detail may quote a logged answer or error
	quoted.AddShapes(v.Detail)
	v.Detail = quoted.RedactText(v.Detail)
	return v
}

// settle weighs the finding against the gaps in the evidence.
func (v *verdict) settle() {
	switch {
	case v.failed() && len(v.excuses) > 0:
		v.Verdict, v.Fix = results.Inconclusive, v.excuses[0].fix
		v.say("but %s", v.excuses[0].why)
	case v.failed():
	case len(v.doubts) > 0:
		v.Verdict, v.Untested = results.Inconclusive, true
		for _, g := range v.doubts {
			v.Fix, v.Untested = cmp.Or(v.Fix, g.fix), v.Untested && g.untested
			v.say("%s", g.why)
		}
	default:
		v.Detail = strings.Trim(v.allWell+"; "+v.Detail, "; ")
	}
}

func (v *verdict) doubt(gaps ...gap) { v.doubts = append(v.doubts, open(gaps)...) }

func (v *verdict) excuse(gaps ...gap) { v.excuses = append(v.excuses, open(gaps)...) }

func (v *verdict) failed() bool { return v.Verdict == results.Fail }

func (v *verdict) fail(fix string) { v.Verdict, v.Fix = results.Fail, fix }

// blame makes the value a number of offending sessions, and fails if there are any.
func (v *verdict) blame(r *run, sessions int) {
	v.Value, v.Measured = float64(sessions), count(sessions, "session")
	if sessions > 0 {
		v.fail(v.tally.causes[0].fix)
		v.Detail = fmt.Sprintf("%d of %s: %s; in the worst, %s", sessions, count(r.sessions, "session"), v.tally.causes, v.tally.worst.detail)
	}
}

// failFor fails the check for what the run as a whole shows, n times.
func (v *verdict) failFor(c cause, n int, detail string) {
	if !v.failed() {
		v.Detail = ""
		v.fail(c.fix)
	}
	v.cite(c, n)
	v.say("%s", detail)
}

func (v *verdict) cite(c cause, n int) {
	if v.Causes == nil {
		v.Causes = map[string]int{}
	}
	v.Causes[c.name] += n
}

// say adds a clause to the detail.
func (v *verdict) say(format string, args ...any) {
	if v.Detail != "" {
		v.Detail = strings.TrimSuffix(v.Detail, ".") + "; "
	}
	v.Detail += fmt.Sprintf(format, args...)
}
