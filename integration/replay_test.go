package integration

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

func TestDemoReplay(t *testing.T) {
	stdout, stderr, exit := badday(t, t.TempDir(), "demo", "replay", "--json")
	require.Zero(t, exit, stdout+stderr)
	var demo struct{ Synthetic, Careless, Careful results.Summary }
	require.NoError(t, json.Unmarshal([]byte(stdout), &demo))
	require.Equal(t, 60, demo.Synthetic.Totals.Duplicates)
	require.GreaterOrEqual(t, demo.Careless.Totals.Duplicates, 60, "a busy machine adds timeouts of its own")
	require.Zero(t, demo.Careful.Totals.Duplicates)
	require.Equal(t, 1000, demo.Careful.Totals.Completed)
}
