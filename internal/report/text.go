package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// Plain makes text safe for a terminal and for a CI service's log. Characters
// that could move the cursor, reorder the line or hide in it are spelt out;
// newlines and tabs stay.
func Plain(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == '[' && (strings.HasSuffix(b.String(), "##") || strings.HasSuffix(b.String(), "##vso")):
			b.WriteString(`\[`) // GitHub and Azure would obey what follows, anywhere in a line
		case r >= ' ' && r <= '~', r == '\n', r == '\t',
			unicode.Is(unicode.Join_Control, r), // part of ordinary Persian and Indic words, and of emoji
			!unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// lineBytes is more than any sentence of badday's own needs.
const lineBytes = 2000

// Line makes text one safe line, so that it cannot pose as another.
func Line(text string) string { return clip(text, lineBytes) }

// clip is Line with a length.
func clip(text string, bytes int) string {
	text = strings.Join(strings.Fields(Plain(cut(text, bytes))), " ")
	if strings.HasPrefix(text, "::") { // at the start of a line, another of GitHub's commands
		return `\` + text
	}
	return text
}

func cut(text string, bytes int) string {
	if len(text) > bytes {
		return strings.ToValidUTF8(text[:bytes], "") + "…"
	}
	return text
}

// join joins the parts that are not empty.
func join(between string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(p string) bool { return p == "" }), between)
}

// roughly spells a stretch of time that may be weeks long.
func roughly(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return fmt.Sprintf("%.3g days", d.Hours()/24)
	case d >= time.Hour:
		return fmt.Sprintf("%.3gh", d.Hours())
	case d >= time.Minute:
		return clock(d.Round(time.Second))
	}
	return fmt.Sprintf("%.3gs", d.Seconds())
}

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds*1000)) * time.Millisecond
}

// clock spells a round duration without its trailing zeros: 2h, 1m30s.
func clock(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// align lays out rows as lines of safe text in columns.
func align(rows [][]string) []string {
	var b strings.Builder
	columns := tabwriter.NewWriter(&b, 0, 0, 2, ' ', tabwriter.DiscardEmptyColumns)
	for _, row := range rows {
		fmt.Fprintln(columns, strings.Join(eachLine(row), "\v")+"\v")
	}
	columns.Flush()
	var lines []string
	for text := range strings.Lines(b.String()) {
		lines = append(lines, strings.TrimRight(text, " \n"))
	}
	return lines
}
