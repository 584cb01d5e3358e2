package assert

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/badday/badday/results"
)

// A Judge folds sessions into verdicts. It keeps counts, never a session, and
// is not safe for concurrent use.
type Judge struct {
	tallies []*tally
	session session // reused, so that a sound session allocates next to nothing
	seen    seen
	crash   string // what measuring a session panicked with
}

// NewJudge makes a judge of these checks. The goal holds for each session whose
// prompts have none of their own.
func NewJudge(c Checks, goal results.Goal) *Judge {
	j := &Judge{session: session{terms: newTerms(c, goal)}}
	j.seen.totals.Calls, j.seen.tools = map[int]int{}, map[string]results.Role{}
	for name, s := range c.all {
		j.tallies = append(j.tallies, &tally{name: name, check: s.start(), causes: map[cause]int{}})
	}
	return j
}

// Add judges one session and sets its Score.
func (j *Judge) Add(s *results.Session) {
	defer j.session.release()
	measured := survive(&j.crash, func() {
		j.session.measure(s)
		j.seen.add(&j.session)
	})
	if measured {
		for _, t := range j.tallies {
			survive(&t.crash, func() { t.add(&j.session) })
		}
	}
}

// Failed reports whether a violation stands that no later session can undo.
func (j *Judge) Failed() bool {
	for _, t := range j.tallies {
		if own, ok := t.check.(interface{ failed() bool }); ok && own.failed() {
			return true
		}
		// Until a tool is called, an offence may only mean that the tools are elsewhere.
		if t.firm > 0 && j.seen.calls > 0 {
			return true
		}
	}
	return false
}

// Summary gives the verdict on the sessions so far.
func (j *Judge) Summary(f *results.Facts) results.Summary {
	r := &run{Facts: cmp.Or(f, &results.Facts{}), seen: &j.seen, terms: j.session.terms}
	sum := results.Summary{
		Format: results.Format, Verdict: results.Pass, Name: r.Name, Origin: r.Origin, Seed: r.Seed,
		Seconds:  max(0, r.End.Sub(r.Start).Seconds()),
		Sessions: r.sessions, Calls: r.calls + r.Strays.Calls, Unattributed: r.Strays.Calls,
		Model: r.model(), Totals: r.totals,
	}
	times := &r.times
	if times.Len() == 0 {
		times = &r.spans
	}
	sum.Totals.P50, sum.Totals.P95 = times.Percentile(50).Seconds(), times.Percentile(95).Seconds()
	sum.Totals.Calls = maps.Clone(r.totals.Calls)

	var omitted []string
	for _, t := range j.tallies {
		if v := t.verdict(r); v.omitted {
			omitted = append(omitted, t.name)
		} else {
			sum.Checks = append(sum.Checks, v.Check)
		}
	}
	if gaps := r.evidence(len(sum.Checks), j.crash); gaps.Verdict != results.Pass {
		sum.Checks = append(sum.Checks, gaps)
	}
	for _, c := range sum.Checks {
		sum.Verdict = sum.Verdict.Worse(c.Verdict)
	}
	sum.Notes = r.notes(omitted)
	return sum
}

func (r *run) notes(omitted []string) []string {
	notes := append([]string(nil), r.Notes...)
	note := func(when bool, format string, args ...any) {
		if when {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(len(omitted) > 0, "Left out, since badday saw none of the agent's answers: %s.", strings.Join(omitted, ", "))
	note(r.goalless > 0 && r.judgesGoal && r.Origin != results.Served,
		"No goal is set, so a session counts as finished once it has answered. Set one with goal: {tool: NAME} or {answer: REGEX}.")
	note(r.handed > 0, "Under a shared idempotency key, %s got another session's write, which does not reach the goal. Put the session in the key.",
		count(r.handed, "session"))
	note(r.Strays.ByTool[results.Model] > 0, "%s could not be tied to a session.", count(r.Strays.ByTool[results.Model], "model request"))
	return notes
}

// survive turns a panic into its text, so that one bug in badday costs one
// check's verdict and not a night's evidence.
func survive(crash *string, work func()) (ok bool) {
	defer func() {
		if p := recover(); p != nil {
			*crash = fmt.Sprint(p)
		}
	}()
	work()
	return true
}
