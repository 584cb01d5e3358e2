//go:build linux

package main

import (
	"cmp"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
)

// A table is lines of Markdown.
type table []string

func (t *table) add(cells ...string) {
	*t = append(*t, "| "+strings.Join(cells, " | ")+" |")
	log.Print((*t)[len(*t)-1])
}

func (t table) print() {
	if len(t) > 2 {
		fmt.Printf("\n%s\n", strings.Join(t, "\n"))
	}
}

// figures holds what one piece of work costs each program, by name.
type figures map[string]float64

// compare adds a row that holds badday to a share of the best of the rivals.
func (f figures) compare(work, unit string, share float64, rivals ...string) {
	var beside []string
	best := ""
	for _, name := range slices.SortedFunc(maps.Keys(f), func(a, b string) int { return cmp.Compare(f[a], f[b]) }) {
		if name != "badday" {
			beside = append(beside, name+" "+number(f[name]))
		}
		if best == "" && slices.Contains(rivals, name) {
			best = name
		}
	}
	for _, name := range rivals {
		if _, measured := f[name]; !measured {
			beside = append(beside, name+" not measured")
		}
	}
	ratio, verdict := "", ""
	if best != "" {
		ratio, verdict = times(f["badday"]/f[best])+" than "+best, met(f["badday"] <= share*f[best])
	}
	targets.add(work, number(f["badday"])+" "+unit, strings.Join(beside, "; "), ratio, times(share), verdict)
}

func times(ratio float64) string {
	if ratio < 1 {
		return fmt.Sprintf("%.3gx less", 1/ratio)
	}
	return fmt.Sprintf("%.2fx more", ratio)
}

func met(ok bool) string { return map[bool]string{true: "met", false: "**missed**"}[ok] }

func number(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

// repeats is how often the rows that vary most are measured, each program in turn.
const repeats = 3

// samples holds each program's repeated figures.
type samples map[string][]float64

func (s samples) add(name string, value float64) { s[name] = append(s[name], value) }

func (s samples) medians() figures {
	middle := figures{}
	for name, values := range s {
		slices.Sort(values)
		middle[name] = values[len(values)/2]
	}
	return middle
}
