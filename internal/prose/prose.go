// Package prose spells times and counts, so that one figure reads the same in
// every check, table and page.
package prose

import (
	"math"
	"strconv"
	"time"
)

// Time keeps three digits of a duration. It rounds up, so that a near miss never
// reads as the limit.
func Time(d time.Duration) string {
	step := time.Millisecond
	for d > 1000*step && step < time.Second {
		step *= 10
	}
	return ((d + step - 1) / step * step).String()
}

// Seconds is Time for a number of seconds.
func Seconds(s float64) string { return Time(time.Duration(math.Round(s*1e6)) * time.Microsecond) }

// Plural gives the noun as it stands after n.
func Plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// Count gives n and its noun.
func Count(n int, noun string) string { return strconv.Itoa(n) + " " + Plural(n, noun) }
