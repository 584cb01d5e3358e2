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

// Plain makes text safe for a terminal. Characters that could move the cursor,
// reorder the line or hide in it are spelt out; newlines and tabs stay.
func Plain(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		// The joiners are part of ordinary Persian and Indic words, and of emoji.
		if r == '\n' || r == '\t' || unicode.Is(unicode.Join_Control, r) || !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// lineBytes is more than any sentence of badday's own needs.
const lineBytes = 2000

// line makes text one safe line, so that it cannot pose as another.
func line(text string) string { return clip(text, lineBytes) }

// clip is line with a length. It never holds on to the text that it was cut from.
func clip(text string, bytes int) string {
	if len(text) > bytes {
		text = strings.ToValidUTF8(text[:bytes], "") + "…"
	}
	return strings.Join(strings.Fields(Plain(text)), " ")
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
		for _, cell := range row {
			fmt.Fprint(columns, line(cell), "\v")
		}
		fmt.Fprintln(columns)
	}
	columns.Flush()
	var lines []string
	for text := range strings.Lines(b.String()) {
		lines = append(lines, strings.TrimRight(text, " \n"))
	}
	return lines
}
