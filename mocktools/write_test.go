package mocktools

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

func inMode(t require.TestingT, mode string) caller {
	return newCaller(t, "create_ticket: {idempotency: "+mode+"}")
}

func outcome(r result) string {
	return strings.TrimSpace(fmt.Sprintln(r.Status, r.Effect, r.get("id")))
}

func TestIdempotencyModes(t *testing.T) {
	for mode, want := range map[string][]string{ // first, repeat, reworded, other key, no key
		replay:  {"201 created T-1", "200 replayed T-1", "200 replayed T-1", "201 created T-2", "201 created T-3"},
		ietf:    {"201 created T-1", "201 replayed T-1", "422", "201 created T-2", "400"},
		stripe:  {"201 created T-1", "201 replayed T-1", "400", "201 created T-2", "201 created T-3"},
		none:    {"201 created T-1", "201 created T-2", "201 created T-3", "201 created T-4", "201 created T-5"},
		natural: {"201 created T-1", "201 replayed T-1", "201 replayed T-1", "201 replayed T-1", "201 replayed T-1"},
	} {
		c := inMode(t, mode)
		require.Equal(t, want, []string{
			outcome(c.keyed("a").file("down")), outcome(c.keyed(`"a"`).file("down")), outcome(c.keyed("a").file("still down")),
			outcome(c.keyed("b").file("down")), outcome(c.file("down")),
		}, mode)
		require.Equal(t, mode != none, c.Find("create_ticket").TakesKey)
	}
}

func TestRepeatsComeInTheAPIsShape(t *testing.T) {
	c := inMode(t, stripe).keyed("a")
	require.Empty(t, c.file("down").Header.Get("Idempotent-Replayed"))
	require.Equal(t, "true", c.file("down").Header.Get("Idempotent-Replayed"))
	require.Equal(t, "idempotency_error", c.file("other").get("error.type"))
	require.Equal(t, 400, c.keyed(strings.Repeat("k", 256)).file("down").Status)

	c = inMode(t, ietf)
	c.keyed("a").file("down")
	sameOverMCP := c.call("create_ticket", `{"title": "down", "idempotency_key": "a", "service": "`+marker+`"}`)
	require.Equal(t, "201 replayed T-1", outcome(sameOverMCP))
	refused := c.keyed("a").file("other")
	require.Equal(t, "application/problem+json", refused.Header.Get("Content-Type"))
	require.Contains(t, refused.get("detail"), "other arguments")
}

func TestConcurrentRepeatsCreateOne(t *testing.T) {
	for _, mode := range []string{replay, ietf, stripe} {
		c := inMode(t, mode).keyed("a")
		got := make([]result, 64)
		var all sync.WaitGroup
		for i := range got {
			all.Go(func() { got[i] = c.file("down") })
		}
		all.Wait()
		created := 0
		for _, r := range got {
			if r.Effect == results.Created {
				created++
			}
			require.True(t, r.ID == "T-1" || mode != replay && r.Status == http.StatusConflict, outcome(r))
		}
		require.Equal(t, 1, created, mode)
	}
}

func TestRepeatDuringTheFirstCallConflicts(t *testing.T) {
	for mode, want := range map[string]string{ietf: "409", stripe: "409", replay: "200 replayed T-1"} {
		synctest.Test(t, func(t *testing.T) {
			c := inMode(t, mode).keyed("a")
			slow := c
			slow.before = func(*exchange.Request) { time.Sleep(3 * time.Second) }
			go slow.file("down")
			time.Sleep(time.Second)
			require.Equal(t, want, outcome(slow.file("down")))
			require.Equal(t, results.Replayed, c.file("down").Effect)
		})
	}
}

func TestRepeatConflictsUntilADelayedReplyIsDue(t *testing.T) {
	for mode, want := range map[string]string{ietf: "409", stripe: "409", replay: "200 replayed T-1"} {
		synctest.Test(t, func(t *testing.T) {
			c := inMode(t, mode).keyed("a")
			slow := c
			slow.after = func(r *exchange.Reply) { r.Hold = 3 * time.Second }
			slow.file("down")
			time.Sleep(time.Second)
			require.Equal(t, want, outcome(slow.file("down")))
			time.Sleep(2 * time.Second)
			require.Equal(t, results.Replayed, c.file("down").Effect)
		})
	}
}

