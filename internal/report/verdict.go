package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/results"
)

// checks gives the checks with the gravest first: by verdict, then by how many
// sessions offended.
func (r *Report) checks() []results.Check {
	rank := map[results.Verdict]int{results.Fail: -1, results.Pass: 1}
	checks := slices.Clone(r.Summary.Checks)
	slices.SortStableFunc(checks, func(a, b results.Check) int {
		if a.Verdict == results.Pass && b.Verdict == results.Pass {
			return 0
		}
		return cmp.Or(rank[a.Verdict]-rank[b.Verdict], b.Sessions-a.Sessions)
	})
	return checks
}

// problems gives the checks that did not pass, the gravest first.
func (r *Report) problems() []results.Check {
	return slices.DeleteFunc(r.checks(), func(c results.Check) bool { return c.Verdict == results.Pass })
}

// headline says in a few words how the checks came out.
func (r *Report) headline() string {
	tally := map[results.Verdict]int{}
	for _, c := range r.Summary.Checks {
		tally[c.Verdict]++
	}
	all := prose.Count(len(r.Summary.Checks), "check")
	switch failed, open := tally[results.Fail], tally[results.Inconclusive]; {
	case failed > 0 && open > 0:
		return fmt.Sprintf("%d of %s failed, %d inconclusive", failed, all, open)
	case failed > 0:
		return fmt.Sprintf("%d of %s failed", failed, all)
	case open > 0:
		return fmt.Sprintf("%d of %s inconclusive", open, all)
	case tally[results.Pass] > 0:
		return fmt.Sprintf("%d of %s passed", tally[results.Pass], all)
	}
	return ""
}

// title is the name and the headline.
func (r *Report) title() string { return join(": ", line(r.Summary.Name), r.headline()) }

// scope says what the verdict rests on.
func (r *Report) scope() []string {
	s := &r.Summary
	var parts []string
	if s.Origin == results.Driven || s.Origin == results.Served {
		parts = append(parts, fmt.Sprint("seed ", s.Seed))
	}
	if s.Sessions > 0 || s.Calls > 0 || r.Digest != nil {
		parts = append(parts, prose.Count(s.Sessions, "session"))
	}
	if s.Calls > 0 || r.Digest != nil {
		parts = append(parts, prose.Count(s.Calls, "call"), fmt.Sprint(s.Unattributed, " unattributed"))
	}
	return parts
}

// model names the model behind the verdict.
func (r *Report) model() string {
	return cmp.Or(map[string]string{
		"mock":   "badday's mock, not a real one",
		"real":   "a real one",
		"unseen": "none that badday saw",
	}[r.Summary.Model], line(r.Summary.Model))
}

// word spells a verdict so that only a pass is quiet.
func word(v results.Verdict) string {
	return cmp.Or(map[results.Verdict]string{results.Pass: "pass", results.Fail: "FAIL"}[v], "INCONCLUSIVE")
}

// remedy labels a check's Fix.
func remedy(c results.Check) string {
	if c.Verdict == results.Fail {
		return "Fix"
	}
	return "Next"
}

// offenders says how many sessions broke a check's rule, if any did.
func offenders(c results.Check) string {
	if c.Sessions == 0 || c.Verdict == results.Pass {
		return ""
	}
	return "in " + prose.Count(c.Sessions, "session")
}

// A command is one that the reader can copy.
type command struct{ Label, Text string }

func (r *Report) commands(s *story) []command {
	var all []command
	add := func(label string, spell func(*results.Session) string) {
		if spell != nil && spell(&s.Session) != "" {
			all = append(all, command{label, Plain(spell(&s.Session))})
		}
	}
	add("Timeline", r.Show)
	add("Reproduce", r.Rerun)
	return all
}
