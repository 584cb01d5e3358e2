package report

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/results"
)

//go:embed page.html page.css
var pageFiles embed.FS

// A page is what page.html shows. It has no script and loads nothing.
type page struct {
	*view
	Scope           []string
	Totals          []labelled
	Budgets, Course []*chart
	Waterfalls      []waterfall
}

// A waterfall is a story laid out along a time axis, in percent of its width.
type waterfall struct {
	*story
	Number int // from 1
	Axis   axis
	Budget float64 // where the time budget ends; 0 if that is off the axis
	Model  []step  // the model's uneventful calls, which share one lane
	Rows   []step
	Broke  []check // the checks that it offended, some of which may pass all the same
}

// Place gives how far along the axis a time is.
func (w waterfall) Place(d time.Duration) float64 { return w.Axis.place(d.Seconds()) }

// Says reports whether a check's detail is this text. The page, unlike the terminal, shows each.
func (p *page) Says(text string) bool {
	return slices.ContainsFunc(p.Checks, func(c check) bool { return c.Detail == text })
}

// Number gives a story's place among the waterfalls from 1, or 0 if it has none.
func (p *page) Number(t *story) int {
	return 1 + slices.IndexFunc(p.Waterfalls, func(w waterfall) bool { return w.story == t })
}

func (v *view) html(w io.Writer) error {
	layout, err := template.New("page.html").Funcs(template.FuncMap{
		"time": prose.Time, "count": prose.Count, "join": strings.Join, "lower": strings.ToLower, "chart": (*Plot).chart,
	}).ParseFS(pageFiles, "*")
	if err != nil {
		return err
	}
	// Text that is all markup grows fivefold when escaped. Sessions make room.
	for p := v.page(); ; p.Waterfalls = p.Waterfalls[:len(p.Waterfalls)*3/4] {
		var text bytes.Buffer
		if err := layout.Execute(&text, p); err != nil || text.Len() < limits.ReportBytes || len(p.Waterfalls) == 0 {
			_, _ = text.WriteTo(w) // a buffer
			return err
		}
	}
}

func (v *view) page() *page {
	p := &page{view: v, Scope: slices.Clone(v.Scope), Totals: totals(&v.Summary), Budgets: v.budgetCharts(), Course: v.courseCharts()}
	if v.Summary.Seconds > 0 {
		p.Scope = append(p.Scope, roughly(duration(v.Summary.Seconds)))
	}
	if p.Course != nil {
		p.Scope = append(p.Scope, time.UnixMilli(v.Digest.course.from).UTC().Format("2 Jan 2006, 15:04 MST"))
	}
	var stories []*story
	for _, c := range v.Problems {
		stories = append(stories, c.Witness)
	}
	for _, s := range v.Digest.sessions(overall) {
		stories = append(stories, v.story(s))
	}
	for _, t := range stories {
		if t != nil && p.Number(t) == 0 {
			p.Waterfalls = append(p.Waterfalls, v.waterfall(t, len(p.Waterfalls)+1))
		}
	}
	return p
}

// totals gives the figures that hold whichever checks are on.
func totals(s *results.Summary) []labelled {
	t, sessions := &s.Totals, float64(max(s.Sessions, 1))
	totals := []labelled{
		{"Median time", prose.Seconds(t.P50)}, {"p95 time", prose.Seconds(t.P95)},
		{"Completed", fmt.Sprint(t.Completed)}, {"Escalated", fmt.Sprint(t.Escalated)},
	}
	if t.Tokens > 0 {
		totals = append(totals, labelled{"Tokens per session", figure(float64(t.Tokens) / sessions)})
	}
	if t.Cost > 0 {
		totals = append(totals, labelled{"Cost per session", figure(t.Cost / sessions)})
	}
	return totals
}

func (v *view) waterfall(t *story, number int) waterfall {
	w, span, skipped := waterfall{story: t, Number: number}, time.Millisecond.Seconds(), 0
	for _, st := range t.abridged() {
		span = max(span, (st.At + st.Took).Seconds())
		if skipped += st.Skipped; st.uneventful() && !st.Call.Copy {
			w.Model = append(w.Model, st)
		} else {
			st.Skipped, skipped = skipped, 0
			w.Rows = append(w.Rows, st)
		}
	}
	w.Axis = axis{hi: span * 1.02, Far: 100}.mark(roundTime(span/6), seconds)
	// The budget is for a turn, so one line can show it only where there is one.
	if limit := v.Summary.Check("time").Limit; limit < span && len(t.session.Turns) == 1 {
		w.Budget = w.Axis.place(limit)
	}
	w.Broke = slices.DeleteFunc(slices.Clone(v.Checks), func(c check) bool { return rank(t.session, c.Name).offences == 0 })
	return w
}