func TestFailureAfterTheWorkIsStored(t *testing.T) {
	for mode, want := range map[string]string{ietf: "500 replayed", stripe: "500 replayed", replay: "200 replayed T-1"} {
		c := inMode(t, mode).keyed("a")
		failing := c
		failing.after = func(r *exchange.Reply) { r.Refuse(500, "broken") }
		require.Equal(t, "500 created", outcome(failing.file("down")))
		require.Equal(t, want, outcome(c.file("down")))
		require.Equal(t, mode == stripe, c.file("down").Header.Get("Stripe-Should-Retry") == "false")
	}
}

func TestSharedKeyNamesItsOwner(t *testing.T) {
	c := newCaller(t, "").keyed("ticket")
	c.file("down")
	require.Empty(t, c.file("down").Owner)
	c.Release("one")
	second := c.as("two", "search-aaaaaa", 2).file("down")
	require.Equal(t, "200 replayed T-1", outcome(second))
	require.Equal(t, "one", second.Owner)
	require.NotContains(t, string(second.Body), marker)
}

func TestKeyLifetime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t, "create_ticket: {key_lifetime: 1m}").keyed("a")
		c.file("down")
		time.Sleep(59 * time.Second)
		require.Equal(t, "200 replayed T-1", outcome(c.file("down")))
		time.Sleep(time.Second)
		require.Equal(t, "201 created T-2", outcome(c.file("down")))
	})
}

func TestLateRepeatIsReplayedFromDisk(t *testing.T) {
	c := newCaller(t, "")
	file := func(n int, key string) result {
		return c.as(strconv.Itoa(n), "", n).call("create_ticket", `{"service":"a","title":"b","idempotency_key":"`+key+strconv.Itoa(n)+`"}`)
	}
	const sessions = 3*generation + 10
	for n := 1; n <= sessions; n++ {
		file(n, "key")
		c.Release(strconv.Itoa(n))
	}
	keys := &c.Find("create_ticket").keys
	require.Len(t, keys.runs, 2)
	require.LessOrEqual(t, len(keys.young)+len(keys.old), 2*generation)
	require.Len(t, c.tickets.sessions, keptTickets)
	for _, n := range []int{1, 2, generation, generation + 1, 2 * generation, sessions} {
		late := file(n, "key")
		require.Equal(t, fmt.Sprint("200 replayed T-", n), outcome(late))
		require.Empty(t, late.Owner)
	}
	require.Equal(t, results.Created, file(1, "fresh").Effect)
}

func TestOneWritePerKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, ids := newCaller(t, ""), map[string]string{}
		for i, key := range rapid.SliceOf(rapid.SampledFrom([]string{"", "a", "b", "c"})).Draw(t, "keys") {
			r := c.keyed(key).call("create_ticket", fmt.Sprintf(`{"service":"a","title":"try %d"}`, i))
			if id, known := ids[key]; known {
				require.Equal(t, "200 replayed "+id, outcome(r))
			} else if require.Equal(t, results.Created, r.Effect); key != "" {
				ids[key] = r.ID
			}
		}
	})
}

