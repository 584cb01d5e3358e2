package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/badday/badday/internal/compare"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
)

// mostRootless is the share of a version's traces that may lack their root.
const mostRootless = 0.05

// A view is what the watch holds of one version, at one moment.
type view struct {
	name             string        // empty for all versions together
	counted, waiting [][]logs.Span // the waiting are of any version
	open, rootless   int
	first, last      time.Time // when its spans came
	lost             entry
}

func (s *store) view(name string) *view {
	v := &view{name: name, first: time.Now(), lost: s.lost}
	for _, t := range s.open {
		if v.waiting = append(v.waiting, t.spans); t.version == name {
			v.open++
		}
	}
	for _, t := range s.counted {
		if name != "" && t.version != name {
			if t.version == "" && !t.due.IsZero() { // the agent's spans may have come after its caller's
				v.waiting = append(v.waiting, t.spans)
			}
			continue
		}
		if v.counted = append(v.counted, t.spans); t.rootless {
			v.rootless++
		}
		if t.first.Before(v.first) {
			v.first = t.first
		}
		if t.last.After(v.last) {
			v.last = t.last
		}
	}
	return v
}

// gate compares two versions. It hands each of the candidate's judged sessions to each.
func (w *watch) gate(baseline, candidate string, each func(*results.Session)) *compare.Result {
	w.judging.Lock()
	defer w.judging.Unlock()
	w.mu.Lock()
	w.store.settle(time.Now())
	views := [2]*view{w.store.view(baseline), w.store.view(candidate)}
	w.mu.Unlock()

	c, e := compare.New(w.store.scenario, compare.Unpaired), compare.Evidence{Names: [2]string{baseline, candidate}, Live: true}
	for i, v := range views {
		side := compare.Side(i)
		e.Open[side], e.Doubts = v.open, append(e.Doubts, w.trafficDoubts(v)...)
		e.Summaries[side] = w.judge(v, nil, func(s *results.Session) {
			if c.Add(side, s); side == compare.Candidate {
				each(s)
			}
		})
	}
	e.Doubts = append(e.Doubts, w.hiddenDoubts(views[compare.Candidate])...)
	return c.Result(e)
}

func (w *watch) judge(v *view, doubts []string, each func(*results.Session)) results.Summary {
	judge := w.store.newJudge()
	facts := logs.Traces(v.counted, w.store.logs, func(s *results.Session) {
		judge.Add(s)
		each(s)
	})
	facts.Doubts = append(facts.Doubts, doubts...)
	return judge.Summary(facts)
}

// trafficDoubts names what keeps a version's traces from standing for it now.
func (w *watch) trafficDoubts(v *view) (doubts []string) {
	if len(v.counted) == 0 {
		var seen []string
		for _, other := range w.versions() {
			seen = append(seen, other.Name)
		}
		return []string{fmt.Sprintf("no session has ended with service.version %q (seen: %s)", v.name, cmp.Or(strings.Join(seen, ", "), "none"))}
	}
	if silence := time.Since(v.last); silence > w.Stale+patience {
		doubts = append(doubts, fmt.Sprintf("the traffic of %q is stale: its last span came %s ago", v.name, silence.Round(time.Second)))
	}
	if float64(v.rootless) > mostRootless*float64(len(v.counted)) {
		doubts = append(doubts, fmt.Sprintf("%d of %d traces of %q have no root span, so sessions crash or hang, or spans get lost on the way",
			v.rootless, len(v.counted), v.name))
	}
	return doubts
}

// hiddenDoubts names where a violation could be that the counted traces do not show.
func (w *watch) hiddenDoubts(v *view) (doubts []string) {
	// Whose spans were lost is unknown, so a loss holds back every version of that time.
	if v.lost.Lost != "" && v.lost.At.After(v.first.Add(-w.Stale)) {
		doubts = append(doubts, fmt.Sprintf("spans were shed at %s (%s); once that is mended, watch with a new --out", v.lost.At.UTC().Format(time.RFC3339), v.lost.Lost))
	}
	// Spans still on their way could clear a trace, so its offence stops a pass and is no failure yet.
	judge, found := w.store.newJudge(), false
	logs.Traces(v.waiting, w.store.logs, func(s *results.Session) {
		if found || v.name != "" && s.Version != v.name {
			return
		}
		judge.Add(s)
		i := slices.IndexFunc(s.Score.Offences, func(o results.Offence) bool { return !o.Shared })
		if found = i >= 0; found {
			doubts = append(doubts, fmt.Sprintf("a trace of %q breaks %s so far, and does not count yet; ask again once it has ended", s.Version, s.Score.Offences[i].Check))
		}
	})
	return doubts
}

// versions lists those seen, by name.
func (w *watch) versions() []*version {
	w.mu.Lock()
	defer w.mu.Unlock()
	return append([]*version{}, slices.DeleteFunc(w.store.versions(), func(v *version) bool { return v.Name == "" })...)
}

// conclude gives the verdict on the candidate or, with none named, that of the checks on all traces.
func (w *watch) conclude() *report.Report {
	r := &report.Report{Digest: report.NewDigest()}
	if w.Candidate != "" {
		return w.gate(w.Baseline, w.Candidate, r.Digest.Add).Into(r)
	}
	w.mu.Lock()
	w.store.settle(time.Now())
	all := w.store.view("")
	w.mu.Unlock()
	r.Summary = w.judge(all, w.hiddenDoubts(all), r.Digest.Add)
	versions, table := w.versions(), [][]string{{"version", "traces", "last span"}}
	for _, v := range versions {
		table = append(table, []string{v.Name, strconv.Itoa(v.Traces), v.Last.Format(time.RFC3339)})
	}
	r.Sections = []report.Section{{Title: "Versions", Text: "These were judged together. --baseline and --candidate compare two.", Table: table}}
	r.Extra = map[string]any{"versions": versions}
	return r
}
