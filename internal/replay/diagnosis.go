package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
)

const (
	loopCalls = 3  // equal calls in one turn that make a loop
	mostRows  = 24 // in the table of hours or of tools
)

// A Diagnosis says what went wrong on a day. It keeps two times of each turn,
// and otherwise only counts. The zero value is empty.
type Diagnosis struct {
	hours   map[int64]*tally // by hours since 1970
	tools   map[string]*tally
	overlap overlap
	looping int
	writes  bool     // some call is known to be one
	calls   []repeat // of one session; reused
}

// A tally counts an hour's calls, or a tool's.
type tally struct {
	latency                       report.Spread
	calls, partial, lost, refused int
	sessions, duplicates, peak    int // of an hour
	loops, longest                int // of a tool
}

// A repeat has the same hash as each call that it repeats.
type repeat struct {
	hash uint64
	tool *tally
}

func (t *tally) add(c *results.Call) {
	if t.calls++; c.Took > 0 {
		t.latency.Add(c.Took)
	}
	switch {
	case c.Fate != results.Delivered:
		t.lost++
	case c.Status >= 400:
		t.refused++
	case c.Partial:
		t.partial++
	}
}

func (d *Diagnosis) hour(t time.Time) *tally {
	at := t.Unix() / 3600
	if d.hours[at] == nil {
		d.hours[at] = new(tally)
	}
	return d.hours[at]
}

func (d *Diagnosis) tool(name string) *tally {
	t := d.tools[name]
	if t == nil {
		if len(d.tools) >= limits.Tools {
			name = "(others)"
		}
		t = cmp.Or(d.tools[name], new(tally))
		d.tools[strings.Clone(name)] = t
	}
	return t
}

// Add counts a judged session.
func (d *Diagnosis) Add(s *results.Session) {
	if d.hours == nil {
		d.hours, d.tools = map[int64]*tally{}, map[string]*tally{}
	}
	hour := d.hour(d.overlap.add(s))
	hour.sessions++
	hour.duplicates += s.Score.Duplicates
	d.calls = d.calls[:0]
	for i := range s.Calls {
		if c := &s.Calls[i]; c.ToTool() {
			tool := d.tool(c.Tool)
			tool.add(c)
			d.hour(c.Start).add(c)
			d.writes = d.writes || c.Role == results.Write
			if c.Args != nil {
				d.calls = append(d.calls, repeat{xxhash.Sum64(c.Args) + 31*xxhash.Sum64String(c.Tool) + uint64(c.Turn), tool})
			}
		}
	}
	if tool, times := mostRepeated(d.calls); times >= loopCalls {
		d.looping++
		tool.loops, tool.longest = tool.loops+1, max(tool.longest, times)
	}
}

func mostRepeated(calls []repeat) (tool *tally, times int) {
	slices.SortFunc(calls, func(a, b repeat) int { return cmp.Compare(a.hash, b.hash) })
	first := 0
	for i, c := range calls {
		if c.hash != calls[first].hash {
			first = i
		}
		if i+1-first > times {
			tool, times = c.tool, i+1-first
		}
	}
	return tool, times
}

// Sections gives the diagnosis, to go with the summary of the same sessions.
func (d *Diagnosis) Sections(sum *results.Summary) []report.Section {
	if len(d.tools) == 0 {
		return nil
	}
	peak := d.overlap.peak()
	for at, hour := range d.hours {
		hour.peak = d.overlap.most(at*int64(time.Hour), (at+1)*int64(time.Hour))
	}
	return []report.Section{d.overview(sum, peak), d.byTool(), d.byHour()}
}

