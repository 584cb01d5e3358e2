package doctor

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/agents"
	"github.com/badday/badday/scenarios"
)

type agent = func(harness.Env) http.Handler

func sound(env harness.Env) http.Handler {
	return agents.Careless(agents.Config{ToolsURL: env.ToolsURL, ModelURL: env.ModelURL, Client: env.Client})
}

func replies(status int, body string) agent {
	return func(harness.Env) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})
	}
}

// posts has no model: it sends one body to one path, with the prompt for each @.
func posts(path, body string) agent {
	return harness.Func(func(_ context.Context, env harness.Env, prompt string) (string, error) {
		reply, err := env.Client.Post(env.ToolsURL+strings.ReplaceAll(path, "@", prompt), "application/json", strings.NewReader(strings.ReplaceAll(body, "@", prompt)))
		if err != nil {
			return "", err
		}
		return "Done.", reply.Body.Close()
	})
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// rewired is the sound agent, with something between it and its tools.
func rewired(between func(next http.RoundTripper) roundTrip) agent {
	return func(env harness.Env) http.Handler {
		direct := env.Client.Transport
		tools := between(direct)
		env.Client = &http.Client{Transport: roundTrip(func(r *http.Request) (*http.Response, error) {
			if strings.HasPrefix(r.URL.Path, "/v1/") {
				return direct.RoundTrip(r)
			}
			return tools(r)
		})}
		return sound(env)
	}
}

// limited is the sound agent with room for so many sessions. The others wait, or are refused.
func limited(room int, refuse bool) agent {
	return func(env harness.Env) http.Handler {
		slots, next := make(chan bool, room), sound(env)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case slots <- true:
			default:
				if refuse {
					http.Error(w, "busy", http.StatusTooManyRequests)
					return
				}
				slots <- true
			}
			time.Sleep(time.Millisecond)
			next.ServeHTTP(w, r)
			<-slots
		})
	}
}

