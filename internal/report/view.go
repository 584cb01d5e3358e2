package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/results"
)

// A view is a report put into words. Its own texts are safe to print.
type view struct {
	*Report
	look
	Name, Headline string
	Scope          []string // what the verdict rests on
	Model          string
	Checks         []check // the gravest first
	Problems       []check // those of them that did not pass
	Notes          []string
	Sections       []Section

	told map[*results.Session]*story
}

// A check is one line of the verdict, with what explains it.
type check struct {
	results.Check
	look
	Offenders string
	Witness   *story // the session that shows it best; may be nil
}

// A look is how a verdict is shown. Only a pass is quiet.
type look struct {
	Word, Remedy string // Remedy labels a check's Fix
	badge, style string
	gravity      int
}

func lookOf(v results.Verdict) look {
	switch v {
	case results.Pass:
		return look{"pass", "", "✅", green, 0}
	case results.Fail:
		return look{"FAIL", "Fix", "❌", red, 2}
	}
	return look{"INCONCLUSIVE", "Next", "⚠️", yellow, 1}
}

func checkOf(c results.Check) check {
	for _, text := range []*string{&c.Name, &c.Measured, &c.Rule, &c.Detail, &c.Fix} {
		*text = Line(*text)
	}
	shown := check{Check: c, look: lookOf(c.Verdict)}
	if c.Verdict == results.Pass {
		shown.Sessions = 0 // a share may offend in a check that passes
	} else if c.Sessions > 0 {
		shown.Offenders = "in " + prose.Count(c.Sessions, "session")
	}
	return shown
}

func (r *Report) view() *view {
	s := &r.Summary
	models := map[string]string{"mock": "badday's mock, not a real one", "real": "a real one", "unseen": "none that badday saw"}
	v := &view{
		Report: r, look: lookOf(s.Verdict), Name: Line(s.Name), Headline: headline(s.Checks),
		Model: models[s.Model], Notes: eachLine(s.Notes), told: map[*results.Session]*story{},
	}
	if s.Origin == results.Driven || s.Origin == results.Served {
		v.Scope = append(v.Scope, fmt.Sprint("seed ", s.Seed))
	}
	if s.Sessions > 0 || s.Calls > 0 || r.Digest != nil {
		v.Scope = append(v.Scope, prose.Count(s.Sessions, "session"))
	}
	if s.Calls > 0 || r.Digest != nil {
		v.Scope = append(v.Scope, prose.Count(s.Calls, "call"), fmt.Sprint(s.Unattributed, " unattributed"))
	}
	for _, given := range s.Checks {
		c := checkOf(given)
		if witness := r.Digest.witness(given); witness != nil {
			c.Witness = v.story(witness)
		}
		v.Checks = append(v.Checks, c)
	}
	slices.SortStableFunc(v.Checks, func(a, b check) int { return cmp.Or(b.gravity-a.gravity, b.Sessions-a.Sessions) })
	v.Problems = slices.DeleteFunc(slices.Clone(v.Checks), func(c check) bool { return c.Verdict == results.Pass })
	for _, section := range r.Sections {
		v.Sections = append(v.Sections, section.safe())
	}
	return v
}

// story tells a session, once however many checks it is a witness for.
func (v *view) story(s *results.Session) *story {
	if v.told[s] == nil {
		t := tell(s)
		if v.Show != nil {
			t.Commands = append(t.Commands, labelled{"Timeline", Plain(v.Show(s))})
		}
		if v.Rerun != nil {
			t.Commands = append(t.Commands, labelled{"Reproduce", Plain(v.Rerun(s))})
		}
		v.told[s] = t
	}
	return v.told[s]
}

// headline says in a few words how the checks came out.
func headline(checks []results.Check) string {
	tally := map[results.Verdict]int{}
	for _, c := range checks {
		tally[c.Verdict]++
	}
	all := prose.Count(len(checks), "check")
	switch failed, open := tally[results.Fail], tally[results.Inconclusive]; {
	case failed > 0 && open > 0:
		return fmt.Sprintf("%d of %s failed, %d inconclusive", failed, all, open)
	case failed > 0:
		return fmt.Sprintf("%d of %s failed", failed, all)
	case open > 0:
		return fmt.Sprintf("%d of %s inconclusive", open, all)
	case len(checks) > 0:
		return fmt.Sprintf("%d of %s passed", tally[results.Pass], all)
	}
	return ""
}

func (v *view) title() string { return join(": ", v.Name, v.Headline) }

// lead gives the gravest check that has a witness, or nil.
func (v *view) lead() *check {
	if i := slices.IndexFunc(v.Problems, func(c check) bool { return c.Witness != nil }); i >= 0 {
		return &v.Problems[i]
	}
	return nil
}

// Worst gives the session that the report shows first: the one that best
// explains the verdict, or else the slowest. It is nil if there is none.
func (r *Report) Worst() *results.Session {
	if c := r.view().lead(); c != nil {
		return c.Witness.session
	}
	return append(r.Digest.sessions(overall), nil)[0]
}

// safe gives a section with each text as one safe line.
func (s Section) safe() Section {
	safe := Section{Title: Line(s.Title), Text: Line(s.Text), Plot: s.Plot}
	for _, row := range s.Table {
		safe.Table = append(safe.Table, eachLine(row))
	}
	return safe
}

func eachLine(texts []string) (lines []string) {
	for _, text := range texts {
		lines = append(lines, Line(text))
	}
	return lines
}
