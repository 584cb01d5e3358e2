package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
)

// Evidence is what is known of the two versions apart from their sessions.
type Evidence struct {
	Names     [2]string
	Summaries [2]results.Summary // each side's own verdicts
	Open      [2]int             // sessions that have begun and are not counted yet
	// Live is set while sessions still come in. The candidate's rates and
	// percentiles then fail and pass only by their interval.
	Live   bool
	Doubts []string // gaps in the evidence, each with its next step; with one, nothing passes
}

// A Result is the verdict on a candidate.
type Result struct {
	Verdict   results.Verdict `json:"verdict"`
	Reason    string          `json:"reason"`
	Baseline  Version         `json:"baseline"`
	Candidate Version         `json:"candidate"`
	Paired    bool            `json:"paired"`
	Measures  []Measure       `json:"measures"`
	LeftOut   []string        `json:"left_out,omitempty"` // measures that neither side recorded
	// MoreSessions is about how many more the smaller side needs; 0 where none
	// are needed, or none would help.
	MoreSessions int `json:"more_sessions,omitempty"`

	// Summary is the candidate's, with the checks "regression" and "coverage" added.
	Summary results.Summary `json:"-"`
}

// A Version is one side of a Result.
type Version struct {
	Name     string `json:"name"`
	Sessions int    `json:"sessions"` // that were compared
}

// A Measure is one figure on both sides. Difference is candidate less baseline,
// and Low and High are the ends of its interval.
type Measure struct {
	Name       string          `json:"name"`
	Verdict    results.Verdict `json:"verdict"`
	Baseline   float64         `json:"baseline"`
	Candidate  float64         `json:"candidate"`
	Difference float64         `json:"difference"`
	Low        float64         `json:"low"`
	High       float64         `json:"high"`
	Margin     float64         `json:"margin"` // the worst difference that is tolerated

	contrast
}

func (x contrast) result() Measure {
	m := Measure{Name: x.name, Verdict: x.verdict(1), Baseline: x.figures[Baseline], Candidate: x.figures[Candidate],
		Difference: x.rise, Low: x.bound(down, 1), High: x.bound(up, 1), Margin: x.margin, contrast: x}
	if x.good {
		// Taken from 0, since a negated zero prints with its sign.
		m.Baseline, m.Candidate, m.Difference, m.Low, m.High, m.Margin = 1-m.Baseline, 1-m.Candidate, 0-m.Difference, 0-m.High, 0-m.Low, 0-m.Margin
	}
	return m
}

func (m Measure) signed(v float64) string {
	if v < 0 {
		return "-" + m.text(-v)
	}
	return "+" + m.text(v)
}

func (m Measure) interval() string { return m.signed(m.Low) + " to " + m.signed(m.High) }

// Result gives the verdict on the sessions so far.
func (c *Comparison) Result(e Evidence) *Result {
	contrasts, leftOut := c.contrasts(&e)
	r := &Result{Paired: c.pairing != Unpaired, Measures: []Measure{}, LeftOut: leftOut, Summary: e.Summaries[Candidate],
		Baseline: Version{e.Names[Baseline], c.counted[Baseline].sessions}, Candidate: Version{e.Names[Candidate], c.counted[Candidate].sessions}}
	for _, x := range contrasts {
		r.Measures = append(r.Measures, x.result())
	}

	s := &r.Summary
	s.Name, s.Notes = e.Names[Candidate]+" against "+e.Names[Baseline], slices.Clone(s.Notes)
	if n := len(c.waiting[Candidate]); n > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("The baseline has no twin for %d of the candidate's sessions, which only the checks judge.", n))
	}
	if len(leftOut) > 0 {
		s.Notes = append(s.Notes, "Left out of the comparison, since neither side recorded them: "+strings.Join(leftOut, ", ")+".")
	}
	regression, checks := r.regression(), slices.Clone(s.Checks)
	if e.Live {
		c.budgets.doubtLuck(checks, regression.Verdict == results.Fail)
	}
	s.Checks, s.Verdict = slices.Concat([]results.Check{regression}, doubts(&e), checks), results.Pass
	for _, check := range s.Checks {
		s.Verdict = s.Verdict.Worse(check.Verdict)
	}

	var reasons []string
	for _, check := range s.Checks {
		if check.Verdict == s.Verdict && (s.Verdict != results.Pass || reasons == nil) {
			reasons = append(reasons, check.Name+": "+strings.TrimSuffix(check.Detail, "."))
		}
	}
	r.Verdict, r.Reason = s.Verdict, strings.Join(reasons, ". ")
	if r.Verdict == results.Fail && regression.Verdict == results.Inconclusive {
		r.MoreSessions, s.Checks[0].Fix = 0, "Mend what failed first: no number of sessions makes this candidate pass."
	}
	return r
}

