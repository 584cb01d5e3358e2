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
	Summary         *results.Summary
	Headline, Model string
	Scope           []string
	Totals          [][2]string // label and value
	Checks          []results.Check
	Problems        []problem
	Sections        []Section
	Budgets, Course []*chart
	Waterfalls      []waterfall
}

// A problem is a check that did not pass, with the session that shows it.
type problem struct {
	results.Check
	Witness *waterfall
}

// A waterfall is a story laid out along a time axis, in percent of its width.
type waterfall struct {
	*story
	Anchor   string
	Axis     axis
	Budget   float64 // where the time budget ends; 0 if that is off the axis
	Model    []step  // the model's uneventful calls, which share one lane
	Rows     []step
	Broke    []results.Check // the checks that it offended, some of which may pass all the same
	Commands []command
}

// Place gives how far along the axis a time is.
func (w waterfall) Place(d time.Duration) float64 { return w.Axis.place(d.Seconds()) }

func (r *Report) html(w io.Writer) error {
	layout, err := template.New("page.html").Funcs(template.FuncMap{
		"line": line, "word": word, "remedy": remedy, "offenders": offenders, "time": prose.Time, "count": prose.Count,
		"join": strings.Join, "lower": strings.ToLower, "indented": indented, "chart": (*Plot).chart,
	}).ParseFS(pageFiles, "*")
	if err != nil {
		return err
	}
	// Text that is all markup grows fivefold when escaped. Sessions make room.
	var text bytes.Buffer
	for stories := r.stories(); ; stories = stories[:len(stories)*3/4] {
		text.Reset()
		if err := layout.Execute(&text, r.page(stories)); err != nil {
			return err
		}
		if text.Len() < limits.ReportBytes || len(stories) == 0 {
			_, err := text.WriteTo(w)
			return err
		}
	}
}

func (r *Report) page(stories []*story) *page {
	p := &page{Summary: &r.Summary, Headline: r.headline(), Model: r.model(), Scope: r.scope(), Totals: r.totals(),
		Checks: r.checks(), Sections: r.abridgedSections(), Budgets: r.budgetCharts(), Course: r.courseCharts()}
	for i, s := range p.Sections { // the page, unlike the terminal, has shown each check's detail by then
		if slices.ContainsFunc(p.Checks, func(c results.Check) bool { return c.Detail == s.Text }) {
			p.Sections[i].Text = ""
		}
	}
	if r.Summary.Seconds > 0 {
		p.Scope = append(p.Scope, roughly(duration(r.Summary.Seconds)))
	}
	if p.Course != nil {
		p.Scope = append(p.Scope, time.UnixMilli(r.Digest.course.from).UTC().Format("2 Jan 2006, 15:04 MST"))
	}
	for i, t := range stories {
		p.Waterfalls = append(p.Waterfalls, r.waterfall(t, fmt.Sprint("session-", i+1)))
	}
	for _, c := range r.problems() {
		entry := problem{Check: c}
		if i := slices.Index(stories, r.Digest.witness(c)); i >= 0 {
			entry.Witness = &p.Waterfalls[i]
		}
		p.Problems = append(p.Problems, entry)
	}
	return p
}

// totals gives the figures that hold whichever checks are on.
func (r *Report) totals() [][2]string {
	t, sessions := &r.Summary.Totals, float64(r.Summary.Sessions)
	if len(t.Calls) == 0 || sessions == 0 {
		return nil
	}
	totals := [][2]string{
		{"Median time", prose.Seconds(t.P50)}, {"p95 time", prose.Seconds(t.P95)},
		{"Completed", fmt.Sprint(t.Completed)}, {"Escalated", fmt.Sprint(t.Escalated)},
	}
	if t.Tokens > 0 {
		totals = append(totals, [2]string{"Tokens per session", figure(float64(t.Tokens) / sessions)})
	}
	if t.Cost > 0 {
		totals = append(totals, [2]string{"Cost per session", figure(t.Cost / sessions)})
	}
	return totals
}

func (r *Report) waterfall(t *story, anchor string) waterfall {
	span := max(t.Span, time.Millisecond).Seconds()
	w := waterfall{story: t, Anchor: anchor, Commands: r.commands(t), Axis: axis{hi: span * 1.02, Far: 100}.mark(roundTime(span/6), seconds)}
	prompts, skipped := 0, 0
	for _, st := range t.Steps {
		if skipped += st.Skipped; st.Tone == "model" && st.Who == results.Model {
			w.Model = append(w.Model, st)
			continue
		}
		if st.Did == "asked" {
			prompts++
		}
		st.Skipped, skipped = skipped, 0
		w.Rows = append(w.Rows, st)
	}
	// The budget is for a turn, so one line can show it only where there is one.
	if limit := r.Summary.Check("time").Limit; limit < span && prompts == 1 {
		w.Budget = w.Axis.place(limit)
	}
	w.Broke = slices.DeleteFunc(r.checks(), func(c results.Check) bool {
		return !slices.ContainsFunc(t.Session.Score.Offences, func(o results.Offence) bool { return o.Check == c.Name })
	})
	return w
}
