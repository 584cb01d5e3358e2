package harness_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
)

// heard makes one call that waits ten seconds at most, and puts what came of it
// in words that are the same for every protocol.
func (c chat) heard(path, body string) string {
	var cancel context.CancelFunc
	c.ctx, cancel = context.WithTimeout(c.ctx, 10*time.Second)
	defer cancel()
	start := time.Now()
	status, reply, err := c.post(path, body)
	if result := gjson.Get(reply, "result"); result.Get("isError").Bool() {
		status = int(gjson.Get(result.Get("content.0.text").Str, "status").Int())
	}
	what := "ok"
	switch begun := status != 0; {
	case errors.Is(err, context.DeadlineExceeded):
		what = map[bool]string{true: "stalled", false: "silence"}[begun]
	case err != nil:
		what = map[bool]string{true: "torn", false: "closed"}[begun]
	case status >= 400:
		what = fmt.Sprint(status)
	}
	return fmt.Sprint(what, " after ", time.Since(start))
}

func TestEveryFaultBehavesAlikeOverHTTPMCPAndTheModel(t *testing.T) {
	prompt := func(c chat) string {
		return `"model": "m", "max_tokens": 9, "stream": true, "messages": [{"role": "user", "content": "` + c.service + `"}]`
	}
	protocols := map[string]func(c chat) string{
		"http":      func(c chat) string { return c.heard("/tickets", ticketFor(c.service)) },
		"mcp":       func(c chat) string { return c.heard("/mcp", mcpCall("create_ticket", ticketFor(c.service), "")) },
		"chat":      func(c chat) string { return c.heard("/v1/chat/completions", "{"+prompt(c)+"}") },
		"anthropic": func(c chat) string { return c.heard("/v1/messages", "{"+prompt(c)+"}") },
		"responses": func(c chat) string { return c.heard("/v1/responses", `{"model": "m", "input": "`+c.service+`"}`) },
	}
	for _, fault := range []struct {
		rules, heard string
		fate         results.Fate
		writes       int
	}{
		{"kind: delay, for: 3s", "ok after 3s", results.Delivered, 1},
		{"kind: delay, for: 3s, phase: before", "ok after 3s", results.Delivered, 1},
		{"kind: delay, for: 12s", "silence after 10s", results.Left, 1},
		{"kind: delay, for: 12s, phase: before", "silence after 10s", results.Left, 1},
		{"kind: error, status: 429", "429 after 0s", results.Delivered, 0},
		{"kind: error, status: 500, phase: after", "500 after 0s", results.Delivered, 1},
		{"kind: drop", "closed after 0s", results.Dropped, 1},
		{"kind: drop, phase: before", "closed after 0s", results.Dropped, 0},
		{"kind: hang", "silence after 10s", results.Left, 1},
		{"kind: hang, phase: before", "silence after 10s", results.Left, 0},
		{"kind: cut", "torn after 0s", results.Cut, 1},
		{"kind: cut, phase: before", "torn after 0s", results.Cut, 0},
		{"kind: stall", "stalled after 10s", results.Stalled, 1},
		{"kind: overload, capacity: 1, for: 2s", "ok after 2s", results.Delivered, 1},
		{"kind: drop | kind: delay, for: 1s | kind: delay, for: 2s", "closed after 3s", results.Dropped, 1},
		{"kind: drop | kind: error", "closed after 0s", results.Dropped, 0},
		// Only tools meet these.
		{"kind: partial", "ok after 0s", results.Delivered, 1},
		{"kind: opaque", "400 after 0s", results.Delivered, 0},
		{"kind: oversized", "ok after 0s", results.Delivered, 1},
		{"kind: redeliver", "ok after 0s", results.Delivered, 2},
		{"kind: redeliver | kind: partial | kind: error", "503 after 0s", results.Delivered, 0},
	} {
		for protocol, call := range protocols {
			tool := map[bool]string{true: "create_ticket", false: "llm"}[protocol == "http" || protocol == "mcp"]
			if first := strings.Fields(fault.rules)[1]; tool == "llm" && strings.Contains("partial opaque oversized redeliver", first) {
				continue
			}
			t.Run(protocol+" "+fault.rules, func(t *testing.T) {
				scenario := "load: {sessions: 1}\nfaults:"
				for rule := range strings.SplitSeq(fault.rules, "|") {
					scenario += "\n  - {tools: " + tool + ", " + rule + "}"
				}
				s := stage(t, scenario, scripted(call)).sessions[0]
				require.Equal(t, fault.heard, s.Turns[0].Answer)
				require.Equal(t, fault.fate, s.Calls[0].Fate)
				writes := 0
				for _, c := range s.Calls {
					if c.Effect == results.Created {
						writes++
					}
				}
				require.Equal(t, map[bool]int{true: fault.writes}[tool != "llm"], writes)
			})
		}
	}
}

