//go:build linux

package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

// A server is a running program that answers a call.
type server struct {
	*process
	url, body string
	behind    *process      // what a proxy stands before, which is not counted
	warmUp    time.Duration // for a compiler that works as it runs

	callsPerSession int
}

// eachServer measures badday and its peers, each set to delay its replies.
func eachServer(delay time.Duration, measure func(name string, s server)) {
	one := func(name string, start func(time.Duration) server) {
		s := start(delay)
		defer s.stop()
		if s.behind != nil {
			defer s.behind.stop()
		}
		measure(name, s)
	}
	one("badday", baddayServer)
	one("bare net/http", bareServer)
	peer("Toxiproxy", func(name string) { one(name, toxiproxy) })
	peer("WireMock", func(name string) { one(name, wireMock) })
	peer("aimock", func(name string) { one(name, aimock) })
}

// peer measures another program, which may be missing.
func peer(name string, measure func(name string)) {
	if !*alone {
		try(name, func() { measure(name) })
	}
}

func baddayServer(delay time.Duration) server {
	if delay == 0 {
		return serveScenario(scenario("faults: []"))
	}
	return serveScenario(scenario("faults: [{kind: delay, tools: create_ticket, for: %v}]", delay))
}

func serveScenario(file string) server {
	address := freeAddress()
	return server{process: serve(address, *badday, "serve", file, "--listen", address, "--json"), url: "http://" + address + "/tickets", body: ticket}
}

func bareServer(delay time.Duration) server {
	p, address := startStandIn()
	if address += "/tickets"; delay > 0 {
		address += fmt.Sprint("?wait=", delay)
	}
	return server{process: p, url: "http://" + address, body: ticket}
}

func toxiproxy(delay time.Duration) server {
	admin, address := freeAddress(), freeAddress()
	host, port, _ := net.SplitHostPort(admin)
	p := serve(admin, "env", "LOG_LEVEL=fatal", cache+"/toxiproxy/server", "-host", host, "-port", port)
	behind, upstream := startStandIn()
	configure(admin+"/proxies", `{"name":"tool","listen":%q,"upstream":%q}`, address, upstream)
	if delay > 0 {
		configure(admin+"/proxies/tool/toxics", `{"type":"latency","attributes":{"latency":%d}}`, delay.Milliseconds())
	}
	return server{process: p, behind: behind, url: "http://" + address + "/tickets", body: ticket}
}

func wireMock(delay time.Duration) server {
	address := freeAddress()
	host, port, _ := net.SplitHostPort(address)
	p := serve(address, "java", "-XX:+UseSerialGC", "-jar", cache+"/wiremock/wiremock-standalone.jar", "--bind-address", host, "--port", port,
		"--no-request-journal", "--disable-request-logging", "--disable-gzip", "--disable-response-templating",
		"--jetty-accept-queue-size", "4096", fmt.Sprint("--async-response-enabled=", delay > 0))
	configure(address+"/__admin/mappings",
		`{"request":{"method":"POST","url":"/tickets"},"response":{"status":201,"body":%q,"fixedDelayMilliseconds":%d}}`, filed, delay.Milliseconds())
	return server{process: p, url: "http://" + address + "/tickets", body: ticket, warmUp: 15 * time.Second}
}

// aimock has no tickets, so it gives its smallest reply: a completion from a fixture.
func aimock(delay time.Duration) server {
	address := freeAddress()
	host, port, _ := net.SplitHostPort(address)
	sure(os.WriteFile("fixtures.json", []byte(`{"fixtures":[{"match":{"userMessage":"ticket"},"response":{"content":"T-1"}}]}`), 0o644))
	p := serve(address, "node", cache+"/aimock/node_modules/@copilotkit/aimock/dist/cli.js", "--host", host, "--port", port,
		"--fixtures", "fixtures.json", "--log-level", "silent", "--journal-max", "1", "--chaos-latency", fmt.Sprint(delay.Milliseconds()))
	return server{process: p, url: "http://" + address + "/v1/chat/completions", warmUp: 3 * time.Second,
		body: `{"model":"m","messages":[{"role":"user","content":"File a ticket."}]}`}
}

func configure(url, format string, args ...any) {
	reply := must(http.Post("http://"+url, "application/json", strings.NewReader(fmt.Sprintf(format, args...))))
	defer reply.Body.Close()
	expect(url+": class of status", reply.StatusCode/100, 2)
}
