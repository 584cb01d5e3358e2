package assert

import (
	"math"
	"strconv"

	"github.com/badday/badday/internal/prose"
)

// oneIf counts a condition, as in n += oneIf(late).
func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}

// Nearly every sentence of a verdict has one of these.
var count, plural, seconds = prose.Count, prose.Plural, prose.Time

// Figures are rounded towards failure, so that a near miss never reads as the limit.

// percent rounds a share down to a tenth of a percent.
func percent(part, whole int) string {
	return strconv.FormatFloat(float64(part*1000/max(1, whole))/10, 'f', -1, 64) + "%"
}

// figure rounds an amount up to six decimals, less the noise of floats.
func figure(x float64) string {
	return strconv.FormatFloat(math.Abs(math.Ceil(x*1e6-1e-4))/1e6, 'f', -1, 64)
}
