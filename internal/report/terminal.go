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

// standings gives a line for each check, with its verdict spelt as given.
func (s screen) standings(checks []results.Check, spell func(results.Verdict) string) []string {
	rows := make([][]string, len(checks))
	for i, c := range checks {
		rows[i] = []string{spell(c.Verdict), c.Name, c.Measured, c.Rule, offenders(c)}
	}
	lines := align(rows)
	for i, c := range checks {
		lines[i] = "  " + s.paint(lines[i], spell(c.Verdict), styleOf(c.Verdict))
	}
	return lines
}

// steps prints a line for each step, with what was said cut to a length.
func (s screen) steps(steps []step, said int) {
	rows := make([][]string, len(steps))
	for i, st := range steps {
		outcome := join(": ", st.Faults, clip(st.Heard, said))
		if st.Retry {
			outcome = "retry; " + outcome
		}
		if st.Key != "" {
			outcome += "; key " + st.Key
		}
		rows[i] = []string{prose.Time(st.At), st.Who, st.Did, strings.Join(st.Marks, ", "), line(outcome)}
	}
	for i, text := range align(rows) {
		marks, outcome := rows[i][3], rows[i][4]
		head := strings.TrimSuffix(text, outcome)
		if text = s.hang("  "+head, text[len(head):]); steps[i].Tone == "model" && marks == "" {
			text = s.paint(text, text, dim)
		}
		fmt.Fprintln(s, s.paint(text, marks, red))
	}
}

// Print writes the verdict for a person: the checks, the cause and the fix of
// each that did not pass, and the session that shows it best.
func (r *Report) Print(w io.Writer) {
	s := screenOf(w)
	verdict := strings.ToUpper(word(r.Summary.Verdict))
	head := join("  ", s.paint(verdict, verdict, styleOf(r.Summary.Verdict)), s.paint(r.title(), r.title(), bold))
	if scope := r.scope(); scope != nil {
		gap, rest := " ", "("+strings.Join(scope, ", ")+")"
		if s.width > 0 && utf8.RuneCountInString(verdict+"  "+r.title()+gap+rest) > s.width {
			gap = "\n" + strings.Repeat(" ", len(verdict)+2)
		}
		head += gap + rest
	}
	fmt.Fprintln(s, head)
	for _, text := range s.standings(r.checks(), word) {
		fmt.Fprintln(s, text)
	}
	for _, c := range r.problems() {
		fmt.Fprintf(s, "\n%s\n", s.paint(line(c.Name), line(c.Name), styleOf(c.Verdict)))
		s.say("  Cause:", c.Detail)
		s.say(fmt.Sprintf("  %-6s", remedy(c)+":"), c.Fix)
	}
	for _, section := range r.Sections {
		s.section(section)
	}
	for _, c := range r.problems() {
		if t := r.Digest.witness(c); t != nil {
			fmt.Fprintln(s)
			r.printWitness(s, t, c.Name, payloadBytes/3)
			break
		}
	}

	if r.model() != "" || r.Summary.Notes != nil || r.Dir != "" {
		fmt.Fprintln(s)
	}
	for _, note := range r.Summary.Notes {
		s.say("Note:  ", note)
	}
	s.say("Model: ", r.model())
	if r.Dir != "" {
		fmt.Fprintln(s, s.paint("Report:", "Report:", dim), Plain(filepath.Join(r.Dir, "report.html")))
	}
}

func (s screen) section(section Section) {
	fmt.Fprintln(s)
	if title := line(section.Title); title != "" {
		fmt.Fprintln(s, s.paint(title, title, bold))
	}
	for text := range strings.Lines(Plain(section.Text)) {
		fmt.Fprintln(s, " ", strings.TrimSuffix(text, "\n"))
	}
	Table(s.Writer, section.Table)
}

func (r *Report) printWitness(s screen, t *story, check string, said int) {
	fmt.Fprintf(s, "%s %s, for %s\n", s.paint("Worst session:", "Worst session:", bold), t.Name, line(check))
	s.steps(t.excerpt(check), said)
	for _, c := range r.commands(t) {
		fmt.Fprintln(s, s.paint(fmt.Sprintf("%-10s", c.Label+":"), c.Label+":", dim), c.Text)
	}
}

// Timeline writes a whole session, step by step, and what it did wrong.
func Timeline(w io.Writer, session *results.Session) {
	s, t := screenOf(w), tell(session, false)
	fmt.Fprintf(s, "%s: %s\n", s.paint("Session "+t.Name, "Session "+t.Name, bold), strings.Join(t.Figures(), ", "))
	s.steps(t.Steps, lineBytes)
	if len(t.Session.Score.Offences) > 0 {
		fmt.Fprintln(s)
	}
	for _, o := range t.Session.Score.Offences {
		s.say(line(o.Check)+":", o.Detail)
	}
}

// Figures sums up a session.
func (t *story) Figures() []string {
	score := &t.Session.Score
	figures := []string{prose.Count(score.Calls, "call"), prose.Time(score.Time)}
	add := func(applies bool, text string) {
		if applies {
			figures = append(figures, text)
		}
	}
	add(score.Duplicates > 0, prose.Count(score.Duplicates, "duplicate"))
	add(score.Possible > 0, prose.Count(score.Possible, "possible duplicate"))
	add(score.Tokens > 0, prose.Count(score.Tokens, "token"))
	add(score.Ended && score.Completed, "completed")
	add(score.Ended && !score.Completed, "not completed")
	add(score.Escalated, "escalated")
	add(t.Session.Version != "", "version "+clip(t.Session.Version, nameBytes))
	return figures
}

// Table writes rows in columns. The first row is the header.
func Table(w io.Writer, rows [][]string) {
	s := screenOf(w)
	for i, text := range align(rows) {
		if i == 0 {
			text = s.paint(text, text, dim)
		}
		fmt.Fprintln(s, " ", text)
	}
}
