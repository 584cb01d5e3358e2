//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/badday/badday/results"
)

// play has badday run so many sessions against the stand-in, and judge them all.
// In the rest of the scenario, AGENT and TOOLS stand for the two addresses.
func play(count int, rest string, flags ...string) *process {
	agent, address := startStandIn()
	defer agent.stop()
	rest = strings.NewReplacer("AGENT", "http://"+address, "TOOLS", freeAddress()).Replace("listen: TOOLS\n" + rest)
	p := start(append([]string{*badday, "run", scenario("%s", rest), "--sessions", fmt.Sprint(count), "--json"}, flags...)...)
	summary := p.summary()
	expect("sessions judged", summary.Sessions, count)
	expect("completion ("+summary.Check("completion").Detail+")", summary.Check("completion").Verdict, results.Pass)
	return p
}

// drive measures sending prompts, to an agent that calls no tool.
func drive() {
	const requests, users = 200_000, 5000
	const rest = "faults: []\ngoal: {answer: Done}\ndrain: 1s\nagent: AGENT/chat%s\nload: {concurrency: %d}"
	cpu, memory := samples{}, figures{"badday": play(3*users, fmt.Sprintf(rest, "?wait=3s", users)).peak}
	k6 := func(query string, users, requests int) *process {
		agent, address := startStandIn()
		defer agent.stop()
		return run("k6", "run", "--no-usage-report", "--quiet", "--no-summary", "--compatibility-mode=base", "--address", freeAddress(),
			"-e", "URL=http://"+address+"/chat"+query, fmt.Sprint("--vus=", users), fmt.Sprint("--iterations=", requests), "--no-thresholds", "k6.js")
	}
	for range repeats {
		cpu.add("badday", play(requests, fmt.Sprintf(rest, "", 40)).cpu*1e6/requests)
		peer("k6", func(name string) { cpu.add(name, k6("", 40, requests).cpu*1e6/requests) })
	}
	peer("k6", func(name string) { memory[name] = k6("?wait=3s", users, 3*users).peak })
	cpu.medians().compare("Driving: CPU per request, 40 users", "µs", 1.0/2, "k6")
	memory.compare("Driving: peak memory, 5,000 users", "MiB", 1/3.5, "k6")
}

// sessions measures whole sessions of a streaming agent, to the report. Under
// badday each also files a ticket.
func sessions() {
	const count = 100_000
	p := play(count, "faults: []\nagent: {url: 'AGENT/v1/chat/completions?tools=TOOLS', protocol: {preset: openai-chat, stream: true}}\nload: {concurrency: 8}")
	cpu := figures{"badday": p.cpu * 1e6 / count}
	peer("Kneepoint", func(name string) {
		agent, address := startStandIn()
		defer agent.stop()
		kneepoint := cache + "/kneepoint/bin/kneepoint"
		startUp := run(kneepoint, "--version").cpu
		p := run(kneepoint, "run", "--target", "http://"+address+"/v1", "--ramp", "8..8", "--hold-seconds", "10", "--turns", "1..1", "--out", "knee")
		judged := bytes.Count(must(os.ReadFile(must(filepath.Glob("knee/*-sessions.jsonl"))[0])), []byte(`"resolved":true`))
		expect("it resolved sessions", judged > 0, true)
		cpu[name] = (p.cpu - startUp) * 1e6 / float64(judged)
	})
	cpu.compare("CPU per whole judged session", "µs", 1.0/10, "Kneepoint")
}

// planted plays sessions that each file a ticket, and requires that badday finds
// the one that files two.
func planted(count int, query, rest string, flags ...string) *process {
	p := play(count, fmt.Sprintf("faults: []\nagent: AGENT/chat?tools=TOOLS&bug=%d%s\n%s", count*7/9, query, rest), flags...)
	summary := p.summary()
	expect("calls", summary.Calls, count+1)
	expect("duplicates", summary.Check("duplicates").Value, 1)
	return p
}

func crowd() {
	p := planted(20_000, "&wait=3s", "load: {concurrency: 10000}")
	others.add("10,000 sessions at once, one bug found", number(p.peak)+" MiB, "+number(p.cpu)+" s of CPU for 20,000")

	agent, address := startStandIn()
	defer agent.stop()
	file := scenario("faults: []\ndrain: 1s\nlisten: %s\nagent: {url: 'http://%s/chat?tools=%[1]s', timeout: 3s}\nload: {concurrency: 1000}", freeAddress(), address)
	summary := start("prlimit", "--nofile=200", *badday, "run", file, "--json").summary()
	expect("verdict without descriptors", summary.Verdict, results.Inconclusive)
	others.add("1,000 sessions on 200 descriptors", "inconclusive, and no check fails")
}

func soak() { tenfold(3500, 1000) }

func million() {
	tenfold(100_000, 2500, "--out", "million")
	command("`check` on that run of a million", 1, "check", "million")
	command("`show` on it", 0, "show", "million")
	sure(os.CopyFS("again", os.DirFS("million")))
	command("`compare` of two such runs", 1, "compare", "million", "again")
}

// tenfold compares peak memory at one rate with that of ten times the sessions.
func tenfold(count, rate int, flags ...string) {
	load := fmt.Sprintf("drain: 1s\nload: {rate: %d/s, sessions: 1}", rate)
	short := fmt.Sprint(count, " sessions")
	figures{short: planted(count, "", load).peak, "badday": planted(10*count, "", load, flags...).peak}.
		compare(fmt.Sprintf("Peak memory, %d sessions at %d/s, one bug found", 10*count, rate), "MiB", 1.5, short)
}

// command adds a row for a command of badday's, which must give this exit code.
func command(work string, code int, args ...string) {
	p := start(append([]string{*badday}, args...)...).wait()
	expect(p.errs.String()+work+": exit code", p.ProcessState.ExitCode(), code)
	others.add(work, number(p.wall)+" s, "+number(p.peak)+" MiB")
}
