package capacity

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// measure searches with an agent that makes one call, with so many workers of its own.
func measure(t *testing.T, faults string, workers int, bounds Bounds) (result outcome, verdict results.Verdict) {
	sc, err := scenarios.Parse("s.yaml", "load: {concurrency: 10}\nprompts: ['{{service}}']\nchecks: {time: {p95: 6s}, escalation: {}}\nfaults: ["+faults+"]")
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		pool := make(chan struct{}, workers)
		agent := harness.Func(func(ctx context.Context, env harness.Env, prompt string) (string, error) {
			pool <- struct{}{}
			defer func() { <-pool }()
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, env.ToolsURL+"/runbooks/search?q="+prompt, nil)
			response, err := env.Client.Do(req)
			if err != nil {
				return "", err
			}
			return "done", response.Body.Close()
		})
		r, err := Run(t.Context(), sc, bounds, harness.Options{Out: t.TempDir(), Agent: agent})
		require.NoError(t, err)
		result, verdict = r.Extra["capacity"].(outcome), r.Summary.Verdict
	})
	return result, verdict
}

// With n workers that take 2s each, a session is done within 6s while at most 3n are in flight.
func TestItLandsOnALimitKnownByConstruction(t *testing.T) {
	tools, verdict := measure(t, "{kind: overload, capacity: 11, for: 2s}", 1000, Bounds{1, 1000})
	require.Equal(t, []any{33, 34, "time", "tools", results.Pass}, []any{tools.Holds, tools.Breaks, tools.Check, tools.Bottleneck, verdict})

	own, verdict := measure(t, "{kind: overload, capacity: 500, for: 2s}", 2, Bounds{7, 1000})
	require.Equal(t, []any{6, 7, "time", "agent", results.Fail}, []any{own.Holds, own.Breaks, own.Check, own.Bottleneck, verdict})
}

func TestTheEndsOfTheRange(t *testing.T) {
	roomy, verdict := measure(t, "", 1000, Bounds{1, 25})
	require.Equal(t, []any{25, 0, results.Pass}, []any{roomy.Holds, roomy.Breaks, verdict})

	slow, verdict := measure(t, "{kind: delay, for: 7s}", 1000, Bounds{1, 25})
	require.Equal(t, []any{0, 1, "", results.Fail}, []any{slow.Holds, slow.Breaks, slow.Bottleneck, verdict})
}

func TestAWriteAfterTheSealBreaksItsLevel(t *testing.T) {
	sc, err := scenarios.Parse("s.yaml", "load: {concurrency: 2}\nprompts: ['{{service}}']\nchecks: {duplicates: {}}\nfaults: []")
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		agent := harness.Func(func(ctx context.Context, env harness.Env, prompt string) (string, error) {
			file := func() {
				req, _ := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, env.ToolsURL+"/tickets", strings.NewReader(`{"title":"t","service":"`+prompt+`"}`))
				if response, err := env.Client.Do(req); err == nil {
					_ = response.Body.Close()
				}
			}
			file()
			time.AfterFunc(9*time.Second, file)
			time.Sleep(2 * time.Second)
			return "done", nil
		})
		r, err := Run(t.Context(), sc, Bounds{1, 4}, harness.Options{Out: t.TempDir(), Agent: agent})
		require.NoError(t, err)
		result := r.Extra["capacity"].(outcome)
		require.Equal(t, []any{0, 2, "duplicates", results.Fail}, []any{result.Holds, result.Breaks, result.Check, r.Summary.Verdict})
		time.Sleep(time.Minute)
	})
}

func TestALevelWhoseSessionsWentUnseenDoesNotHold(t *testing.T) {
	sc, err := scenarios.Parse("s.yaml", "checks: {completion: {}}")
	require.NoError(t, err)
	s := &search{scenario: sc}
	s.trials = []*trial{s.newTrial(1, 1)}
	s.add(&results.Session{ID: "a", Start: results.Start{N: 1}, Turns: []results.Turn{{Prompt: "hi", Ending: results.Unseen}},
		Calls: []results.Call{{Tool: "query_metrics", Role: results.Read, Status: 200}}})
	require.Equal(t, results.Inconclusive, s.trials[0].result().Verdict)
}

