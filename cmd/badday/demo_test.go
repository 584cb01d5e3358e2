package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

func TestDemoPassesOnlyOnAFailureAndItsFix(t *testing.T) {
	const pass, fail, open = results.Pass, results.Fail, results.Inconclusive
	for _, tt := range [][3]results.Verdict{
		{fail, pass, pass}, {pass, pass, fail}, {fail, fail, fail}, {open, pass, open}, {fail, open, open}, {pass, open, fail},
	} {
		require.Equal(t, tt[2], sideBySide(&results.Summary{Verdict: tt[0]}, &results.Summary{Verdict: tt[1]}).Summary.Verdict, tt)
	}
}

func TestDemoFigures(t *testing.T) {
	careless := &results.Summary{Sessions: 8, Totals: results.Totals{Calls: map[int]int{12: 5, 13: 2, 30: 1}, Tokens: 800}}
	table := sideBySide(careless, &results.Summary{}).Sections[0].Table
	require.Contains(t, table, []string{"sessions over 12 calls", "37.5%", "0%"})
	require.Contains(t, table, []string{"tokens per session", "100", "0"})
}
