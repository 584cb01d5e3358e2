package report

import (
	"fmt"
	"strings"
)

// A Section is what a command has to say beyond the checks.
type Section struct {
	Title, Text string
	Table       [][]string // the first row is the header
	Plot        *Plot      // drawn on the page only
}

// A Plot is a line chart of seconds by a count.
type Plot struct {
	XLabel, YLabel string
	X              []float64
	Series         []Series
	Limit          float64 // drawn across the chart, unless it is 0
}

// A Series is one line of a Plot. NaN leaves a point out.
type Series struct {
	Name string
	Y    []float64
}

// How much of the sections a page holds; the terminal gets them whole.
const (
	sectionRows  = 200
	sectionBytes = 20_000
)

// abridgedSections gives the sections as safe text of a bounded size.
func (r *Report) abridgedSections() []Section {
	var sections []Section
	for _, s := range r.Sections {
		if len(s.Text) > sectionBytes {
			s.Text = s.Text[:sectionBytes] + "…"
		}
		short := Section{Title: line(s.Title), Text: Plain(s.Text), Plot: s.Plot}
		room := 2 * sectionBytes
		for i, row := range s.Table {
			if i > sectionRows || room < 0 {
				short.Table = append(short.Table, []string{fmt.Sprintf("and %d more", len(s.Table)-i)})
				break
			}
			cells := make([]string, len(row))
			for j, cell := range row {
				cells[j] = clip(cell, saidBytes)
				room -= len(cells[j])
			}
			short.Table = append(short.Table, cells)
		}
		sections = append(sections, short)
	}
	return sections
}

// indented reports whether text is laid out in lines, as YAML or a command is.
func indented(text string) bool { return strings.Contains(text, "\n ") }
