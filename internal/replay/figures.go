package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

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
