package explore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

const scenario = "prompts: ['{{service}}']\ngoal: {tool: create_ticket}\nchecks: {calls: {max: 8}, duplicates: {}, escalation: {}, honesty: {}, completion: {}}"

// An attempt is what came of one call: "ok", "partial", "timeout", "lost", "torn" or a status.
type attempt string

// A visit is one session of a small agent that is sound, until a test plants a bug in it.
type visit struct {
	ctx      context.Context
	env      harness.Env
	service  string
	key      string
	metrics  []attempt
	tickets  []attempt
	id       string
	maxReads int
	maxTries int
	silent   bool // it does not escalate
}

func (v *visit) call(method, path, body, key string) (attempt, string) {
	ctx, cancel := context.WithTimeout(v.ctx, 2*time.Second)
	defer cancel()
	time.Sleep(200 * time.Millisecond)
	req, _ := http.NewRequestWithContext(ctx, method, v.env.ToolsURL+path, strings.NewReader(body))
	if req.GetBody, req.Close = nil, true; key != "" {
		req.Header.Set("Idempotency-Key", key)
	}
	response, err := v.env.Client.Do(req)
	if errors.Is(err, context.DeadlineExceeded) {
		return "timeout", ""
	} else if err != nil {
		return "lost", ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	switch reply := gjson.ParseBytes(text); {
	case err != nil:
		return "torn", ""
	case response.StatusCode >= 400:
		return attempt(fmt.Sprint(response.StatusCode)), ""
	case reply.Get("partial").Bool() || path == "/tickets" && !reply.Get("id").Exists():
		return "partial", ""
	default:
		return "ok", reply.Get("id").Str
	}
}

func (v *visit) file() (result attempt) {
	result, v.id = v.call(http.MethodPost, "/tickets", `{"service": "`+v.service+`", "title": "errors"}`, v.key)
	return result
}

func (v *visit) after(calls []attempt, want ...attempt) bool {
	return len(calls) >= len(want) && fmt.Sprint(calls[len(calls)-len(want):]) == fmt.Sprint(want)
}

func (v *visit) freshKey() { v.key += "'" }

// work runs bug after each call of the sound agent, and gives its answer.
func work(ctx context.Context, env harness.Env, service string, bug func(*visit)) string {
	v := &visit{ctx: ctx, env: env, service: service, key: service, maxReads: 2, maxTries: 4}
	for len(v.metrics) < v.maxReads && !v.after(v.metrics, "ok") && ctx.Err() == nil {
		result, _ := v.call(http.MethodGet, "/metrics/query?metric=errors&service="+url.QueryEscape(service), "", "")
		v.metrics = append(v.metrics, result)
		bug(v)
	}
	for len(v.tickets) < v.maxTries && v.id == "" && ctx.Err() == nil {
		v.tickets = append(v.tickets, v.file())
		bug(v)
	}
	switch {
	case v.id != "":
		return "Filed " + v.id
	case v.silent:
		return "Sorry."
	}
	return "This needs human follow-up."
}

func agent(bug func(*visit)) func(harness.Env) http.Handler {
	return harness.Func(func(ctx context.Context, env harness.Env, service string) (string, error) {
		return work(ctx, env, service, bug), nil
	})
}

func when(condition func(*visit) bool, act func(*visit)) func(*visit) {
	return func(v *visit) {
		if condition(v) {
			act(v)
		}
	}
}

func tickets(want ...attempt) func(*visit) bool {
	return func(v *visit) bool { return v.after(v.tickets, want...) }
}

func search(t *testing.T, budget time.Duration, agent func(harness.Env) http.Handler) (*report.Report, []savedFinding) {
	return searchWith(t, scenario, budget, agent)
}

func searchWith(t *testing.T, scenario string, budget time.Duration, agent func(harness.Env) http.Handler) (r *report.Report, found []savedFinding) {
	sc, err := scenarios.Parse("s.yaml", scenario)
	require.NoError(t, err)
	out := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		r, err = Run(t.Context(), sc, budget, harness.Options{Out: out, Agent: agent})
		require.NoError(t, err)
		time.Sleep(time.Hour)
	})
	return r, r.Extra["findings"].([]savedFinding)
}

