package harness_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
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
