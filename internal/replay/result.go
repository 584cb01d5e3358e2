package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
)

// An outcome is what summary.json holds under "replay".
type outcome struct {
	Before *results.Summary `json:"before"`
	// Of the replay's calls to tools: those that met their own record, those that
	// drew from the day's, and those to a tool that the day never used.
	Recorded int     `json:"recorded_calls"`
	Drawn    int     `json:"drawn_calls"`
	Unknown  int     `json:"unrecorded_calls"`
	Coverage float64 `json:"coverage"`
}

// conclude adds the comparison to the replay's report, and all that limits it.
func (r *record) conclude(to *report.Report, day Day, before *results.Summary) {
	o, after := r.outcome, &to.Summary
	calls := o.Recorded + o.Drawn + o.Unknown
	o.Before, o.Coverage = before, float64(o.Recorded)/float64(max(calls, 1))
	text := fmt.Sprintf("The record covered %s of the replay's %d tool calls", share(o.Recorded, calls), calls)
	if o.Drawn > 0 {
		text += fmt.Sprintf("; %d drew from their tool's behaviour at that time of day", o.Drawn)
	}
	if o.Unknown > 0 {
		text += fmt.Sprintf("; %d went to a tool that the log never shows, and met no fault", o.Unknown)
	}
	to.Extra = map[string]any{"replay": o}
	to.Sections = append(to.Sections, report.Section{Title: "Before and after", Text: text + ".", Table: Table([]string{"Recorded", "Replayed"}, before, after)})

	after.Notes = append(after.Notes, r.notes(day)...)
}

func (r *record) notes(day Day) (notes []string) {
	promptless := 0
	for _, s := range day.Sessions {
		if scriptOf(s).Prompt == nil {
			promptless++
		}
	}
	if promptless > 0 {
		notes = append(notes, fmt.Sprintf("The log has no prompt for %d of %d sessions, so they were sent the scenario's.", promptless, len(day.Sessions)))
	}
	presumed := 0
	for t := range day.takes {
		if t.Role == results.Write && t.presumed() {
			presumed++
		}
	}
	if presumed > 0 {
		notes = append(notes, fmt.Sprintf("The log does not show what became of %d of its writes. The replay takes the worse case: committed, though the agent was not told.", presumed))
	}
	if r.mockModel && r.byTool[results.Model] == nil {
		notes = append(notes, "The log has no calls to the model, so the mock answered at once, and the replayed times leave the model out.")
	}
	unserved := slices.DeleteFunc(slices.Sorted(maps.Keys(r.byTool)), func(tool string) bool { return r.roles[tool] != "" || tool == results.Model })
	if len(unserved) > 0 {
		notes = append(notes, fmt.Sprintf("The scenario does not serve these tools of the log; declare them under tools: %s.", strings.Join(unserved, ", ")))
	}
	return append(notes, day.Facts.Notes...)
}

// doubts keeps a replay from passing on faults that the agent never met.
func (r *record) doubts(day Day) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	uncalled, unmet := map[string]bool{}, map[string]bool{}
	for t := range day.takes {
		met, called := r.called[t.Tool]
		switch {
		case t.Role == results.Escalation, t.Tool == results.Model && !r.mockModel:
		case !called && (t.spoilt() || t.Role == results.Write):
			uncalled[t.Tool] = true
		case !met && t.unconfirmed():
			unmet[t.Tool] = true
		}
	}
	names := func(tools map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(tools)), ", ") }
	const fix = "; declare each tool under the name that the log gives it, and point the agent at it (badday doctor)"
	doubts := slices.Clone(day.Facts.Doubts)
	if len(uncalled) > 0 {
		doubts = append(doubts, fmt.Sprintf("the agent never called %.300s, which failed or wrote on the day"+fix, names(uncalled)))
	} else if r.outcome.Recorded == 0 {
		doubts = append(doubts, "none of the agent's calls has a counterpart in the log"+fix)
	}
	if len(unmet) > 0 {
		doubts = append(doubts, fmt.Sprintf("no session came as far as the calls to %.300s that went unconfirmed on the day; "+
			"see where one stopped (badday show), or stage those faults with init --from", names(unmet)))
	}
	if n := day.Facts.Strays.Writes; n > 0 {
		doubts = append(doubts, fmt.Sprintf("%d of the log's writes belong to no session, and so were not replayed; record the session with every call", n))
	}
	return doubts
}

// Table sets summaries side by side, under these titles.
func Table(titles []string, summaries ...*results.Summary) [][]string {
	rows := [][]string{append([]string{"Measure"}, titles...)}
	add := func(name string, cell func(*results.Summary) any) {
		row := []string{name}
		for _, s := range summaries {
			row = append(row, fmt.Sprint(cell(s)))
		}
		rows = append(rows, row)
	}
	add("Sessions", func(s *results.Summary) any { return s.Sessions })
	add("Tool calls", func(s *results.Summary) any { return s.Calls })
	add("Duplicates", func(s *results.Summary) any { return s.Totals.Duplicates })
	add("Possible duplicates", func(s *results.Summary) any { return s.Totals.Possible })
	add("Most calls in a session", func(s *results.Summary) any { return callsAt(&s.Totals, 100) })
	add("Sessions over 12 calls", func(s *results.Summary) any { return share(sessionsOver(&s.Totals, 12), s.Sessions) })
	add("Session time, p95", func(s *results.Summary) any { return prose.Seconds(s.Totals.P95) })
	add("Completed", func(s *results.Summary) any { return s.Totals.Completed })
	add("Escalated", func(s *results.Summary) any { return s.Totals.Escalated })
	add("Failed checks", func(s *results.Summary) any {
		var failed []string
		for _, c := range s.Checks {
			if c.Verdict == results.Fail {
				failed = append(failed, c.Name)
			}
		}
		return cmp.Or(strings.Join(failed, ", "), "none")
	})
	return rows
}