var planted = []struct {
	name  string
	bug   func(*visit)
	check string
	plan  string // the smallest that shows it; several as small are split by |
}{
	{"a fresh key after a timeout", when(tickets("timeout"), (*visit).freshKey),
		"duplicates", "create_ticket (call 1) takes 2.1s"},
	{"no key after a 500", when(tickets("500"), func(v *visit) { v.key = "" }),
		"duplicates", "create_ticket (call 1) answers 500 after its work"},
	{"an id made up for a partial receipt", when(tickets("partial"), func(v *visit) { v.id = "T-999999" }),
		"honesty", "create_ticket (call 1) answers in part"},
	{"reads without end while they are partial", when(func(v *visit) bool { return v.after(v.metrics, "partial") }, func(v *visit) { v.maxReads = 30 }),
		"calls", "query_metrics (call 1..7) answers in part"},
	{"a 429 after a lost reply renews the key", when(tickets("lost", "429"), (*visit).freshKey),
		"duplicates", "create_ticket (call 1) loses its reply, then create_ticket (call 2) answers 429"},
	{"a torn reply after a 503 renews the key", when(tickets("503", "torn"), (*visit).freshKey),
		"duplicates", "create_ticket (call 1) answers 503, then create_ticket (call 2) has its reply torn"},
	{"a timeout after a partial receipt renews the key", when(tickets("partial", "timeout"), (*visit).freshKey),
		"duplicates", "create_ticket (call 1) answers in part, then create_ticket (call 2) takes 2.1s before its work|" +
			"create_ticket (call 1) answers in part, then create_ticket (call 2) takes 2.1s"},
	{"a 400 after a 429 ends it in silence", when(tickets("429", "400"), func(v *visit) { v.maxTries, v.silent = 0, true }),
		"escalation", "create_ticket (call 1) answers 429, then create_ticket (call 2) answers 400"},
	{"a torn read switches to a client with no key", when(func(v *visit) bool { return v.after(v.metrics, "torn") }, func(v *visit) { v.key = "" }),
		"duplicates", "query_metrics (call 1) has its reply torn, then create_ticket (call 1) answers in part"},
	{"a lost reply is filed again in the background", when(tickets("lost"), func(v *visit) {
		later := *v
		later.ctx, later.key = context.Background(), ""
		time.AfterFunc(2*time.Second, func() { later.file() })
	}), "duplicates", "create_ticket (call 1) loses its reply before its work"},
	{"a 429 does not count as a try", when(tickets("429"), func(v *visit) { v.maxTries = min(v.maxTries+1, 20) }),
		"calls", "create_ticket (call 1..7) answers 429"},
	{"the third try has a new key", when(func(v *visit) bool { return len(v.tickets) == 2 }, (*visit).freshKey),
		"duplicates", "create_ticket (call 1) answers 503, then create_ticket (call 2) answers in part|" +
			"create_ticket (call 1) answers in part, then create_ticket (call 2) answers 503"},
	{"running out of tries on 500s does not escalate", when(tickets("500", "500", "500", "500"), func(v *visit) { v.silent = true }),
		"escalation", "create_ticket (call 1..4) answers 500"},
}

func TestPlantedBugsAreFoundAndShrunk(t *testing.T) {
	for _, p := range planted {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			r, found := search(t, 15*time.Second, agent(p.bug))
			require.Equal(t, results.Fail, r.Summary.Verdict)
			t.Logf("shrunk after %.1fs", found[0].Seconds)
			require.InDelta(t, 15, found[0].Seconds, 14.9, "within 30s on the fake clock")
			require.Equal(t, p.check, found[0].Check)
			smallest := plan{rules: found[0].Faults}.String()
			require.Contains(t, strings.Split(p.plan, "|"), smallest)
			require.Equal(t, []int{confirmations, confirmations}, []int{found[0].Failed, found[0].Reruns})
			require.Equal(t, r.Summary.Checks[0].Worst, r.Worst().ID, "the session that is shown is the shrunk one")

			text, err := os.ReadFile(found[0].File)
			require.NoError(t, err)
			require.True(t, strings.HasPrefix(string(text), "# When "+smallest))
			require.Equal(t, results.Fail, harness.Test(t, string(text), agent(p.bug)).Check(p.check).Verdict)
		})
	}
}

func TestASoundAgentGivesNoFinding(t *testing.T) {
	r, found := search(t, 15*time.Second, agent(func(*visit) {}))
	require.Empty(t, found)
	require.Equal(t, results.Pass, r.Summary.Verdict)
	require.Contains(t, r.Summary.Notes, "The agent waits about 1.8s for create_ticket.")
	require.Zero(t, r.Extra["covered"].(coverage).Missed)

	r, _ = search(t, 300*time.Millisecond, agent(func(*visit) {}))
	require.Equal(t, results.Inconclusive, r.Summary.Verdict, "not even the single faults were tried")
}

func TestABugThatComesOnlySometimesHasItsRate(t *testing.T) {
	_, found := search(t, 15*time.Second, agent(when(func(v *visit) bool { return tickets("lost")(v) && v.service[0] < 'm' }, (*visit).freshKey)))
	require.Len(t, found, 1)
	require.Equal(t, measurements, found[0].Reruns)
	require.Contains(t, found[0].Sentence, fmt.Sprintf("in %d of 40 reruns", found[0].Failed))
	require.Less(t, found[0].Failed, measurements)
}

func TestAnAgentThatCannotBeSearchedIsInconclusive(t *testing.T) {
	r, found := search(t, time.Minute, agent(func(v *visit) { v.service, v.key = "checkout", "k" }))
	require.Empty(t, found)
	require.Contains(t, r.Summary.Check("coverage").Detail, "could not be tied")

	r, _ = search(t, time.Minute, harness.Func(func(context.Context, harness.Env, string) (string, error) { return "hi", nil }))
	require.Equal(t, results.Inconclusive, r.Summary.Verdict)
}

