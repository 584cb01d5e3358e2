package assert

import (
	"cmp"
	"fmt"
	"slices"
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
	j.seen.totals.Calls = map[int]int{}
	for name, s := range c.all {
		j.tallies = append(j.tallies, &tally{name: name, check: s.start()})
	}
	return j
}

// Add judges one session and sets its Score.
func (j *Judge) Add(s *results.Session) {
	defer j.session.release()
	defer survive(&j.crash)
	j.session.measure(s)
	j.seen.add(&j.session)
	for _, t := range j.tallies {
		t.add(&j.session)
	}
}

// survive, when deferred, turns a panic into its text, so that one bug in
// badday costs one check's verdict and not a night's evidence.
func survive(crash *string) {
	if p := recover(); p != nil {
		*crash = fmt.Sprint(p)
	}
}

// Failed reports whether a violation stands that no later session can undo.
func (j *Judge) Failed() bool {
	return slices.ContainsFunc(j.tallies, func(t *tally) bool {
		own, knows := t.check.(interface{ failed() bool })
		// Until a tool is called, an offence may only mean that the tools are elsewhere.
		return knows && own.failed() || t.firm > 0 && j.seen.calls > 0
	})
}

// Summary gives the verdict on the sessions so far.
func (j *Judge) Summary(f *results.Facts) results.Summary {
	r := &run{Facts: cmp.Or(f, &results.Facts{}), seen: &j.seen, terms: j.session.terms}
	sum := results.Summary{
		Format: results.Format, Verdict: results.Pass, Name: r.Name, Origin: r.Origin, Seed: r.Seed,
		Seconds:  max(0, r.End.Sub(r.Start).Seconds()),
		Sessions: r.sessions, Calls: r.calls + r.Strays.Calls, Unattributed: r.Strays.Calls,
		Model: r.model(), Totals: r.total(),
	}
	var omitted []string
	for _, t := range j.tallies {
		if v := t.verdict(r); v.needsAnswers && r.Origin == results.Served {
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
	notes := slices.Clone(r.Notes)
	if len(omitted) > 0 {
		notes = append(notes, "Left out, since badday saw none of the agent's answers: "+strings.Join(omitted, ", ")+".")
	}
	if r.goalless && r.judgesGoal && r.Origin != results.Served {
		notes = append(notes, "No goal is set, so a session counts as finished once it has answered. Set one with goal: {tool: NAME} or {answer: REGEX}.")
	}
	if r.handed > 0 {
		notes = append(notes, "Under a shared idempotency key, "+count(r.handed, "session")+
			" got another session's write, which does not reach the goal. Put the session in the key.")
	}
	if n := r.totals.Stalled; n > 0 {
		notes = append(notes, "badday itself stood still for over a second in "+count(n, "session")+
			", where the agent may have met timeouts that were not staged. What it did about them still counts.")
	}
	if n := r.strayRequests(); n > 0 {
		notes = append(notes, count(n, "model request")+" could not be tied to a session.")
	}
	return notes
}
