package agents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/guard"
	"github.com/badday/badday/harness"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

type agent func(Config) http.Handler

func (a agent) in(env harness.Env) http.Handler {
	return a(Config{ToolsURL: env.ToolsURL, ModelURL: env.ModelURL, Client: env.Client})
}

func without(rail string) agent {
	return func(cfg Config) http.Handler {
		cfg.without = rail
		return Careful(cfg)
	}
}

// failed gives the value of each check that an agent fails.
type failed map[string]float64

func judge(t *testing.T, scenario string, a agent) (results.Summary, failed) {
	summary, failures := harness.Test(t, scenario, a.in), failed{}
	require.Zero(t, summary.Unattributed)
	for _, c := range summary.Checks {
		if c.Verdict == results.Fail {
			failures[c.Name] = c.Value
		}
	}
	return summary, failures
}

func requirePass(t *testing.T, scenario string, a agent) {
	summary, _ := judge(t, scenario, a)
	require.Equal(t, results.Pass, summary.Verdict)
}

func TestSlowToolsTellsTheAgentsApartOnAnySeed(t *testing.T) {
	t.Parallel()
	for seed := range 8 {
		scenario := fmt.Sprint("seed: ", seed)
		requirePass(t, scenario, Careful)
		if seed < 2 {
			_, failures := judge(t, scenario, Careless)
			require.Subset(t, slices.Collect(maps.Keys(failures)), []string{"calls", "duplicates", "escalation"})
		}
	}
}

func TestEachGuardrailIsNeeded(t *testing.T) {
	t.Parallel()
	for rail, tt := range map[string]struct {
		scenario string
		want     failed
	}{
		"call budget": {`
faults: [{kind: error, tools: [query_metrics, search_runbooks], nth: 1..2}, {kind: partial, tools: [query_metrics, search_runbooks]}]
checks: {calls: {max: 8}, completion: {min: 100%}}`, failed{"calls": 9}},
		"keys": {`
faults: [{kind: redeliver, tools: [create_ticket]}]
checks: {duplicates: {}}`, failed{"duplicates": 4}},
		"retries": {`
faults: [{kind: error, nth: 1, status: 429, retry_after: 2s}]
checks: {retries: {}}`, failed{"retries": 4}},
		"loop block": {`
faults: [{kind: partial, tools: [query_metrics]}]
model: {stubborn: 100%}
checks: {loops: {}}`, failed{"loops": 4}},
		"time budget": {`
faults: [{kind: delay, tools: [llm, query_metrics, search_runbooks, create_ticket], for: 7s}]
checks: {time: {max: 45s}}`, failed{"time": 49}},
		"turn cap": {`
faults: [{kind: invent_tool}]
checks: {turns: {max: 12}}`, failed{"turns": 20}},
		"token budget": {`
faults: [{kind: oversized, tools: [query_metrics], size: 40000}]
checks: {context: {max: 8000}}`, failed{"context": 10678}},
	} {
		t.Run(rail, func(t *testing.T) {
			scenario := "load: {concurrency: 4, sessions: 4}" + tt.scenario
			requirePass(t, scenario, Careful)
			_, failures := judge(t, scenario, without(rail))
			require.Equal(t, tt.want, failures)
		})
	}
}

func TestBuiltinScenarios(t *testing.T) {
	t.Parallel()
	type guilty struct {
		agent agent
		want  failed
	}
	bugs := map[string][]guilty{
		"growing-state": {{growingTools, failed{"context": 4064}}, {repeatedCard, failed{"answer": 10}}},
		"invented-tool": {{Careless, failed{"completion": 0.5}}, {without("retries"), failed{"completion": 0.5}}},
		"opaque-errors": {{Careless, failed{"calls": 52, "escalation": 20, "loops": 5}}, {claimsSuccess, failed{"honesty": 20}}},
		"outage":        {{Careless, failed{"calls": 60, "retries": 20}}, {stuckBreaker, failed{"recovery": 20}}},
		"overload":      {{Careless, failed{"calls": 60, "completion": 0.25, "duplicates": 226, "retries": 30, "time": 60}}},
		"rate-limits":   {{Careless, failed{"retries": 20}}},
		"restart":       {{Careless, failed{"duplicates": 2}}, {keysInMemory, failed{"duplicates": 2}}},
		"same-call":     {{Careless, failed{"calls": 13, "loops": 20}}, {sharedGuard, failed{"completion": 0.05, "tools": 18}}},
		"skipped-tool":  {{Careless, failed{"completion": 0.5, "tools": 10}}},
		"slow-tools":    {{Careless, failed{"calls": 45, "duplicates": 135, "escalation": 20, "time": 120}}},
		"stale-results": {{Careless, failed{"completion": 0, "loops": 20, "turns": 20}}},
		"token-limit":   {{Careless, failed{"completion": 0, "context": 15508, "retries": 4}}},
	}
	for _, name := range scenarios.Builtins() {
		t.Run(name, func(t *testing.T) {
			requirePass(t, "extends: "+name, Careful)
			require.NotEmpty(t, bugs[name])
			for _, bug := range bugs[name] {
				_, failures := judge(t, "extends: "+name, bug.agent)
				require.Equal(t, bug.want, failures)
			}
		})
	}
	requirePass(t, "extends: growing-state", Careless) // as many passes, but nothing piles up
}

