package integration

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBinaryStarts(t *testing.T) {
	stdout, _, exit := badday(t, t.TempDir(), "--help")
	require.Zero(t, exit)
	require.Contains(t, stdout, "badday")
}