func (d *Diagnosis) overview(sum *results.Summary, peak int) report.Section {
	t := &sum.Totals
	rows := [][]string{{"Measure", "On the day"}, {"Duplicates", fmt.Sprintf("%d proven, %d possible", t.Duplicates, t.Possible)}}
	if !d.writes {
		rows[1][1] = "unknown: no call is known to be a write"
	}
	causes := sum.Check("duplicates").Causes
	for _, cause := range slices.SortedFunc(maps.Keys(causes), func(a, b string) int { return cmp.Or(causes[b]-causes[a], cmp.Compare(a, b)) }) {
		rows = append(rows, []string{"", fmt.Sprintf("%d: %s", causes[cause], cause)})
	}
	return report.Section{Title: "Diagnosis", Table: append(rows,
		[]string{"Calls in a session", fmt.Sprintf("median %d, p95 %d, most %d", callsAt(t, 50), callsAt(t, 95), callsAt(t, 100))},
		[]string{"", fmt.Sprintf("%s over 8, %s over 12", share(sessionsOver(t, 8), sum.Sessions), share(sessionsOver(t, 12), sum.Sessions))},
		[]string{"Loops", fmt.Sprintf("%d of %d sessions made one call %d times or more", d.looping, sum.Sessions, loopCalls)},
		[]string{"Session time", fmt.Sprintf("median %s, p95 %s", prose.Seconds(t.P50), prose.Seconds(t.P95))},
		[]string{"Most at once", fmt.Sprint(peak)},
	)}
}

var tallyHeader = []string{"Calls", "Median", "p95", "Partial", "No reply", "Errors"}

func (t *tally) cells() []string {
	at := func(percentile int) string {
		if t.latency.Len() == 0 {
			return "-"
		}
		return prose.Time(t.latency.Percentile(percentile))
	}
	return []string{fmt.Sprint(t.calls), at(50), at(95), share(t.partial, t.calls), share(t.lost, t.calls), share(t.refused, t.calls)}
}

// first gives the keys of the tallies that weigh most, and what to say if some are left out.
func first[K cmp.Ordered](tallies map[K]*tally, weight func(*tally) int, which string) (keys []K, text string) {
	keys = slices.SortedFunc(maps.Keys(tallies), func(a, b K) int { return cmp.Or(weight(tallies[b])-weight(tallies[a]), cmp.Compare(a, b)) })
	if len(keys) > mostRows+1 { // a day that does not start on the hour touches 25
		return keys[:mostRows], fmt.Sprintf("The %d %s of %d.", mostRows, which, len(keys))
	}
	return keys, ""
}

func (d *Diagnosis) byTool() report.Section {
	names, text := first(d.tools, func(t *tally) int { return t.calls }, "busiest")
	rows := [][]string{slices.Concat([]string{"Tool"}, tallyHeader, []string{"Loops"})}
	for _, name := range names {
		t, loops := d.tools[name], "0"
		if t.loops > 0 {
			loops = fmt.Sprintf("%d, up to %d calls", t.loops, t.longest)
		}
		rows = append(rows, slices.Concat([]string{name}, t.cells(), []string{loops}))
	}
	return report.Section{Title: "Tools", Text: text, Table: rows}
}

func (d *Diagnosis) byHour() report.Section {
	hours, text := first(d.hours, func(t *tally) int { return int(t.latency.Percentile(95)) }, "slowest")
	slices.Sort(hours)
	rows := [][]string{slices.Concat([]string{"Hour (UTC)", "Sessions", "At once"}, tallyHeader, []string{"Duplicates"})}
	for _, at := range hours {
		t := d.hours[at]
		rows = append(rows, slices.Concat([]string{time.Unix(at*3600, 0).UTC().Format("Jan 2 15:04"), fmt.Sprint(t.sessions), fmt.Sprint(t.peak)},
			t.cells(), []string{fmt.Sprint(t.duplicates)}))
	}
	return report.Section{Title: "Tools by the hour", Text: text, Table: rows, Plot: d.plot()}
}

// plot gives, for each level of concurrency, the slowest hour that peaked there.
func (d *Diagnosis) plot() *report.Plot {
	slowest := map[int]float64{}
	for _, t := range d.hours {
		if t.latency.Len() > 0 {
			slowest[t.peak] = max(slowest[t.peak], t.latency.Percentile(95).Seconds())
		}
	}
	if len(slowest) < 2 {
		return nil
	}
	p := &report.Plot{XLabel: "most sessions at once in an hour", YLabel: "Tool latency", Series: []report.Series{{Name: "p95"}}}
	for _, peak := range slices.Sorted(maps.Keys(slowest)) {
		p.X, p.Series[0].Y = append(p.X, float64(peak)), append(p.Series[0].Y, slowest[peak])
	}
	return p
}
