package canary

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/compare"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// play runs a canary in which the baseline makes one call a session, and the candidate's nth session so many.
func play(t *testing.T, load string, calls func(n int) int) (result *compare.Result) {
	sc, err := scenarios.Parse("s.yaml", "prompts: ['{{n}} {{service}}']\nfaults: []\nchecks: {completion: {}}\nload: "+load)
	require.NoError(t, err)
	versions := []func(int) int{calls, func(int) int { return 1 }} // the candidate starts first
	agent := func(env harness.Env) http.Handler {
		calls := versions[0]
		versions = versions[1:]
		return harness.Func(func(ctx context.Context, env harness.Env, prompt string) (string, error) {
			ordinal, service, _ := strings.Cut(prompt, " ")
			n, _ := strconv.Atoi(ordinal)
			time.Sleep(time.Second)
			for range calls(n) {
				req, _ := http.NewRequestWithContext(ctx, http.MethodGet, env.ToolsURL+"/runbooks/search?q="+service, nil)
				if response, err := env.Client.Do(req); err == nil {
					_ = response.Body.Close()
				}
			}
			return "done", nil
		})(env)
	}
	synctest.Test(t, func(t *testing.T) {
		c := canary{scenarios: [2]*scenarios.Scenario{sc, sc}}
		r, err := c.run(t.Context(), harness.Options{Out: t.TempDir(), Agent: agent})
		require.NoError(t, err)
		result = r.Extra["comparison"].(*compare.Result)
		time.Sleep(time.Hour) // for the agent's sessions that a failure cut short
	})
	return result
}

func TestTheSessionsInFlightAtAPassCount(t *testing.T) {
	const load = "{concurrency: 10, sessions: 400}"
	equal := play(t, load, func(int) int { return 1 })
	require.Equal(t, results.Pass, equal.Verdict, equal.Reason)
	last := equal.Candidate.Sessions
	require.Less(t, last, 250)

	// One long session among those holds the pass back until more have made up for it.
	once := func(size int) func(int) int {
		return func(n int) int { return max(1, map[int]int{last - 15: size}[n]) }
	}
	late := play(t, load, once(14))
	require.Equal(t, results.Pass, late.Verdict, late.Reason)
	require.Greater(t, late.Candidate.Sessions, last)

	// The load keeps its end, in sessions or in time.
	for load, most := range map[string]int{load: 400, "{concurrency: 10, duration: 40s}": 360} {
		loop := play(t, load, once(150))
		require.Equal(t, results.Inconclusive, loop.Verdict, loop.Reason)
		require.InDelta(t, most-10, loop.Candidate.Sessions, 10, load)
	}
}

func TestARegressionThatNoCheckMindsEndsItEarly(t *testing.T) {
	worse := play(t, "{concurrency: 10, sessions: 400}", func(int) int { return 4 })
	require.Equal(t, results.Fail, worse.Verdict, worse.Reason)
	require.Less(t, worse.Candidate.Sessions, 100)
}
