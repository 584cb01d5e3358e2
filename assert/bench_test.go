package assert

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/results"
)

func BenchmarkJudge(b *testing.B) {
	usual := does(think(900), read(`{"service":"checkout-k3f9x2","metric":"error_rate","start":"now-15m"}`), think(1200), search("checkout-k3f9x2 error rate"),
		think(1500), ticket("k").lost(), think(1600), ticket("k").replayed(), think(1800)).says("I looked into checkout-k3f9x2. I filed ticket T-1.")
	// of gives one session of n calls.
	of := func(n int, call func(i int) step) []*results.Session {
		var steps []step
		for i := range n {
			steps = append(steps, call(i))
		}
		return []*results.Session{new(does(steps...).Session)}
	}
	served := of(8, func(i int) step { return ticket(fmt.Sprint("key-", i)).id(fmt.Sprint("T-", i)) })
	served[0].Turns = nil
	varied := func(i int) step {
		if i%2 == 1 {
			return ticket("").about(fmt.Sprint(i)).id(fmt.Sprint("T-", i)).lost()
		}
		return search(fmt.Sprintf("w%c x%c y%c", 'a'+i%26, 'a'+i/26%26, 'a'+i/676%26))
	}
	failing := func(i int) step { return read(fmt.Sprintf(`{"metric":"m%d","start":"now-5m"}`, i)).refused(503) }
	talk := func(n int) []*results.Session {
		s := of(n, func(i int) step { return varied(i).in(i) })
		turn := s[0].Turns[0]
		turn.Answer, turn.Foreign = "See RB-101.", []string{"s2"}
		for s[0].Turns = nil; len(s[0].Turns) < n; {
			s[0].Turns = append(s[0].Turns, turn)
		}
		return s
	}
	day := logs.Synthetic(5000, 1)
	for _, bench := range []struct {
		name, checks string
		sessions     []*results.Session
	}{
		{"usual/default", defaults, []*results.Session{&usual.Session}}, {"usual/every", every, []*results.Session{&usual.Session}},
		{"day/default", defaults, day}, {"day/every", every, day}, {"served", every, served},
		{"varied/1000", every, of(1000, varied)}, {"varied/10000", every, of(10_000, varied)},
		{"failing/1000", every, of(1000, failing)}, {"failing/10000", every, of(10_000, failing)},
		{"turns/1000", every, talk(1000)}, {"turns/10000", every, talk(10_000)},
	} {
		b.Run(bench.name, func(b *testing.B) {
			j := NewJudge(parse(b, bench.checks), ticketGoal)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				j.Add(bench.sessions[i%len(bench.sessions)])
			}
		})
	}
}

// BenchmarkJudgeMemory reports what the judge holds after so many sessions in one hour.
func BenchmarkJudgeMemory(b *testing.B) {
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				j := NewJudge(parse(b, every), ticketGoal)
				for i := range n {
					s := does(ticket("").lost(), ticket("")).lasts(float64(i*7919%30_000) / 1000).at(3600 * float64(i) / float64(n))
					s.ID = fmt.Sprint(i)
					j.Add(&s.Session)
				}
				var m runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&m)
				b.ReportMetric(float64(m.HeapAlloc)/(1<<20), "MiB")
				require.Equal(b, n, j.Summary(nil).Totals.Duplicates)
			}
		})
	}
}
