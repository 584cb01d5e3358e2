package capacity

import (
	"fmt"
	"slices"
	"strings"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
)

// An outcome is the finding of a search, as summary.json has it under "capacity".
type outcome struct {
	Holds      int     `json:"holds"`                // the highest concurrency at which every check held
	Breaks     int     `json:"breaks,omitempty"`     // the lowest at which one did not
	Check      string  `json:"check,omitempty"`      // that one
	Bottleneck string  `json:"bottleneck,omitempty"` // "tools" or "agent", if sessions were slower there
	Levels     []Level `json:"levels"`
}

// conclude turns the report of the raw run into that of the search.
func conclude(r *report.Report, levels []Level, bounds Bounds) {
	result, first := outcome{Levels: levels}, 0 // that does not hold
	for ; first < len(levels) && levels[first].Verdict == results.Pass; first++ {
		result.Holds = levels[first].Concurrency
	}
	c := results.Check{
		Name: "capacity", Verdict: results.Pass, Value: float64(result.Holds), Limit: float64(bounds.Min),
		Measured: fmt.Sprintf("%d in flight", result.Holds), Rule: fmt.Sprint("min ", bounds.Min),
		Detail: fmt.Sprintf("Every check holds with %d sessions in flight, the most that was tried.", result.Holds),
	}
	if levels == nil {
		c.Detail = "No level was run to its end."
	} else if first < len(levels) {
		level, broken := levels[first], levels[first].Broken[0]
		result.Breaks, result.Check = level.Concurrency, broken.Name
		c.Detail = fmt.Sprintf("Every check holds with %d sessions in flight. With %d, %s is the first that does not: %s (%s).",
			result.Holds, level.Concurrency, broken.Name, broken.Measured, broken.Rule)
		if result.Holds == 0 {
			c.Detail = fmt.Sprintf("Even with %d in flight, %s does not hold: %s (%s).", level.Concurrency, broken.Name, broken.Measured, broken.Rule)
		}
		var why string
		result.Bottleneck, why = bottleneck(levels[0], level)
		if c.Detail += why; result.Holds < bounds.Min {
			c.Verdict, c.Fix, c.Worst = level.Verdict, broken.Fix, broken.Worst
		}
	}
	if gap := gapIn(r.Summary, levels); gap.Detail != "" {
		c.Verdict, c.Detail, c.Fix = results.Inconclusive, c.Detail+" But: "+gap.Detail, gap.Fix
	}
	r.Summary.Checks, r.Summary.Verdict, r.Rerun = []results.Check{c}, c.Verdict, nil
	r.Sections, r.Extra = append(r.Sections, section(c.Detail, levels)), map[string]any{"capacity": result}
}

// gapIn gives what the run as a whole shows that keeps the levels from a verdict.
func gapIn(whole results.Summary, levels []Level) results.Check {
	if evidence := whole.Check("evidence"); evidence.Name != "" {
		return evidence
	}
	if whole.Unattributed > 0 {
		return results.Check{Detail: fmt.Sprintf("%d calls could not be tied to a session.", whole.Unattributed), Fix: "Run badday doctor on this scenario."}
	}
	for _, c := range whole.Checks {
		if c.Verdict == results.Fail && !slices.ContainsFunc(levels, func(l Level) bool { return !slices.Contains(l.untested, c.Name) }) {
			c.Detail = c.Name + " fails over the whole search, and no one level can show it: " + c.Detail
			return c
		}
	}
	return results.Check{}
}

// bottleneck tells where sessions lost the time that they took longer at the higher level.
func bottleneck(low, high Level) (where, why string) {
	tools, own := high.Queued+high.Working-low.Queued-low.Working, high.Own-low.Own
	switch {
	case max(tools, own) <= (low.Working+low.Queued+low.Own)/100:
		return "", ""
	case tools > own:
		return "tools", fmt.Sprintf(" The tools are the limit: a session waits %.1fs longer on them than with %d in flight, and %+.1fs in the agent.", tools, low.Concurrency, own)
	}
	return "agent", fmt.Sprintf(" The agent is the limit: a session spends %.1fs longer in it than with %d in flight, and %+.1fs on the tools.", own, low.Concurrency, tools)
}

func section(text string, levels []Level) report.Section {
	table := [][]string{{"In flight", "Verdict", "Sessions", "p95", "Tools working", "Tools queueing", "In the agent", "Broken"}}
	plot := &report.Plot{XLabel: "sessions in flight", YLabel: "Session time", Series: []report.Series{{Name: "p95"}, {Name: "tools working"}, {Name: "tools queueing"}, {Name: "in the agent"}}}
	for _, level := range levels {
		row := []string{fmt.Sprint(level.Concurrency), string(level.Verdict), fmt.Sprint(level.Sessions)}
		plot.X = append(plot.X, float64(level.Concurrency))
		for i, seconds := range []float64{level.P95, level.Working, level.Queued, level.Own} {
			row, plot.Series[i].Y = append(row, prose.Seconds(seconds)), append(plot.Series[i].Y, seconds)
		}
		var broken []string
		for _, c := range level.Broken {
			if broken = append(broken, c.Name); c.Name == "time" {
				plot.Limit = c.Limit
			}
		}
		table = append(table, append(row, strings.Join(broken, ", ")))
	}
	return report.Section{Title: "Levels", Text: text, Table: table, Plot: plot}
}
