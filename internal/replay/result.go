package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
func (r *replay) conclude(to *report.Report) {
	o := outcome{Before: &r.before, Recorded: int(r.own.Load()), Drawn: int(r.drawn.Load()), Unknown: int(r.unknown.Load())}
	calls := o.Recorded + o.Drawn + o.Unknown
	o.Coverage = float64(o.Recorded) / float64(max(calls, 1))
	text := sentences{fmt.Sprintf("The record covered %s of the replay's %d tool calls", share(o.Recorded, calls), calls)}
	text.add(o.Drawn > 0, "%d drew from their tool's behaviour at that time of day", o.Drawn)
	text.add(o.Unknown > 0, "%d went to a tool that the log never shows, and met no fault", o.Unknown)
	to.Extra = map[string]any{"replay": o}
	to.Sections = append(to.Sections, report.Section{
		Title: "Before and after", Text: strings.Join(text, "; ") + ".", Table: Table([]string{"Recorded", "Replayed"}, o.Before, &to.Summary),
	})

	notes := sentences(to.Summary.Notes)
	unserved := r.toolsThat(func(tool string, _ *history) bool { return r.roles[tool] == "" && tool != results.Model })
	notes.add(r.promptless > 0, "The log has no prompt for %d of %d sessions, so they were sent the scenario's.", r.promptless, len(r.sessions))
	notes.add(r.presumed > 0,
		"The log does not show what became of %d of its writes. The replay takes the worse case: committed, though the agent was not told.", r.presumed)
	notes.add(r.mockModel && r.tools[results.Model] == nil,
		"The log has no calls to the model, so the mock answered at once, and the replayed times leave the model out.")
	notes.add(unserved != "", "The scenario does not serve these tools of the log; declare them under tools: %s.", unserved)
	to.Summary.Notes = append(notes, r.facts.Notes...)
}

// doubts keeps a replay from passing on faults that the agent never met.
func (r *replay) doubts() []string {
	const fix = "; declare each tool under the name that the log gives it, and point the agent at it (badday doctor)"
	uncalled := r.toolsThat(func(tool string, h *history) bool {
		return h.matters && !h.called.Load() && (tool != results.Model || r.mockModel)
	})
	unmet := r.toolsThat(func(_ string, h *history) bool { return h.unconfirmed && h.called.Load() && !h.met.Load() })
	doubts := sentences(slices.Clone(r.facts.Doubts))
	doubts.add(uncalled != "", "the agent never called %s, which failed or wrote on the day"+fix, uncalled)
	doubts.add(uncalled == "" && r.own.Load() == 0, "none of the agent's calls has a counterpart in the log"+fix)
	doubts.add(unmet != "", "no session came as far as the calls to %s that went unconfirmed on the day; "+
		"see where one stopped (badday show), or stage those faults with init --from", unmet)
	doubts.add(r.facts.Strays.Writes > 0,
		"%d of the log's writes belong to no session, and so were not replayed; record the session with every call", r.facts.Strays.Writes)
	return doubts
}

// toolsThat names the day's tools that pass a test.
func (d *day) toolsThat(test func(string, *history) bool) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(d.tools)), func(tool string) bool { return !test(tool, d.tools[tool]) })
	return fmt.Sprintf("%.300s", strings.Join(names, ", "))
}

type sentences []string

func (s *sentences) add(applies bool, format string, args ...any) {
	if applies {
		*s = append(*s, fmt.Sprintf(format, args...))
	}
}
