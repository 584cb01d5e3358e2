//go:build linux

package main

import (
	"fmt"
	"strings"
	"time"
)

// interfaces measures the CPU of a call through each way into badday.
func interfaces() {
	others.add("Start-up: `--version`", number(run(*badday, "--version").wall*1000)+" ms")
	upstream, address := startStandIn()
	defer upstream.stop()
	const said = `{"role":"user","content":"Errors are up on checkout. Find out why and file a ticket."}`
	const tools = `"tools":[{"type":"function","function":{"name":"query_metrics","parameters":{"type":"object","properties":{"service":{"type":"string"}}}}}]`
	long := strings.Repeat(said+`,{"role":"assistant","content":"`+strings.Repeat("I looked at the graphs. ", 40)+`"},`, 100) + said
	for _, way := range [][3]string{
		{"`query_metrics`", "/metrics/query?service=checkout&metric=error_rate", ""},
		{"`search_runbooks`", "/runbooks/search?q=errors+after+a+deploy", ""},
		{"A ticket over MCP", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"create_ticket","arguments":` + ticket + `}}`},
		{"A ticket through the proxy", "/real", ticket},
		{"Chat Completions", "/v1/chat/completions", `{"model":"m","messages":[` + said + `],` + tools + `}`},
		{"Chat Completions, streamed", "/v1/chat/completions", `{"model":"m","stream":true,"messages":[` + said + `],` + tools + `}`},
		{"Chat Completions, 100 KB transcript", "/v1/chat/completions", `{"model":"m","messages":[` + long + `],` + tools + `}`},
		{"Chat Completions, 1 MB transcript", "/v1/chat/completions", `{"model":"m","messages":[` + strings.Repeat(long+",", 10) + said + `],` + tools + `}`},
		{"Responses, streamed, 100 KB", "/v1/responses", `{"model":"m","stream":true,"input":[` + long + `]}`},
		{"Messages, streamed, 100 KB", "/v1/messages", `{"model":"m","stream":true,"max_tokens":100,"messages":[` + long + `]}`},
	} {
		s := serveScenario(scenario("faults: []\ntools: {real: {route: POST /real, real_writes: true, upstream: 'http://%s'}}", address))
		defer s.stop()
		s.url, s.body = strings.TrimSuffix(s.url, "/tickets")+way[1], way[2]
		others.add(way[0], number(s.cpuPerCall(2*time.Second))+" µs of CPU a call")
	}
}

// growth measures the CPU of a ticket call when one thing is far past its usual size.
func growth() {
	var tools string
	for n := range 200 {
		tools += fmt.Sprintf("tool%d: {route: 'GET /tool%[1]d/{id}', reply: {ok: true}},", n)
	}
	cpu := func(work, sections string, change func(*server)) {
		s := serveScenario(scenario("%s", sections))
		defer s.stop()
		if change != nil {
			change(&s)
		}
		others.add(work, number(s.cpuPerCall(2*time.Second))+" µs of CPU a call")
	}
	cpu("A ticket, for comparison", "faults: []", nil)
	cpu("With 10,000 calls in each session", "faults: []", func(s *server) { s.callsPerSession = 10_000 })
	cpu("With one call in each", "faults: []", func(s *server) { s.callsPerSession = 1 })
	cpu("With 200 tools", "faults: []\ntools: {"+tools+"}", nil)
	cpu("With 200 rules on that tool", "faults: ["+strings.Repeat("{kind: partial, tools: create_ticket, chance: 0.01%},", 200)+"]", nil)
	for _, kb := range []int{10, 1000} {
		reply := strings.Repeat("The error rate rose after the last deploy of this. ", 20*kb)
		cpu(fmt.Sprintf("A read whose reply has %d KB", kb), "faults: []\ntools: {read: {route: GET /tickets, reply: {text: '"+reply+"'}}}", func(s *server) { s.body = "" })
	}
}
