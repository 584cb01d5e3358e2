package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/results"
)

func shifted(s *results.Session, by time.Duration) *results.Session {
	s.Turns[0].Start = s.Turns[0].Start.Add(by)
	for i := range s.Calls {
		s.Calls[i].Start = s.Calls[i].Start.Add(by)
	}
	return s
}

func TestDigestIsBoundedAndIgnoresOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sessions := make([]*results.Session, rapid.IntRange(1, 30).Draw(t, "sessions"))
		for n := range sessions {
			s := shifted(incident(n), time.Duration(rapid.Int64Range(0, 60*86400).Draw(t, "second"))*time.Second)
			s.Score.Time = time.Duration(rapid.IntRange(1, 5).Draw(t, "time")) * time.Second
			s.Score.Offences[0].Check = rapid.SampledFrom([]string{"duplicates", "escalation"}).Draw(t, "check")
			sessions[n] = s
		}
		a, b := failed(sessions...), failed(rapid.Permutation(sessions).Draw(t, "order")...)
		require.Equal(t, a.Digest.worst, b.Digest.worst)
		require.Equal(t, a.Digest.course, b.Digest.course)
		require.LessOrEqual(t, len(a.Digest.worst[overall]), keptOverall)

		var busy, calls, faults int
		for _, s := range a.Digest.course.ring {
			busy, calls, faults = busy+int(s.busy), calls+s.calls.Len(), faults+s.faults["delay"]
		}
		n := len(sessions)
		require.Equal(t, []int{8000 * n, 3 * n, n}, []int{busy, calls, faults})
	})
}

func TestEachFailingCheckKeepsAWitness(t *testing.T) {
	rare := incident(500)
	rare.Score.Offences = []results.Offence{{Check: "escalation", Shared: true}}
	r := failed(rare)
	for n := range 100 {
		r.Digest.Add(incident(n))
	}
	require.Equal(t, rare.ID, r.Digest.witness(r.Summary.Check("escalation")).ID)
	require.Equal(t, "id-0", r.Worst().ID)

	r.Summary.Checks[2].Worst = "id-5"
	require.Equal(t, "id-5", r.Worst().ID, "the judge's own choice comes first")
}

func TestLongSessionKeepsItsEvidence(t *testing.T) {
	s := incident(1)
	read := s.Calls[1]
	late := read
	late.Start = morning.Add(7500 * ms)
	s.Calls = slices.Concat(slices.Repeat([]results.Call{read}, 5000), s.Calls[2:], slices.Repeat([]results.Call{late}, 5000))
	told := tell(s)
	require.Len(t, told.abridged(), headSteps+2+tailSteps)

	steps := 0
	for _, st := range told.abridged() {
		steps += 1 + st.Skipped
	}
	require.Equal(t, len(s.Calls)+2, steps)
	var out strings.Builder
	screen{Writer: &out}.steps(told.excerpt("duplicates", saidBytes))
	require.Regexp(t, "created T-41.*\n.*created T-58 +DUPLICATE", out.String())
}

func TestSessionsWithNoTimeAreLeftOffTheAxis(t *testing.T) {
	r := failed(&results.Session{ID: "empty"})
	require.Empty(t, r.courseCharts())
	require.Contains(t, saved(t, r)["report.html"], "Session empty")
}

func TestWeeksAreReadByTheCalendar(t *testing.T) {
	charts := failed(incident(1), shifted(incident(2), 21*24*time.Hour)).courseCharts()
	require.Len(t, charts, 4)
	require.Regexp(t, `^Mar \d+$`, charts[0].X.Ticks[0].Label)
}

func TestASpreadRoundsUpToTwoDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var spread Spread
		var exact results.Durations
		for _, took := range rapid.SliceOfN(rapid.Int64Range(1, 1e17), 1, 20).Draw(t, "times") {
			spread.Add(time.Duration(took))
			exact.Add(time.Duration(took))
		}
		p := rapid.IntRange(1, 100).Draw(t, "percentile")
		want, unit := exact.Percentile(float64(p)), ms
		for want > 100*unit {
			unit *= 10
		}
		require.Equal(t, (want+unit-1)/unit*unit, spread.Percentile(p))
	})
}

// BenchmarkDigestAdd times a session that is not kept, in a run of an hour.
func BenchmarkDigestAdd(b *testing.B) {
	d, s := NewDigest(), incident(100)
	for n := range keptOverall {
		d.Add(shifted(incident(n), time.Hour))
	}
	b.ReportAllocs()
	for b.Loop() {
		d.Add(s)
	}
}
