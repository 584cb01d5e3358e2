package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"
)

// markdown writes the verdict for a CI step's summary.
func (v *view) markdown(w io.Writer) error {
	// Each alternative ends with the character to escape: inline markup, what
	// would start a list or a heading, and what would turn into a link.
	m := markdown{w, regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$#@]|^[-+=]|^\\d+[.)]|(?i:www)\\.|:/")}
	m.paragraph("## ", join(" · ", v.badge+" "+strings.ToUpper(v.Word), v.title()))
	m.paragraph("", strings.Join(v.Scope, " · "))

	rows := [][]string{{"Verdict", "Check", "Measured", "Rule", ""}}
	for _, c := range v.Checks {
		rows = append(rows, []string{c.badge + " " + c.Word, c.Name, c.Measured, c.Rule, c.Offenders})
	}
	if len(rows) > 1 {
		m.table(rows)
	}
	for _, c := range v.Problems {
		m.paragraph("### ", c.Name)
		m.paragraph("**Cause:** ", c.Detail)
		m.paragraph("**"+c.Remedy+":** ", c.Fix)
		m.code(printed(func(s screen) { s.witness(c, payloadBytes/3) }))
	}
	for _, section := range v.Sections {
		m.paragraph("### ", section.Title)
		m.paragraph("", section.Text)
		m.table(section.Table)
	}
	m.paragraph("**Note:** ", v.Notes...)
	m.paragraph("**Model:** ", v.Model)
	return nil
}

// A page of Markdown. Text goes in through its methods, which keep it text.
type markdown struct {
	io.Writer
	markup *regexp.Regexp
}

func (m markdown) escape(text string) string {
	return m.markup.ReplaceAllStringFunc(Line(text), func(found string) string {
		last := len(found) - 1
		return found[:last] + `\` + found[last:]
	})
}

// paragraph writes each text that is not empty, after trusted markup.
func (m markdown) paragraph(markup string, texts ...string) {
	for _, text := range texts {
		if text = m.escape(text); text != "" {
			fmt.Fprint(m, markup, text, "\n\n")
		}
	}
}

func (m markdown) table(rows [][]string) {
	for i, row := range rows {
		for _, cell := range row {
			fmt.Fprint(m, "| ", m.escape(cell), " ")
		}
		if fmt.Fprintln(m, "|"); i == 0 {
			fmt.Fprintln(m, strings.Repeat("|---", len(row))+"|")
		}
	}
	fmt.Fprintln(m)
}

// code writes an indented block, which no text can close early as it could a fence.
func (m markdown) code(text string) {
	for row := range strings.Lines(text) {
		fmt.Fprint(m, "    ", row)
	}
	fmt.Fprintln(m)
}
