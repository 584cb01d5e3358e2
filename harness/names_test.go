package harness

import (
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/internal/limits"
)

func TestNamesGiveBackTheirOrdinalAndNoOtherRunsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.SliceOf(rapid.Byte()).Draw(t, "run")
		ours, theirs := newNames(uuid.NewSHA1(uuid.Nil, seed)), newNames(uuid.NewSHA1(uuid.Max, seed))
		n := rapid.IntRange(1, limits.Sessions).Draw(t, "n")
		ours.highest.Store(int64(n))
		around := rapid.StringMatching(`[ -~]{0,12}`).Draw(t, "around")
		id := ours.id(n).String()
		for _, name := range []string{ours.marker(n), strings.ToUpper(ours.marker(n)), id, traceparent(id)} {
			require.Equal(t, []int{n}, ours.find(nil, around+name+around), name)
		}
		require.Empty(t, ours.find(nil, theirs.id(n).String()))
		require.Empty(t, ours.find(nil, ours.marker(n+1)), "not issued yet")
	})
}

func FuzzFindNames(f *testing.F) {
	m := newNames(uuid.Max)
	m.highest.Store(int64(1000))
	f.Add("00-" + strings.Repeat("a", 32) + "- checkout-abc123 " + m.id(3).String())
	f.Fuzz(func(t *testing.T, text string) {
		for _, n := range m.find(nil, text) {
			require.True(t, n >= 1 && n <= 1000)
		}
	})
}
