package compare

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// risk is the chance that one end of an interval is ever on the wrong side of
// the truth, however often it is looked at.
const risk = 0.01

// A direction names one end of an interval.
type direction float64

const (
	down direction = -1
	up   direction = 1
)

// A histogram holds values in bins, each of which stands for its own mean. So
// it is small, and order does not matter to it.
type histogram struct {
	bins        []bin // by key
	n, sum, max float64
}

// How many bins share an octave, as a power of 2.
const (
	coarse = 3 // for a mean, which stays exact
	fine   = 9 // for a percentile, which is right to 0.2%
)

type bin struct {
	key    uint64
	n, sum float64
}

func (h *histogram) add(value float64, grain int) {
	key := math.Float64bits(value) >> (52 - grain)
	i, found := slices.BinarySearchFunc(h.bins, key, func(b bin, key uint64) int { return cmp.Compare(b.key, key) })
	if !found {
		h.bins = slices.Insert(h.bins, i, bin{key: key})
	}
	h.bins[i].n++
	h.bins[i].sum += value
	h.n++
	h.sum += value
	h.max = max(h.max, value)
}

func (h *histogram) mean() float64 { return h.sum / max(h.n, 1) }

// percentile gives the nearest rank, for a share q of values from 0 up.
func (h *histogram) percentile(q float64) float64 {
	above := math.Floor((1-q)*h.n + 1e-6)
	for _, b := range slices.Backward(h.bins) {
		if above -= b.n; above < 0 {
			return b.sum / b.n
		}
	}
	return 0
}

// stakes are the shares of their wealth that the gamblers put on each value.
// Bold ones settle clear cases soon, and timid ones noisy cases in the end.
var stakes = [...]float64{0.95, 0.6, 0.3, 0.15, 0.07, 0.03, 0.012, 0.005, 0.002, 0.0005}

// purses are their shares of the wealth at the start, and add up to 1.
var purses = [len(stakes)]float64{0.24, 0.17, 0.14, 0.12, 0.1, 0.08, 0.06, 0.04, 0.03, 0.02}

// refutes reports whether the values, each seen `times` times, rule out that
// their true mean is at claim or further toward edge, which no value can pass.
//
// Gamblers bet on each value falling on the far side of claim. Were the claim
// true, the game would be fair at best, and by Ville's inequality their joint
// wealth would ever grow 1/risk-fold with a chance of risk at most.
func refutes(bins []bin, times, claim, edge float64) bool {
	wealth := 0.0
	for i, stake := range stakes {
		growth := 0.0
		for _, b := range bins {
			if b.n > 0 {
				growth += b.n * math.Log(1+stake*(b.sum/b.n-claim)/(claim-edge))
			}
		}
		if wealth += purses[i] * math.Exp(growth*times); wealth >= 1/risk {
			return true
		}
	}
	return false
}

// slack gives how far toward edge the true mean may lie from the mean seen.
func (h *histogram) slack(times, edge float64) float64 {
	mean := h.mean()
	if mean == edge {
		return 0
	}
	near, far := 1e-5, 1.0 // shares of the way to edge
	for range 12 {
		if middle := math.Sqrt(near * far); refutes(h.bins, times, mean+middle*(edge-mean), edge) {
			far = middle
		} else {
			near = middle
		}
	}
	return far * math.Abs(edge-mean)
}

// exceeds reports whether k in n shows the true share to be above the one allowed.
func exceeds(k, n, allowed float64) bool {
	return k > allowed*n && refutes([]bin{{n: k, sum: k}, {n: n - k}}, 1, allowed, 0)
}

// percentileBound gives one end of the interval for a percentile. It is edge
// where no value seen is far enough out.
func (h *histogram) percentileBound(q, times float64, dir direction, edge float64) float64 {
	n := int(h.n * times)
	if dir == down {
		q = 1 - q
	}
	// The bound has the fewest sessions on its inner side that are too many for q.
	inside := sort.Search(n+1, func(k int) bool { return exceeds(float64(k), float64(n), q) })
	if inside > n {
		return edge
	}
	if dir == down {
		inside = n + 1 - inside
	}
	return h.percentile(float64(inside) / float64(n))
}
