package logs

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/badday/badday/results"
)

func TestVegetaReadsTheExport(t *testing.T) {
	day := Synthetic(4, 1)
	for i, s := range day {
		s.Score.Time = time.Duration(i+1) * time.Second
	}
	day[0].Turns[0].Ending = results.TimedOut
	day[1].Score.Offences = []results.Offence{{Check: "duplicates", Cause: "no idempotency key"}}
	day[2].Score.Offences = []results.Offence{{Check: "time", Shared: true}}
	decode := vegeta.DecoderFor(strings.NewReader(write(t, VegetaWriter, day)))
	var m vegeta.Metrics
	for r := (vegeta.Result{}); decode(&r) == nil; r = (vegeta.Result{}) {
		m.Add(&r)
	}
	m.Close()
	require.Equal(t, []any{uint64(4), 0.5, 4 * time.Second}, []any{m.Requests, m.Success, m.Latencies.Max})
	require.Equal(t, []string{"no answer: timeout", "duplicates: no idempotency key"}, m.Errors)
}