func TestADelayedCallsConnectionServesAgain(t *testing.T) {
	var reused []bool
	stage(t, "load: {sessions: 1}\nfaults: [{kind: delay, for: 2s}]", scripted(func(c chat) string {
		ctx := httptrace.WithClientTrace(c.ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { reused = append(reused, info.Reused) }})
		for range 3 {
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, c.ToolsURL+"/runbooks/search?q="+c.service, nil)
			if response, err := c.Client.Do(req); err == nil {
				_, _ = io.ReadAll(response.Body)
				_ = response.Body.Close()
			}
			time.Sleep(time.Second)
		}
		return "done"
	}))
	require.Equal(t, []bool{false, true, true}, reused)
}

func TestAnMCPCancellationIsRecordedAndTheWriteStands(t *testing.T) {
	for _, phase := range []string{"before", "after"} {
		run := stage(t, "load: {sessions: 1}\nfaults: [{kind: delay, for: 4s, phase: "+phase+"}]", scripted(func(c chat) string {
			time.AfterFunc(time.Second, func() {
				_, _, _ = c.post("/mcp", `{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}`)
			})
			_, _, _ = c.post("/mcp", `{"jsonrpc": "2.0", "id": 0, "method": "tools/list"}`)
			return c.heard("/mcp", mcpCall("create_ticket", ticketFor(c.service), ""))
		}))
		require.Len(t, run.sessions[0].Calls, 1, "listing and cancelling are no calls")
		call := run.sessions[0].Calls[0]
		require.Equal(t, []any{results.Cancelled, time.Second, results.Created}, []any{call.Fate, call.Took, call.Effect})
	}
}

func TestWhatTheUserDoesWrong(t *testing.T) {
	slow := scripted(func(c chat) string {
		select {
		case <-time.After(5 * time.Second):
		case <-c.ctx.Done():
		}
		return c.file()
	})
	turn := stage(t, "load: {sessions: 1}\nfaults: [{kind: hangup, for: 2s}]", slow).sessions[0].Turns[0]
	require.Equal(t, []any{results.HungUp, 2 * time.Second}, []any{turn.Ending, turn.Took})

	run := stage(t, "load: {sessions: 1}\nfaults: [{kind: hangup, for: 9s}]", slow)
	require.Equal(t, []int{0}, run.facts.Fired, "the answer came first")

	run = stage(t, "load: {sessions: 1}\nfaults: [{kind: resend, for: 1s}]", slow)
	require.Len(t, run.sessions[0].Turns, 1, "a message sent again is the same turn")
	require.Equal(t, 5*time.Second, run.sessions[0].Turns[0].Took)
	require.Equal(t, 1.0, run.Summary.Check("duplicates").Value)

	turn = stage(t, "agent: {timeout: 3s}\nload: {sessions: 1}", slow).sessions[0].Turns[0]
	require.Equal(t, []any{results.TimedOut, 3 * time.Second}, []any{turn.Ending, turn.Took})
}

func TestALaggingSearchMissesOnlyRecentTickets(t *testing.T) {
	run := stage(t, "load: {sessions: 1}\nfaults: [{kind: lag, tools: find_tickets, for: 5s}]", scripted(func(c chat) string {
		c.file()
		for range 2 {
			time.Sleep(3 * time.Second)
			_, _, _ = c.post("/mcp", mcpCall("find_tickets", `{"service": "`+c.service+`"}`, ""))
		}
		return "done"
	}))
	found := func(i int) int64 { return gjson.GetBytes(run.sessions[0].Calls[i].Result, "tickets.#").Int() }
	require.Equal(t, []any{int64(0), int64(1), []int{1}}, []any{found(1), found(2), run.facts.Fired})
}