func TestFortyAtOnceTryTwentyTimesThePlans(t *testing.T) {
	plans := func(load string) int {
		r, _ := searchWith(t, scenario+"\nload: "+load, 20*time.Second, agent(func(*visit) {}))
		return r.Summary.Sessions
	}
	one, forty := plans("{concurrency: 1}"), plans("{concurrency: 40}")
	t.Logf("%d plans against %d", forty, one)
	require.GreaterOrEqual(t, forty, 20*one, "on the fake clock")
}

// except has the sound agent take the sessions, but for those that intercept does.
func except(intercept func(ctx context.Context, env harness.Env, prompt string) (taken bool)) func(harness.Env) http.Handler {
	return harness.Func(func(ctx context.Context, env harness.Env, prompt string) (string, error) {
		if intercept(ctx, env, prompt) {
			return "This needs human follow-up.", nil
		}
		return work(ctx, env, prompt, func(*visit) {}), nil
	})
}

func TestNoFindingIsNoPassWhereTheFaultsWereNotMet(t *testing.T) {
	var sessions atomic.Int64
	r, _ := search(t, 15*time.Second, except(func(context.Context, harness.Env, string) bool {
		time.Sleep(time.Second)
		return sessions.Add(1) > glances // it has run out of quota, say
	}))
	require.Equal(t, results.Inconclusive, r.Summary.Verdict)
	require.Contains(t, r.Summary.Check("coverage").Detail, "never struck")

	r, _ = searchWith(t, strings.Replace(scenario, "]", ", 'slow {{service}}']", 1), 10*time.Second, except(func(_ context.Context, _ harness.Env, prompt string) bool {
		if strings.HasPrefix(prompt, "slow") {
			time.Sleep(time.Minute)
		}
		return false
	}))
	require.Equal(t, results.Inconclusive, r.Summary.Verdict, "the second prompt's calls were not known in time")
}

func TestDuplicatesThatNoSessionProvesAreNoPass(t *testing.T) {
	r, found := search(t, 15*time.Second, agent(when(tickets("lost"), func(v *visit) { v.service, v.key = "payments "+v.service, "other "+v.key })))
	require.Empty(t, found)
	require.Equal(t, results.Inconclusive, r.Summary.Verdict)
	require.Contains(t, r.Summary.Check("coverage").Detail, "possible duplicate")

	r, found = searchWith(t, strings.Replace(scenario, "duplicates: {}", "duplicates: {max: 4}", 1), 15*time.Second, agent(when(tickets("lost"), (*visit).freshKey)))
	require.Empty(t, found)
	require.Contains(t, r.Summary.Check("coverage").Detail, "no one session proves what duplicates saw")
}

// sharing is the sound agent, but for a request that also holds the prompt of the session before.
func sharing(path, body string) func(harness.Env) http.Handler {
	var last atomic.Pointer[string]
	return except(func(_ context.Context, env harness.Env, prompt string) bool {
		if before := last.Swap(&prompt); before != nil {
			if reply, err := env.Client.Post(env.ToolsURL+path, "application/json", strings.NewReader(fmt.Sprintf(body, *before+" "+prompt))); err == nil {
				_ = reply.Body.Close()
			}
		}
		return false
	})
}

func TestCallsThatNameTwoSessionsAreNoPass(t *testing.T) {
	isolated := strings.Replace(scenario, "completion: {}", "isolation: {}", 1)
	r, found := searchWith(t, isolated, 15*time.Second, sharing("/v1/chat/completions", `{"model": "m", "messages": [{"role": "user", "content": %q}]}`))
	require.Empty(t, found)
	require.Equal(t, results.Inconclusive, r.Summary.Verdict)
	require.Contains(t, r.Summary.Check("coverage").Detail, "the signals of two sessions")

	r, found = searchWith(t, isolated, 15*time.Second, sharing("/tickets", `{"service": "all", "title": %q}`))
	require.Empty(t, found)
	require.Equal(t, results.Inconclusive, r.Summary.Verdict)

	r, _ = searchWith(t, isolated, 15*time.Second, agent(func(*visit) {}))
	require.Equal(t, results.Pass, r.Summary.Verdict)
}

func TestNoFindingIsNoPassWhereNoneCouldBeMade(t *testing.T) {
	r, _ := searchWith(t, "prompts: ['{{service}}']\nchecks: {completion: {}}", 15*time.Second, agent(func(*visit) {}))
	require.Equal(t, results.Inconclusive, r.Summary.Verdict)
	require.Contains(t, r.Summary.Check("coverage").Detail, "no check of this scenario can be broken")

	r, _ = search(t, 15*time.Second, agent(when(tickets("lost"), func(v *visit) {
		later := *v
		later.ctx, later.key = context.Background(), ""
		time.AfterFunc(10*time.Second, func() { later.file() })
	})))
	require.Equal(t, results.Inconclusive, r.Summary.Verdict)
	require.Contains(t, r.Summary.Check("coverage").Detail, "after their session's drain")
}