func TestAFailureThatNoLevelCanShowIsNoPass(t *testing.T) {
	verdict := func(untested ...string) results.Verdict {
		r := &report.Report{Summary: results.Summary{Checks: []results.Check{{Name: "connections", Verdict: results.Fail, Detail: "they leak"}}}}
		conclude(r, []Level{{Concurrency: 10, Verdict: results.Pass, untested: untested}}, Bounds{1, 10})
		return r.Summary.Verdict
	}
	require.Equal(t, results.Inconclusive, verdict("connections"))
	require.Equal(t, results.Pass, verdict("escalation"), "a count over all levels may be past a limit that each keeps")
}

func TestAnAgentThatDiesInTheFirstLevelIsNamedAsTheCause(t *testing.T) {
	r := &report.Report{Summary: results.Summary{Checks: []results.Check{
		{Name: "escalation", Verdict: results.Fail}, {Name: "evidence", Verdict: results.Inconclusive, Detail: "the agent exited"}}}}
	conclude(r, nil, Bounds{1, 10})
	require.Equal(t, results.Inconclusive, r.Summary.Verdict)
	require.Equal(t, "No level was run to its end. But: the agent exited", r.Summary.Checks[0].Detail)
}

func TestAHistoryThatIsSharedUnderLoadBreaksItsLevel(t *testing.T) {
	sc, err := scenarios.Parse("s.yaml", "load: {concurrency: 1}\nprompts: ['{{service}}']\nchecks: {isolation: {}}\nfaults: []")
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		var latest atomic.Pointer[string]
		agent := harness.Func(func(_ context.Context, env harness.Env, prompt string) (string, error) {
			latest.Store(&prompt)
			if response, err := env.Client.Get(env.ToolsURL + "/runbooks/search?q=" + prompt); err == nil {
				_ = response.Body.Close()
			}
			time.Sleep(time.Second)
			response, err := env.Client.Post(env.ModelURL+"/chat/completions", "application/json",
				strings.NewReader(`{"model": "m", "messages": [{"role": "user", "content": "`+prompt+" "+*latest.Load()+`"}]}`))
			if err != nil {
				return "", err
			}
			return "done", response.Body.Close()
		})
		r, err := Run(t.Context(), sc, Bounds{4, 4}, harness.Options{Out: t.TempDir(), Agent: agent})
		require.NoError(t, err)
		result := r.Extra["capacity"].(outcome)
		require.Equal(t, []any{1, 2, "isolation", results.Fail}, []any{result.Holds, result.Breaks, result.Check, r.Summary.Verdict})
	})
}

func TestTheMinimumIsTriedWhenItLiesInTheLastGap(t *testing.T) {
	result, verdict := measure(t, "{kind: overload, capacity: 21, for: 2s}", 1000, Bounds{64, 1000}) // halving ends between 62 and 65
	require.Equal(t, []any{64, 65, results.Pass}, []any{result.Holds, result.Breaks, verdict})
}

func TestAnInterruptedSearchIsNoPass(t *testing.T) {
	sc, err := scenarios.Parse("s.yaml", "load: {concurrency: 20}\nprompts: ['{{service}}']\nchecks: {time: {}}\nfaults: []")
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		var sessions atomic.Int64
		agent := harness.Func(func(_ context.Context, env harness.Env, prompt string) (string, error) {
			if sessions.Add(1) == 100 { // in the second level
				interrupt()
			}
			response, err := env.Client.Get(env.ToolsURL + "/runbooks/search?q=" + prompt)
			if err != nil {
				return "", err
			}
			return "done", response.Body.Close()
		})
		r, err := Run(ctx, sc, Bounds{40, 1000}, harness.Options{Out: t.TempDir(), Agent: agent})
		require.NoError(t, err)
		require.Equal(t, []any{20, results.Inconclusive}, []any{r.Extra["capacity"].(outcome).Holds, r.Summary.Verdict})
	})
}
