package logs

import (
	"maps"
	"slices"

	"github.com/badday/badday/results"
)

// Sessions gives what Traces makes of the spans of any traces, in order of start.
func Sessions(spans []Span, o Options) (all []*results.Session) {
	traces := map[string][]Span{}
	for _, s := range spans {
		traces[s.TraceID] = append(traces[s.TraceID], s)
	}
	Traces(slices.Collect(maps.Values(traces)), o, func(s *results.Session) { all = append(all, s) })
	slices.SortFunc(all, func(a, b *results.Session) int {
		first, _ := a.Span()
		second, _ := b.Span()
		return first.Compare(second)
	})
	return all
}
