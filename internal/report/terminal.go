package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/results"
)

// Print writes the verdict for a person: the checks, the cause and the fix of
// each that did not pass, and the session that shows it best.
func (r *Report) Print(w io.Writer) { r.view().print(screenOf(w)) }

func (v *view) print(s screen) {
	head := join("  ", s.paint(strings.ToUpper(v.Word), v.style), s.paint(v.title(), bold))
	if v.Scope != nil {
		gap, scope := " ", "("+strings.Join(v.Scope, ", ")+")"
		if s.width > 0 && utf8.RuneCountInString(v.Word+"  "+v.title()+gap+scope) > s.width {
			gap = "\n" + strings.Repeat(" ", len(v.Word)+2)
		}
		head += gap + scope
	}
	s.println(head)
	s.println(s.standings(v.Checks)...)
	for _, c := range v.Problems {
		s.println("", s.paint(c.Name, c.style))
		s.say("  Cause:", c.Detail)
		s.say(fmt.Sprintf("  %-6s", c.Remedy+":"), c.Fix)
	}
	for _, section := range v.Sections {
		if s.println("", s.paint(section.Title, bold)); section.Text != "" {
			s.println("  " + section.Text)
		}
		Table(s.Writer, section.Table)
	}
	if c := v.lead(); c != nil {
		s.println("")
		s.witness(*c, payloadBytes/3)
	}

	if v.Model != "" || v.Notes != nil || v.Dir != "" {
		s.println("")
	}
	for _, note := range v.Notes {
		s.say("Note:  ", note)
	}
	if s.say("Model: ", v.Model); v.Dir != "" {
		s.println(s.paint("Report: ", dim) + Plain(filepath.Join(v.Dir, "report.html")))
	}
}

// standings gives a line for each check.
func (s screen) standings(checks []check) []string {
	rows := make([][]string, len(checks))
	for i, c := range checks {
		rows[i] = []string{c.Word, c.Name, c.Measured, c.Rule, c.Offenders}
	}
	lines := align(rows)
	for i, c := range checks {
		lines[i] = "  " + s.paint(c.Word, c.style) + lines[i][len(c.Word):]
	}
	return lines
}

// witness prints the steps that show how a check was broken, if a session does.
func (s screen) witness(c check, said int) {
	if t := c.Witness; t != nil {
		s.println(fmt.Sprintf("%s %s, for %s", s.paint("Worst session:", bold), t.Name, c.Name))
		s.steps(t.excerpt(c.Name, said))
		for _, command := range t.Commands {
			s.println(s.paint(fmt.Sprintf("%-11s", command.Label+":"), dim) + command.Text)
		}
	}
}

// steps prints a line for each step.
func (s screen) steps(steps []step) {
	rows := make([][]string, len(steps))
	for i, st := range steps {
		outcome := join(": ", st.Faults, st.Heard)
		if st.Retry {
			outcome = "retry; " + outcome
		}
		if st.Key != "" {
			outcome += "; key " + st.Key
		}
		rows[i] = []string{prose.Time(st.At), st.Who, st.Did, strings.Join(st.Marks, ", "), Line(outcome)}
	}
	for i, text := range align(rows) {
		marks, outcome := rows[i][3], rows[i][4]
		head := strings.TrimSuffix(text, outcome)
		if text = s.hang("  "+head, text[len(head):]); steps[i].uneventful() && marks == "" {
			text = s.paint(text, dim)
		}
		s.println(strings.Replace(text, marks, s.paint(marks, red), 1))
	}
}

// Timeline writes a whole session, step by step, and what it did wrong.
func Timeline(w io.Writer, session *results.Session) {
	s, t := screenOf(w), tell(session)
	s.println(s.paint("Session "+t.Name, bold) + ": " + strings.Join(t.Figures(), ", "))
	s.steps(t.whole())
	for i, o := range t.Offences() {
		if i == 0 {
			s.println("")
		}
		s.say(o.Label+":", o.Text)
	}
}

// Table writes rows in columns. The first row is the header.
func Table(w io.Writer, rows [][]string) {
	s := screenOf(w)
	for i, text := range align(rows) {
		if i == 0 {
			text = s.paint(text, dim)
		}
		s.println("  " + text)
	}
}
