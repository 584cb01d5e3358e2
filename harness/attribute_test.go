package harness_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

func TestEverySignalAttributesACall(t *testing.T) {
	plain := ticketFor("checkout")
	forward := func(name string) func(c chat) {
		return func(c chat) { _, _, _ = c.post("/tickets", plain, name, c.header.Get(name)) }
	}
	meta := func(name string) func(c chat) {
		return func(c chat) {
			_, _, _ = c.post("/mcp", mcpCall("create_ticket", plain, `"`+name+`": "`+c.header.Get(name)+`"`))
		}
	}
	for name, call := range map[string]func(c chat){
		"session header":   forward("X-Session-Id"),
		"traceparent":      forward("traceparent"),
		"baggage":          forward("baggage"),
		"meta traceparent": meta("traceparent"),
		"meta baggage":     meta("baggage"),
		"marker":           func(c chat) { c.file() },
		"marker shouted":   func(c chat) { _, _, _ = c.post("/tickets", ticketFor(strings.ToUpper(c.service))) },
		"marker in query":  func(c chat) { _, _, _ = c.post("/tickets?for=%22"+c.service, plain) },
		"path prefix":      func(c chat) { _, _, _ = c.post("/s/"+c.header.Get("X-Session-Id")+"/tickets", plain) },
		"child span": func(c chat) {
			_, _, _ = c.post("/tickets", plain, "traceparent", c.header.Get("traceparent")[:36]+"0123456789abcdef-01")
		},
		"an id of the agent's own": func(c chat) { _, _, _ = c.post("/tickets", ticketFor(c.service), "X-Session-Id", "mine") },
	} {
		t.Run(name, func(t *testing.T) {
			run := stage(t, calm+"load: {sessions: 5}", scripted(func(c chat) string { call(c); return "done" }))
			require.Equal(t, results.Pass, run.Summary.Verdict)
			for _, s := range run.sessions {
				require.Len(t, s.Calls, 1)
			}
		})
	}
}

func TestACallWithNoSignalOrAnUnknownOneIsUnattributed(t *testing.T) {
	stale := stage(t, calm+"load: {sessions: 1}", scripted(chat.file)).sessions[0]
	run := stage(t, calm+"load: {sessions: 5}", scripted(func(c chat) string {
		_, _, _ = c.post("/tickets", ticketFor(stale.Marker), "X-Session-Id", stale.ID)
		return c.file()
	}))
	require.Equal(t, []int{5, 10, 5}, []int{run.Summary.Sessions, run.Summary.Calls, run.Summary.Unattributed})
	require.Equal(t, results.Inconclusive, run.Summary.Check("duplicates").Verdict)
}

func TestSignalsThatDisagreeAreUnattributed(t *testing.T) {
	var first sync.Once
	var shared string
	run := stage(t, calm+"load: {sessions: 5}", scripted(func(c chat) string {
		first.Do(func() { shared = c.service })
		time.Sleep(time.Second)
		_, _, _ = c.post("/tickets", ticketFor(shared), "X-Session-Id", c.header.Get("X-Session-Id"))
		return "about " + shared
	}))
	require.Equal(t, 4, run.facts.Strays.Conflicts)
	leaks := 0
	for _, s := range run.sessions {
		leaks += len(s.Turns[0].Foreign)
	}
	require.Equal(t, 4, leaks)
}

func TestAMarkerThatAToolShowedIsNoLeak(t *testing.T) {
	sc, err := scenarios.Parse("test.yaml", calm)
	require.NoError(t, err)
	o := scripted(func(c chat) string {
		_, reply, _ := c.post("/tickets", ticketFor(c.service))
		shown := serviceName.FindString(reply)
		_, _, _ = c.post("/escalations", `{"service": "`+c.service+`", "reason": "as `+shown+`"}`)
		return c.service + shown
	})
	o.Out = t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s, err := harness.Start(t.Context(), sc, o)
		require.NoError(t, err)
		first := s.Play(t.Context(), harness.Script{N: 1}).Answer
		second := s.Play(t.Context(), harness.Script{N: 2, Wrap: func(exchange.Tool) exchange.Tool {
			return func(context.Context, *exchange.Request) exchange.Reply {
				return exchange.Reply{Status: 201, Body: []byte(`{"see": "` + first + `"}`)}
			}
		}})
		r, err := s.Close()
		require.NoError(t, err)
		require.Contains(t, second.Answer, first)
		require.Empty(t, second.Foreign)
		require.Equal(t, []int{4, 0}, []int{r.Summary.Calls, r.Summary.Unattributed})
	})
}

func TestLongArgumentsStillTellCallsApart(t *testing.T) {
	run := stage(t, calm+"load: {sessions: 1}", scripted(func(c chat) string {
		for _, end := range []string{"a", "a", "b"} {
			_, _, _ = c.post("/tickets", `{"service": "`+c.service+`", "title": "t", "body": "`+strings.Repeat("x", limits.LoggedPayload)+end+`"}`)
		}
		return "done"
	}))
	calls := run.sessions[0].Calls
	require.Less(t, len(calls[0].Args), 2000)
	require.Equal(t, calls[0].Args, calls[1].Args)
	require.NotEqual(t, calls[0].Args, calls[2].Args)
}