// doubts gives a check for whatever keeps the two sides from being compared in
// full. The baseline's own checks may fail: that can be why there is a candidate.
func doubts(e *Evidence) []results.Check {
	all := slices.Clone(e.Doubts)
	if check := e.Summaries[Baseline].Check("evidence"); check.Verdict != "" && e.Summaries[Baseline].Sessions > 0 &&
		check.Detail != e.Summaries[Candidate].Check("evidence").Detail {
		all = append(all, "in the baseline, "+check.Detail)
	}
	if len(all) == 0 {
		return nil
	}
	return []results.Check{{Name: "coverage", Verdict: results.Inconclusive, Value: float64(len(all)),
		Measured: "evidence is missing", Rule: "no gaps", Detail: strings.Join(all, "; ")}}
}

// regression sums the measures up as one check.
func (r *Result) regression() results.Check {
	check := results.Check{Name: "regression", Verdict: results.Inconclusive, Rule: "within margins"}
	var worse, open, lopsided []string
	toFail, toPass := math.Inf(1), 0.0
	for _, m := range r.Measures {
		switch {
		case m.Verdict == results.Fail:
			worse = append(worse, fmt.Sprintf("%s went from %s to %s (%s; margin %s)", m.Name, m.text(m.Baseline), m.text(m.Candidate), m.interval(), m.signed(m.Margin)))
		case m.Verdict == results.Pass:
		case m.lopsided():
			lopsided = append(lopsided, m.Name)
		case m.leansWorse():
			open, toFail, toPass = append(open, m.Name), min(toFail, m.needed()), math.Inf(1)
		default:
			open, toPass = append(open, m.Name), max(toPass, m.needed())
		}
	}
	sessions := min(r.Baseline.Sessions, r.Candidate.Sessions)
	check.Value = float64(len(worse))
	check.Measured = fmt.Sprintf("%d of %d measures unsettled", len(open)+len(lopsided), len(r.Measures))
	switch {
	case len(worse) > 0:
		check.Verdict, check.Detail = results.Fail, strings.Join(worse, "; ")
		check.Measured = fmt.Sprintf("%d of %d measures worse", len(worse), len(r.Measures))
		check.Fix = "Find what changed, or widen `margins:` in the scenario if the change is meant."
	case len(r.Measures) == 0:
		check.Measured = "nothing to compare"
		check.Detail = "nothing to compare in " + r.sizes()
		check.Fix = "Send both versions traffic."
	case len(lopsided) > 0:
		check.Detail = "only one side recorded " + strings.Join(lopsided, ", ")
		check.Fix = "Record the same things for both versions."
	case len(open) > 0:
		check.Detail = fmt.Sprintf("%d sessions a side cannot settle %s", sessions, strings.Join(open, ", "))
		if sessions < fewestToPass {
			check.Detail = fmt.Sprintf("%d sessions a side are too few to tell, and nothing passes on fewer than %d", sessions, fewestToPass)
		}
		check.Fix = "More sessions like these will not settle it: a difference is too near its margin, or hidden by missing evidence."
		if needed := min(toFail, toPass); !math.IsInf(needed, 0) {
			r.MoreSessions = roundUp(max(needed-float64(sessions), 1))
			check.Detail += fmt.Sprintf("; it would take about %d more", r.MoreSessions)
			check.Fix = fmt.Sprintf("Gather about %d more sessions a side.", r.MoreSessions)
		}
	default:
		check.Verdict, check.Measured = results.Pass, fmt.Sprintf("0 of %d measures worse", len(r.Measures))
		check.Detail = fmt.Sprintf("every measure is within its margin, over %s; what strikes under 1 session in %.0f may not have shown",
			r.sizes(), float64(r.Candidate.Sessions)/-math.Log(risk))
	}
	return check
}

// roundUp keeps two digits of an estimate, and never less than tens.
func roundUp(n float64) int {
	unit := max(10, math.Pow(10, math.Floor(math.Log10(n))-1))
	return int(math.Ceil(n/unit) * unit)
}

func (r *Result) sizes() string {
	return fmt.Sprintf("%d sessions of the baseline and %d of the candidate", r.Baseline.Sessions, r.Candidate.Sessions)
}

// Into makes the candidate's own report the comparison's.
func (r *Result) Into(candidate *report.Report) *report.Report {
	section := report.Section{Title: "Candidate against baseline", Text: r.sizes() + ", unpaired.",
		Table: [][]string{{"measure", "baseline", "candidate", "difference", "98% interval", "margin", "verdict"}}}
	if r.Paired {
		section.Text = fmt.Sprintf("%d pairs of sessions that met the same faults.", r.Candidate.Sessions)
	}
	for _, m := range r.Measures {
		section.Table = append(section.Table,
			[]string{m.label, m.text(m.Baseline), m.text(m.Candidate), m.signed(m.Difference), m.interval(), m.signed(m.Margin), string(m.Verdict)})
	}
	candidate.Summary, candidate.Sections, candidate.Extra = r.Summary, []report.Section{section}, map[string]any{"comparison": r}
	return candidate
}
