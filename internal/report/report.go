// Package report shows a verdict: in the terminal, as it comes in and when it
// is done, and as JSON, JUnit, Markdown and one HTML page. Whatever an agent or
// a log said stays text in all of them.
//
// A Digest keeps what is worth showing of the sessions, a view puts the report
// into words, and each output only lays that view out.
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

	// Show and Rerun give the commands that print and repeat a session. Either may be nil.
	Show, Rerun func(*results.Session) string

	Extra map[string]any // more keys for summary.json
}

// A Section is what a command has to say beyond the checks.
type Section struct {
	Title, Text string
	Table       [][]string // the first row is the header
	Plot        *Plot      // drawn on the page only
}

// A Plot is a line chart of seconds by a count.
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
	v := r.view()
	// Gates read the last two, so those appear only once the others are whole.
	for _, file := range []struct {
		name  string
		write func(io.Writer) error
	}{{"report.html", v.html}, {"summary.md", v.markdown}, {"junit.xml", v.junit}, {"summary.json", r.JSON}} {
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
	if err == nil && len(r.Extra) > 0 {
		var extra []byte
		extra, err = json.MarshalIndent(r.Extra, "", "  ")
		text = slices.Concat(bytes.TrimSuffix(text, []byte("\n}")), []byte(","), bytes.TrimPrefix(extra, []byte("{")))
	}
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", text)
	}
	return err
}
