package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/badday/badday/results"
)

// A page of Markdown. Text goes in through its methods, which keep it text.
type markdown struct {
	strings.Builder
	markup *regexp.Regexp
}

func (m *markdown) escape(text string) string {
	return m.markup.ReplaceAllStringFunc(line(text), func(found string) string {
		last := len(found) - 1
		return found[:last] + `\` + found[last:]
	})
}

// paragraph writes trusted markup and then text, unless the text is empty.
func (m *markdown) paragraph(markup, text string) {
	if text = m.escape(text); text != "" {
		fmt.Fprintf(m, "%s%s\n\n", markup, text)
	}
}

func (m *markdown) table(rows [][]string) {
	for i, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(m, "| %s ", m.escape(cell))
		}
		m.WriteString("|\n")
		if i == 0 {
			m.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	m.WriteString("\n")
}

// code writes an indented block, which no text can close early as it could a fence.
func (m *markdown) code(text string) {
	for row := range strings.Lines(text) {
		m.WriteString("    " + row)
	}
	m.WriteString("\n")
}

// markdown writes the verdict for a CI step's summary.
func (r *Report) markdown(w io.Writer) error {
	// Each alternative ends with the character to escape: inline markup, what
	// would start a list or a heading, and what would turn into a link.
	m := &markdown{markup: regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$#@]|^[-+=]|^\\d+[.)]|(?i:www)\\.|:/")}
	badge := func(v results.Verdict) string {
		return map[string]string{"pass": "✅", "FAIL": "❌", "INCONCLUSIVE": "⚠️"}[word(v)] + " " + word(v)
	}
	m.paragraph("## ", join(" · ", strings.ToUpper(badge(r.Summary.Verdict)), r.title()))
	m.paragraph("", strings.Join(r.scope(), " · "))

	if len(r.Summary.Checks) > 0 {
		rows := [][]string{{"Verdict", "Check", "Measured", "Rule", ""}}
		for _, c := range r.checks() {
			rows = append(rows, []string{badge(c.Verdict), c.Name, c.Measured, c.Rule, offenders(c)})
		}
		m.table(rows)
	}
	for _, c := range r.problems() {
		m.paragraph("### ", c.Name)
		m.paragraph("**Cause:** ", c.Detail)
		m.paragraph("**"+remedy(c)+":** ", c.Fix)
		if t := r.Digest.witness(c); t != nil {
			var text strings.Builder
			r.printWitness(screen{Writer: &text}, t, c.Name, payloadBytes/3)
			m.code(text.String())
		}
	}
	for _, section := range r.abridgedSections() {
		m.paragraph("### ", section.Title)
		if indented(section.Text) {
			m.code(section.Text + "\n")
		} else {
			for text := range strings.Lines(section.Text) {
				m.paragraph("", text)
			}
		}
		m.table(section.Table)
	}
	for _, note := range r.Summary.Notes {
		m.paragraph("**Note:** ", note)
	}
	m.paragraph("**Model:** ", r.model())
	_, err := io.WriteString(w, m.String())
	return err
}
