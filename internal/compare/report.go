package compare

import (
	"cmp"
	"fmt"

	"github.com/badday/badday/internal/report"
)

// Into makes the candidate's own report the comparison's.
func (r *Result) Into(candidate *report.Report) *report.Report {
	labels := map[string]string{"duplicates": "sessions with duplicates", "calls": "calls per session", "time": "p95 time",
		"tokens": "tokens per session", "cost": "cost per session", "escalation": "missed escalations"}
	section := report.Section{Title: "Candidate against baseline",
		Text:  fmt.Sprintf("%d sessions of the baseline and %d of the candidate, unpaired.", r.Baseline.Sessions, r.Candidate.Sessions),
		Table: [][]string{{"measure", "baseline", "candidate", "difference", "98% interval", "margin", "verdict"}}}
	if r.Paired {
		section.Text = fmt.Sprintf("%d pairs of sessions that met the same faults.", r.Candidate.Sessions)
	}
	for _, m := range r.Measures {
		section.Table = append(section.Table, []string{cmp.Or(labels[m.Name], m.Name), m.text(m.Baseline), m.text(m.Candidate),
			m.signed(m.Difference), m.interval(), m.signed(m.Margin), string(m.Verdict)})
	}
	candidate.Summary, candidate.Sections, candidate.Extra = r.Summary, []report.Section{section}, map[string]any{"comparison": r}
	return candidate
}
