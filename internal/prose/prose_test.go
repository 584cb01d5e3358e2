package prose

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTimesRoundUpToThreeDigits(t *testing.T) {
	for s, want := range map[float64]string{0: "0s", 0.0001: "1ms", 0.3: "300ms", 1.1: "1.1s", 3.004: "3.01s", 45: "45s", 45.001: "45.1s", 75.04: "1m15.1s", 100.2: "1m41s"} {
		require.Equal(t, want, Seconds(s))
	}
}
