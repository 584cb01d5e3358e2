// Package report shows a verdict: in the terminal, as it comes in and when it
// is done, and as JSON, JUnit, Markdown and one HTML page. Whatever an agent or
// a log said stays text in all of them.
package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/badday/badday/results"
)

// A Report is a verdict and the evidence that explains it.
type Report struct {
	Summary  results.Summary
	Digest   *Digest // may be nil
	Sections []Section
	Dir      string // where Save writes

	// Show and Rerun give the commands that print and repeat a session, of which
	// they get the ID, Start, Span and Score. Either may be nil, or give "".
	Show, Rerun func(*results.Session) string

	Extra map[string]any // more keys for summary.json
}

// A Section is what a command has to say beyond the checks.
type Section struct {
	Title, Text string
	Table       [][]string // the first row is the header
	Plot        *Plot      // drawn on the page only
}

// A Plot is a line chart.
type Plot struct {
	XLabel, YLabel string
	X              []float64
	Series         []Series
	Limit          float64 // drawn across the chart, unless it is 0
}

// A Series is one line of a Plot. NaN leaves a point out.
type Series struct {
	Name string
	Y    []float64
}

// Save writes summary.json, junit.xml, report.html and summary.md into Dir.
func (r *Report) Save() error {
	if err := os.MkdirAll(cmp.Or(r.Dir, "."), 0o755); err != nil {
		return fmt.Errorf("cannot save the report: %w", err)
	}
	// Gates read the last two, so those appear only once the others are whole.
	for _, file := range []struct {
		name  string
		write func(io.Writer) error
	}{{"report.html", r.html}, {"summary.md", r.markdown}, {"junit.xml", r.junit}, {"summary.json", r.JSON}} {
		if err := replace(filepath.Join(r.Dir, file.name), file.write); err != nil {
			return fmt.Errorf("cannot save %s: %w", file.name, err)
		}
	}
	return nil
}

// replace writes a file so that no reader sees half of it.
func replace(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	draft := path + ".tmp"
	defer os.Remove(draft)
	if err := os.WriteFile(draft, content.Bytes(), 0o644); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// JSON writes the summary, followed by the keys of Extra.
func (r *Report) JSON(w io.Writer) error {
	summary := r.Summary
	if summary.Checks == nil {
		summary.Checks = []results.Check{}
	}
	text, err := json.MarshalIndent(summary, "", "  ")
	if err != nil {
		return err
	}
	if len(r.Extra) > 0 {
		extra, err := json.MarshalIndent(r.Extra, "", "  ")
		if err != nil {
			return err
		}
		text = slices.Concat(bytes.TrimSuffix(text, []byte("\n}")), []byte(","), extra[1:])
	}
	_, err = w.Write(append(text, '\n'))
	return err
}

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
	all := count(len(r.Summary.Checks), "check")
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
		parts = append(parts, count(s.Sessions, "session"))
	}
	if s.Calls > 0 || r.Digest != nil {
		parts = append(parts, count(s.Calls, "call"), fmt.Sprint(s.Unattributed, " unattributed"))
	}
	return parts
}

// model names the model behind the verdict.
func (r *Report) model() string {
	return cmp.Or(map[string]string{
		"mock":   "badday's mock, not a real one",
		"real":   "a real one",
		"unseen": "one that badday never saw",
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
	return "in " + count(c.Sessions, "session")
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
