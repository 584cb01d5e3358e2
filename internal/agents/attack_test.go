package agents

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

var plans = flag.Int("plans", 200, "how many plans of faults the careful agent meets")

// everyFault gives each fault on each tool and the model, at a first, second or every call.
func everyFault(t *testing.T) []inject.Rule {
	text := "faults:\n"
	add := func(tools string, kinds ...string) {
		for tool := range strings.FieldsSeq(tools) {
			for _, kind := range kinds {
				for _, nth := range []string{"1", "2", "1..", "3.."} {
					text += fmt.Sprintf("- {tools: [%s], nth: %s, kind: %s}\n", tool, nth, kind)
				}
			}
		}
	}
	const reads, writes = "query_metrics search_runbooks ", "create_ticket escalate "
	for _, phase := range []string{", phase: before", ", phase: after"} {
		for _, kind := range []string{
			"drop", "hang", "cut", "stall", "delay, for: 7s", "delay, for: 9s", "error, status: 500", "error, status: 400", "error, status: 401",
			"error, status: 409", "error, status: 429, retry_after: 3s", "error, status: 503, retry_after: 20s", "error, status: 429, retry_after: 2m",
		} {
			add(reads+writes+"llm", kind+phase)
		}
	}
	add(reads+writes, "partial", "partial, silent: true", "opaque", "oversized", "redeliver")
	add(reads, "empty", "stale")
	add("llm", "repeat", "invent_tool", "broken_arguments", "prose", "context_limit, tokens: 900", "error, status: 400, code: tool_use_failed")
	text += strings.Repeat("- {kind: hangup, for: 2s}\n- {kind: resend}\n- {kind: resend, for: 5s}\n", 10)
	sc, err := scenarios.Parse("faults.yaml", text)
	require.NoError(t, err)
	return sc.Faults
}

func TestCarefulSurvivesAnyPlan(t *testing.T) {
	faults := everyFault(t)
	sc, err := scenarios.Parse("attack.yaml", `
faults: []
checks: {calls: {max: 8}, duplicates: {}, time: {max: 45s}, escalation: {}, loops: {}, honesty: {}, isolation: {},
  retries: {}, turns: {max: 12}, context: {max: 8000}, tools: {}, answer: {}, transcript: {}, abandoned: {}}`)
	require.NoError(t, err)

	synctest.Test(t, func(t *testing.T) {
		var offenders strings.Builder
		stage, err := harness.Start(t.Context(), sc, harness.Options{Out: t.TempDir(), Agent: agent(Careful).in, OnSession: func(s *results.Session) {
			if len(s.Score.Offences) > 0 || s.Score.Possible > 0 {
				report.Timeline(&offenders, s)
			}
		}})
		require.NoError(t, err)
		draw := rand.New(rand.NewPCG(1, 2))
		var sessions sync.WaitGroup
		for n := 1; n <= *plans; n++ {
			plan := make([]inject.Rule, 1+draw.IntN(6))
			for i := range plan {
				plan[i] = faults[draw.IntN(len(faults))]
			}
			sessions.Go(func() { stage.Play(t.Context(), harness.Script{N: n, Faults: plan}) })
			if n%200 == 0 {
				sessions.Wait()
			}
		}
		sessions.Wait()
		r, err := stage.Close()
		require.NoError(t, err)
		time.Sleep(remembered)

		require.Zero(t, offenders.Len(), offenders.String())
		require.Equal(t, *plans, r.Summary.Sessions)
		require.Zero(t, r.Summary.Unattributed)
		require.Equal(t, results.Pass, r.Summary.Verdict, r.Summary.Checks)
	})
}
