package harness_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/agents"
	"github.com/badday/badday/internal/evidence"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

func TestLoadShapes(t *testing.T) {
	for load, want := range map[string]string{
		"{concurrency: 2, sessions: 5}":  "[0s 0s 3s 3s 6s]",
		"{concurrency: 3}":               "[0s 0s 0s]",
		"{concurrency: 1, duration: 7s}": "[0s 3s 6s]",
		"{rate: 2/s, sessions: 4}":       "[0s 500ms 1s 1.5s]",
		"{rate: 1/s, duration: 3s}":      "[0s 1s 2s]",
		"{stages: [{duration: 2s, rate: 1/s}, {duration: 5s}, {duration: 1s, rate: 2/s}]}": "[0s 1s 7s 7.5s]",
		"{stages: [{duration: 4s, rate: 2/s, ramp: true}]}":                                "[0s 2s 2.828s 3.464s]",
		"{stages: [{duration: 4s, concurrency: 1}, {duration: 1s, concurrency: 3}]}":       "[0s 3s 4s 4s]",
	} {
		run := stage(t, calm+"load: "+load, scripted(func(chat) string {
			time.Sleep(3 * time.Second)
			return "done"
		}))
		var starts []time.Duration
		for _, s := range run.sessions {
			starts = append(starts, s.Turns[0].Start.Sub(run.facts.Start).Round(time.Millisecond))
		}
		require.Equal(t, want, fmt.Sprint(starts), load)
	}
}

// counts is what must not depend on how the sessions were scheduled.
func counts(s results.Summary) []any {
	return []any{s.Verdict, s.Sessions, s.Calls, s.Totals.Duplicates, s.Totals.Calls, s.Totals.P95, s.Totals.Completed}
}

func TestASeedGivesTheSameCountsHoweverItIsRun(t *testing.T) {
	o := harness.Options{Agent: bundled(agents.Careless)}
	whole := stage(t, "load: {concurrency: 12, sessions: 12}", o)
	require.Positive(t, whole.Summary.Totals.Duplicates)
	require.Equal(t, counts(whole.Summary), counts(stage(t, "load: {concurrency: 1, sessions: 12}", o).Summary))
	require.NotEqual(t, counts(whole.Summary), counts(stage(t, "seed: 8\nload: {sessions: 12}", o).Summary))

	check := func(dirs ...string) results.Summary {
		source, sc, err := evidence.Open(dirs, "", nil)
		require.NoError(t, err)
		r, err := harness.Judge(source, sc, nil)
		require.NoError(t, err)
		return r.Summary
	}
	require.Equal(t, whole.Summary, check(whole.Dir), "the log alone gives the run's own verdicts")

	var shards []string
	for o.Shard, o.Shards = 0, 3; o.Shard < 3; o.Shard++ {
		shards = append(shards, stage(t, "load: {concurrency: 12, sessions: 12}", o).Dir)
	}
	require.Equal(t, counts(whole.Summary), counts(check(shards...)))

	rerun := stage(t, "", harness.Options{Agent: o.Agent, Only: 7})
	require.Len(t, rerun.sessions, 1)
	require.Len(t, rerun.sessions[0].Calls, len(whole.sessions[6].Calls))
	require.Equal(t, whole.sessions[6].Turns[0].Took, rerun.sessions[0].Turns[0].Took)
}

func TestAMissingOrRepeatedShardNeverPasses(t *testing.T) {
	o := scripted(chat.file)
	shard := func(i int) string {
		o.Shard, o.Shards = i, 2
		run := stage(t, calm+"load: {sessions: 4}", o)
		require.Equal(t, results.Inconclusive, run.Summary.Verdict)
		return run.Dir
	}
	first, second, again := shard(0), shard(1), shard(1)
	sc, err := scenarios.Parse("test.yaml", calm)
	require.NoError(t, err)
	for want, sets := range map[results.Verdict][][]string{
		results.Pass:         {{second, first}},
		results.Inconclusive: {{first}, {first, first}, {second, again}, {first, second, again}, {first, second, second}},
	} {
		for _, dirs := range sets {
			r, err := harness.Judge(results.Open(dirs...), sc, nil)
			require.NoError(t, err)
			require.Equal(t, want, r.Summary.Verdict)
		}
	}
	_, err = harness.Judge(results.Open(first, stage(t, calm+"load: {sessions: 6}", o).Dir), sc, nil)
	require.ErrorContains(t, err, "differ in load")
}
