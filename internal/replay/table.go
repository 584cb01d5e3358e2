package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/results"
)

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
	if slices.ContainsFunc(summaries, func(s *results.Summary) bool { return s.Totals.Stalled > 0 }) {
		add("Sessions in which badday stalled", func(s *results.Summary) any { return s.Totals.Stalled })
	}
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

func sessionsOver(t *results.Totals, calls int) (sessions int) {
	for made, n := range t.Calls {
		if made > calls {
			sessions += n
		}
	}
	return sessions
}

// callsAt gives a percentile of the calls in a session, by nearest rank.
func callsAt(t *results.Totals, percentile int) (calls int) {
	rank := (percentile*sessionsOver(t, -1) + 99) / 100
	for _, calls = range slices.Sorted(maps.Keys(t.Calls)) {
		if rank -= t.Calls[calls]; rank <= 0 {
			break
		}
	}
	return calls
}

// share never rounds a few to none, or nearly all to all.
func share(part, whole int) string {
	thousandths := part * 1000 / max(whole, 1)
	if part > 0 && thousandths == 0 {
		return "<0.1%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%d.%d", thousandths/10, thousandths%10), ".0") + "%"
}
