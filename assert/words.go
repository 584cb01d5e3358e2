package assert

import (
	"math"
	"strconv"
	"time"
)

func one(is bool) int {
	if is {
		return 1
	}
	return 0
}

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

func count(n int, noun string) string { return strconv.Itoa(n) + " " + plural(n, noun) }

// Figures are rounded towards failure, so that a near miss never reads as the limit.

// seconds rounds a time up to three digits.
func seconds(d time.Duration) string {
	step := time.Millisecond
	for d > 1000*step && step < time.Second {
		step *= 10
	}
	return ((d + step - 1) / step * step).String()
}

// percent rounds a share down to a tenth of a percent.
func percent(part, whole int) string {
	return strconv.FormatFloat(float64(part*1000/max(1, whole))/10, 'f', -1, 64) + "%"
}

// figure rounds an amount up to six decimals, less the noise of floats.
func figure(x float64) string {
	return strconv.FormatFloat(math.Abs(math.Ceil(x*1e6-1e-4))/1e6, 'f', -1, 64)
}
