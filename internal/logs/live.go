package logs

import "github.com/badday/badday/results"

// Traces reads traces that are held in memory, as Open reads those in files.
// Each one's spans may come in any order, and more than once.
func Traces(traces [][]Span, o Options, each func(*results.Session)) *results.Facts {
	facts := &results.Facts{Run: results.Run{Format: results.Format, Origin: results.Imported, Name: "traces"}}
	var all gaps
	var spans []Span // a copy, since traceRows changes them
	byID, n := map[string][]*row{}, 0
	handOver := func(id string) {
		s := session(id, byID[id], o.Label)
		delete(byID, id)
		n++
		s.N = n
		each(s)
	}
	for _, trace := range traces {
		spans = append(spans[:0], trace...)
		rows, found := traceRows(spans)
		all.add(found)
		for i := range rows {
			if r := &rows[i]; r.session != "" {
				byID[r.session] = append(byID[r.session], r)
			} else {
				var stray results.Call
				r.fill(&stray, o.Label)
				facts.Strays.Add(&stray)
			}
		}
		if id := trace[0].TraceID; byID[id] != nil { // it names no conversation, so no other trace adds to it
			handOver(id)
		}
	}
	for id := range byID {
		handOver(id)
	}
	all.tell(facts)
	return facts
}