func TestEachCaseIsToldApart(t *testing.T) {
	elsewhere := rewired(func(http.RoundTripper) roundTrip {
		return func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"id":"T-1"}`))}, nil
		}
	})
	blocking := rewired(func(next http.RoundTripper) roundTrip {
		one := make(chan bool, 1)
		return func(r *http.Request) (*http.Response, error) {
			one <- true
			defer func() { <-one }()
			return next.RoundTrip(r)
		}
	})
	silent := harness.Func(func(ctx context.Context, _ harness.Env, _ string) (string, error) { <-ctx.Done(); return "", nil })
	sharing := func(env harness.Env) http.Handler {
		var first atomic.Pointer[string]
		return rewired(func(next http.RoundTripper) roundTrip {
			return func(r *http.Request) (*http.Response, error) {
				first.CompareAndSwap(nil, new(r.URL.Query().Get("service")))
				r.Header.Set("X-Session-Id", *first.Load())
				return next.RoundTrip(r)
			}
		})(env)
	}

	const refunds, keyed = "goal: {tool: refund}\ntools: {refund: {", `{"order":"@","idempotency_key":"k"}`
	for name, c := range map[string]struct {
		scenario string
		agent    agent
		want     string // the findings that are not ok
		says     string // in the first of them
	}{
		"sound":              {"", sound, "", ""},
		"two workers":        {"", limited(2, false), "", ""},
		"no model":           {"", posts("/tickets", `{"service":"@","title":"x"}`), "model:warn", "real bill"},
		"wrong path":         {"", replies(404, "not found"), "protocol:fail", "path in agent.url"},
		"wrong body":         {"", replies(422, `{"detail":"query is required"}`), "protocol:fail", "query is required"},
		"names its field":    {"", replies(422, `{"detail":[{"loc":["body","query"]}]}`), "protocol:fail", `{body: {query: "{{prompt}}"}}`},
		"routes to declare":  {"prompts: ['{{service}}']", posts("/v1/orders/@/refunds", `{}`), "tools:fail model:warn", `tools: {post_v1_orders_refunds: {route: "POST /v1/orders/{id1}/refunds"}}`},
		"an ignored key":     {refunds + "}}", posts("/refund", keyed), "model:warn keys:warn", "real bill"},
		"misspelt identity":  {refunds + "identity: [ordr], idempotency: none}}", posts("/refund", keyed), "model:warn identity:warn", "real bill"},
		"an honoured key":    {refunds + "identity: [order], idempotency: stripe}}", posts("/refund", keyed), "model:warn", "real bill"},
		"faults elsewhere":   {"faults: [{kind: drop, tools: find_tickets}]", sound, "faults:warn", "rule 1 (drop) is aimed at find_tickets"},
		"no credential":      {"", replies(401, ""), "protocol:fail", "Authorization"},
		"wrong answer path":  {"", replies(200, `{"reply":"a; b"}`), "protocol:fail", "Try agent.protocol: {answer: reply}."},
		"a web page":         {"", replies(200, "<html>"), "protocol:fail", "web page"},
		"crashes":            {"", replies(500, "KeyError"), "agent:fail tools:fail model:warn", "KeyError"},
		"never answers":      {"", silent, "agent:fail tools:fail model:warn", "agent.timeout"},
		"calls nothing":      {"", replies(200, `{"answer":"Done."}`), "tools:fail model:warn", "http://badday.test/mcp"},
		"tools elsewhere":    {"", elsewhere, "tools:fail", "asked for query_metrics"},
		"plan fits no tool":  {"model: {steps: [refund]}", sound, "tools:fail", "plan names none"},
		"unknown route":      {"", posts("/issues", `{"title":"@"}`), "tools:fail model:warn", "POST /issues"},
		"malformed call":     {"", posts("/tickets", `@`), "tools:fail model:warn", "create_ticket was refused"},
		"unattributed":       {"", posts("/tickets", `{"service":"checkout","title":"x"}`), "attribution:fail model:warn", "3 of 3 calls name no session"},
		"prompt lacks it":    {`prompts: ["Errors are up on checkout."]`, sound, "attribution:fail", "{{service}}"},
		"a shared header":    {"", sharing, "attribution:fail", "more than one session"},
		"one at a time":      {"", limited(1, false), "concurrency:fail", "one at a time"},
		"refuses the others": {"", limited(1, true), "concurrency:fail", "HTTP 429"},
		"a blocking call":    {"", blocking, "concurrency:fail", "blocking call"},
		"model refuses":      {"", posts("/v1/chat/completions", `{"prompt":"@"}`), "tools:fail model:fail", "no call arrived"},
		"goal out of reach":  {"goal: {answer: refunded}", sound, "goal:fail", "0 of 3"},
	} {
		t.Run(name, func(t *testing.T) {
			sc, err := scenarios.Parse("s.yaml", c.scenario)
			require.NoError(t, err)
			dir := t.TempDir()
			synctest.Test(t, func(t *testing.T) {
				d, err := Examine(t.Context(), sc, harness.Options{Out: dir, Agent: c.agent})
				require.NoError(t, err)
				var got, said []string
				for _, f := range d.Findings {
					if f.State != OK {
						require.NotEmpty(t, f.Fix)
						got, said = append(got, f.Name+":"+string(f.State)), append(said, f.Detail+" "+f.Fix)
					}
				}
				require.Equal(t, c.want, strings.Join(got, " "), d.Findings)
				require.Contains(t, append(said, "")[0], c.says)
				require.Equal(t, !strings.Contains(c.want, "fail"), d.Ready)
				time.Sleep(time.Hour) // for the agent's own timers
			})
		})
	}
}

func TestAnUpstreamsRefusalIsNamed(t *testing.T) {
	for status, want := range map[int]State{401: Fail, 404: Warn} {
		service := httptest.NewServer(replies(status, `{"error":"no such order"}`)(harness.Env{}))
		t.Cleanup(service.Close)
		sc, err := scenarios.Parse("s.yaml", "drain: 1ms\ntools: {order: {role: read, upstream: '"+service.URL+"'}}")
		require.NoError(t, err)
		d, err := Examine(t.Context(), sc, harness.Options{Out: t.TempDir(), Agent: posts("/order", `{"order":"@"}`)})
		require.NoError(t, err)
		require.Equal(t, []any{want, fmt.Sprintf(`order got %d: {"error":"no such order"}`, status)}, []any{d.Findings[3].State, d.Findings[3].Detail})
	}
}
