package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/evidence"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// The fixture is a real run of the careless agent. It is never written again:
// what a release saved must open whole in every later one.
func TestARunSavedInFormat1Opens(t *testing.T) {
	source, sc, err := evidence.Open([]string{"testdata/format-1"}, "", nil)
	require.NoError(t, err)
	turns := 0
	r, err := harness.Judge(source, sc, func(s *results.Session) { turns += len(s.Turns) })
	require.NoError(t, err)
	require.Equal(t, []int{4, 6, 24, 17722}, []int{r.Summary.Sessions, turns, r.Summary.Calls, r.Summary.Totals.Tokens})
	got := map[string][]any{}
	for _, c := range r.Summary.Checks {
		got[c.Name] = []any{c.Verdict, c.Value}
	}
	require.Equal(t, map[string][]any{
		"calls": {results.Pass, 5.0}, "duplicates": {results.Fail, 9.0}, "time": {results.Pass, 0.108}, "escalation": {results.Inconclusive, 0.0},
		"completion": {results.Pass, 1.0}, "loops": {results.Pass, 0.0}, "retries": {results.Fail, 4.0}, "tokens": {results.Pass, 3307.0},
	}, got)

	file, err := scenarios.Load("testdata/format-1/scenario.yaml")
	require.NoError(t, err)
	require.JSONEq(t, string(sc.JSON()), string(file.JSON()))
	require.Len(t, file.Faults, 5)
}