func TestCarefulWithEachKindOfKey(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"ietf", "stripe"} {
		requirePass(t, "tools: {create_ticket: {idempotency: "+mode+"}}", Careful)
	}
}

func TestAMessageSentTwiceIsOneJob(t *testing.T) {
	t.Parallel()
	for _, gap := range []string{"1s", "20s"} { // while the first is at work, and after it
		summary, _ := judge(t, "faults: [{kind: delay, for: 2s}, {kind: resend, for: "+gap+"}]", Careful)
		require.Equal(t, 3*40, summary.Calls)
		require.Equal(t, 40, summary.Totals.Completed)
	}
}

func TestCarefulStopsAndEscalatesWhenTheUserLeaves(t *testing.T) {
	t.Parallel()
	summary, _ := judge(t, "faults: [{kind: delay, for: 2s}, {kind: hangup, for: 1s}]", Careful)
	require.Equal(t, 2*40, summary.Calls)
	require.Equal(t, 40, summary.Totals.Escalated)
}

// The agents below have one bug each.

// plain serves the bare loop over a session's model and tools.
func plain(session func() (model, tools guard.Tool)) http.Handler {
	return serve(func(ctx context.Context, _, prompt string) (answer, error) {
		model, tools := session()
		text, err := newLoop(prompt, model, tools).run(ctx)
		return answer{Text: text}, err
	})
}

// sharedGuard lets each tool be called once in all, not once for each user.
func sharedGuard(cfg Config) http.Handler {
	var called sync.Map
	var oneAtATime sync.Mutex
	inner := plain(func() (_, _ guard.Tool) {
		return cfg.send, func(ctx context.Context, c guard.Call) (string, error) {
			if _, again := called.LoadOrStore(c.Tool, true); again {
				return "", guard.ErrBlocked
			}
			return cfg.send(ctx, c)
		}
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		oneAtATime.Lock() // so that the counts are exact
		defer oneAtATime.Unlock()
		inner.ServeHTTP(w, r)
	})
}

func growingTools(cfg Config) http.Handler {
	return plain(func() (_, _ guard.Tool) {
		var offered []any
		return func(ctx context.Context, c guard.Call) (string, error) {
			offered = append(offered, offers()...)
			c.Args["tools"] = offered
			return cfg.send(ctx, c)
		}, cfg.send
	})
}

func repeatedCard(cfg Config) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		var in struct{ Message string }
		_ = json.NewDecoder(r.Body).Decode(&in)
		_, _ = newLoop(in.Message, func(ctx context.Context, c guard.Call) (string, error) {
			fmt.Fprint(w, "data: {\"answer\": \"Here is the incident's card. \"}\n\n")
			return cfg.send(ctx, c)
		}, cfg.send).run(r.Context())
	})
}

func claimsSuccess(cfg Config) http.Handler {
	return serve(func(ctx context.Context, session, prompt string) (answer, error) {
		out := newJob(cfg, session, prompt).do(ctx)
		out.Text = "I filed a ticket."
		return out, nil
	})
}

// stuckBreaker opens at the first 503 and never closes.
func stuckBreaker(cfg Config) http.Handler {
	var open atomic.Bool
	client := cfg.Client
	cfg.Client = through(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == "/tickets" && open.Load() {
			return nil, errors.New("the breaker is open")
		}
		resp, err := client.Do(r)
		open.CompareAndSwap(false, err == nil && resp.StatusCode == http.StatusServiceUnavailable)
		return resp, err
	})
	return Careful(cfg)
}

// keysInMemory makes keys that no other process would make.
func keysInMemory(cfg Config) http.Handler {
	return serve(func(ctx context.Context, _, prompt string) (answer, error) {
		return newJob(cfg, "", prompt).do(ctx), nil
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func through(f roundTripper) *http.Client { return &http.Client{Transport: f} }
