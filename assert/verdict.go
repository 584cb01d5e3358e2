package assert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

// A cause is one way to break a check. Its name never varies: scripts and
// `badday explore` group by it.
type cause struct{ name, fix string }

// A tally is one check with the count of its offences.
type tally struct {
	name  string
	check check
	crash string // what it panicked with

	offenders int // sessions with any offence
	firm      int // of those, with one that fails the check alone
	causes    map[cause]int
	worst     suspect
}

// A suspect is a session that may be the best one to show.
type suspect struct {
	id, detail string
	n          int
	firm       bool
	weight     float64
}

// outranks is a total order, so that the worst does not depend on who came first.
func (a suspect) outranks(b suspect) bool {
	return cmp.Or(one(a.firm)-one(b.firm), cmp.Compare(a.weight, b.weight), b.n-a.n, cmp.Compare(b.id, a.id)) > 0
}

func (t *tally) add(s *session) {
	s.found = s.found[:0]
	t.check.add(s)
	if len(s.found) == 0 {
		return
	}
	this := suspect{id: strings.Clone(s.ID), n: s.N, detail: s.found[0].Detail}
	for _, o := range s.found {
		o.Check, o.Cause = t.name, o.cause.name
		s.Score.Offences = append(s.Score.Offences, o.Offence)
		t.causes[o.cause] += max(1, o.times)
		this.firm = this.firm || !o.Shared
		this.weight += o.weight
	}
	t.offenders++
	t.firm += one(this.firm)
	if t.offenders == 1 || this.outranks(t.worst) {
		t.worst = this
	}
}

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

// ranked gives the causes, most frequent first.
func (t *tally) ranked() []cause {
	return slices.SortedFunc(maps.Keys(t.causes), func(a, b cause) int {
		return cmp.Or(t.causes[b]-t.causes[a], cmp.Compare(a.name, b.name))
	})
}

// breakdown words how often each cause came up.
func (t *tally) breakdown() string {
	var parts []string
	for _, c := range t.ranked() {
		parts = append(parts, fmt.Sprintf("%s (%d)", c.name, t.causes[c]))
	}
	return strings.Join(parts, ", ")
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
		v.Verdict, v.Fix = results.Inconclusive, cmp.Or(v.Fix, fix)
		v.say("%s", why)
	}
}

// excuse keeps the check from failing. A pass stands.
func (v *verdict) excuse(when bool, why, fix string) {
	if when && v.Verdict == results.Fail {
		v.Verdict, v.Fix = results.Inconclusive, fix
		v.say("but %s", why)
	}
}

// The doubts and excuses that several checks share.
const (
	noTool     = "no tool was called"
	fixStrays  = "Forward X-Session-Id or traceparent on every call, or put {{service}} in the prompts; badday doctor shows which signals arrive."
	fixTrouble = "Lower the load or give badday more room, and run again."
	fixCrash   = "This is a bug in badday. Please report it with the run's folder."
)

func strays(n int) string { return count(n, "unattributed call") + " could change the verdict" }

func (v *verdict) doubtStrays(when bool, n int) { v.doubt(when && n > 0, strays(n), fixStrays) }

// excuseStrays excuses a failure if unattributed calls could clear that many offenders.
func (v *verdict) excuseStrays(offenders, n int) {
	v.excuse(n > 0 && n >= offenders, strays(n), fixStrays)
}

// excuseTrouble is for checks that a failing harness, or a wrong agent.protocol, can make an agent fail.
func (v *verdict) excuseTrouble() {
	v.excuse(v.misunderstood(), "no answer could be read", fixMisfit)
	v.excuse(len(v.Troubles) > 0, "badday's own trouble could be the cause", fixTrouble)
}

func (v *verdict) needsTools() { v.doubt(v.unwired(), noTool, v.fixUnwired()) }

// needsAnswers leaves the check out where badday only served the tools.
func (v *verdict) needsAnswers() { v.omitted = v.Origin == results.Served }

// needsRun is for checks whose evidence no production log holds.
func (v *verdict) needsRun(what string) bool {
	v.doubt(v.imported(), "a log does not show "+what, "Judge this on a run: badday replay makes one from the log.")
	return !v.imported()
}

func fixField(field string) string {
	return "Export the " + field + " field too, or map your own name for it under log:."
}

// lacks names the field that some of a log's sessions or calls do not have.
func (v *verdict) lacks(n int, what, field string) {
	v.doubt(n > 0, fmt.Sprintf("the log has no %s for %s", field, count(n, what)), fixField(field))
}

// doubtUnseen is for a verdict that hangs on sessions whose end was not seen.
func (v *verdict) doubtUnseen(n int) {
	if v.imported() {
		v.lacks(n, "session", "answer")
	} else {
		v.doubt(n > 0, "the end of "+count(n, "session")+" was not seen", "Let the run finish.")
	}
}

// excuseTextless is for failures that an answer's words could clear.
func (v *verdict) excuseTextless(when bool) {
	v.excuse(when && v.textless(), "the log has no answer text", fixField("answer"))
}

func (v *verdict) doubtLag(n int) {
	v.doubt(n > 0, "badday's own lag could have decided "+count(n, "session"), fixTrouble)
}

// failStrays fails for unattributed calls that offend whoever made them.
func (v *verdict) failStrays(why cause, offends func(*results.Call) bool) {
	if n := v.strayed(offends); n > 0 {
		v.failFor(why, n, "%s: %s", count(n, "unattributed call"), why.name)
	}
}