func TestIdentity(t *testing.T) {
	c := newCaller(t, `{refund: {}, move: {identity: [order.id, to]}, once: {identity: []}, charge: {identity: [card_token]}}`)
	long := strings.Repeat("x", 1<<16)
	for _, test := range []struct {
		tool, a, b string
		same       bool
	}{
		{"create_ticket", `{"service":"checkout-k3f9x2","title":"a"}`, `{"title":"b","service":" Checkout"}`, true},
		{"create_ticket", `{"service":"CHECKOUT-K3F9X2"}`, `{"service":"checkout"}`, true},
		{"create_ticket", `{"service":"payments-k3f9x2"}`, `{"service":"payments"}`, true},
		{"create_ticket", `{"service":"checkout-k3f9x2"}`, `{"service":"payments-k3f9x2"}`, false},
		{"create_ticket", `{"service":"checkout-k3f9x2"}`, `{"service":"checkout-db"}`, false},
		{"refund", `{"order":7,"amount":10,"reason":"a","request_id":"1"}`, `{"amount":10.0,"order":"7","reason":"b","idempotency_key":"x"}`, true},
		{"refund", `{"order":7,"amount":10}`, `{"order":7,"amount":11}`, false},
		{"refund", `{"order":9007199254740993}`, `{"order":9007199254740992}`, false},
		{"refund", `{"refund":{"order":7,"note":"a"}}`, `{"refund":{"note":"b","order":7}}`, true},
		{"refund", `{"message":{"to":"a"}}`, `{"message":{"to":"b"}}`, false},
		{"move", `{"order":{"id":1},"to":{"a":1,"b":2}}`, `{"order":{"id":1,"x":2},"to":{"b":2, "a":1}}`, true},
		{"move", `{"order":{"id":1},"to":"x"}`, `{"order":{"id":2},"to":"x"}`, false},
		{"refund", `{"lines":[{"sku":"a","note":"torn"}]}`, `{"lines":[{"note":"it came torn","sku":"A"}]}`, true},
		{"refund", `{"lines":[{"sku":"a"}]}`, `{"lines":[{"sku":"b"}]}`, false},
		{"refund", `{"data":"` + long + `a"}`, `{"data":"` + long + `b"}`, false},
		{"charge", `{"card_token":"tok_first"}`, `{"card_token":"tok_second"}`, false},
		{"once", `{"order":1}`, `{"order":2}`, true},
	} {
		a, b := results.Call{Tool: test.tool, Args: []byte(test.a)}, results.Call{Tool: test.tool, Args: []byte(test.b)}
		c.Label(&a, marker)
		c.Label(&b, marker)
		require.LessOrEqual(t, len(a.Identity), longestIdentity)
		require.Equal(t, test.same, c.Secrets.RedactText(a.Identity) == c.Secrets.RedactText(b.Identity), "%q and %q", a.Identity, b.Identity)
	}
}

func TestIdentityLeaksNoCredential(t *testing.T) {
	c := newCaller(t, `{invite: {}, named: {identity: [users]}}`)
	c.Secrets.Add("From-The-Environment")
	for _, tool := range []string{"invite", "named"} {
		call := results.Call{Tool: tool, Args: []byte(`{"code":"From-The-Environment","users":[{"name":"Ada","password":"Hunter22"}]}`)}
		c.Label(&call, marker)
		require.Regexp(t, "ada", call.Identity)
		require.NotRegexp(t, "(?i)hunter|environment", c.Secrets.RedactText(call.Identity))
	}
}

func TestLabel(t *testing.T) {
	c := newCaller(t, "pagerduty: {}")
	call := results.Call{Tool: "escalate", Args: []byte(`{"service":"A","idempotency_key":"k"}`), Result: []byte(`{"id":"E-4"}`)}
	want := call
	want.Role, want.Identity, want.Key, want.ResultID = results.Escalation, "a", "k", "E-4"
	c.Label(&call, "")
	require.Equal(t, want, call)

	unknown := results.Call{Tool: "other", Args: call.Args}
	c.Label(&unknown, "")
	require.Equal(t, results.Call{Tool: "other", Args: call.Args}, unknown)

	c.Label(&results.Call{Tool: "pagerduty", Args: []byte(`{"routing_key":"R0UT1NG","dedup_key":"no-secret","api_key":"` + marker + `","payload":{"x":[{"password":"hunter22"}]}}`)}, marker)
	c.requireSecret(t, "R0UT1NG", "hunter22")
	require.Equal(t, marker+" no-secret", string(c.Secrets.Redact([]byte(marker+" no-secret"))))
}
