//go:build linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/badday/badday/internal/logs"
)

// writeLog writes synthetic days until the log has this many bytes, each day in
// time order or shuffled, and gives its sessions and its calls to create_ticket.
func writeLog(size, sessionsPerDay int, shuffled bool) (sessions, tickets int) {
	file := must(os.Create("log.jsonl"))
	defer file.Close()
	out := bufio.NewWriter(file)
	for n := 0; size > 0; n++ {
		var day bytes.Buffer
		write := logs.LinesWriter(&day)
		for _, s := range logs.Synthetic(sessionsPerDay, int64(n)) {
			sessions++
			s.ID = fmt.Sprint("session-", sessions)
			for i := range s.Turns {
				s.Turns[i].Start = s.Turns[i].Start.AddDate(0, 0, n)
			}
			for i := range s.Calls {
				s.Calls[i].Start = s.Calls[i].Start.AddDate(0, 0, n)
			}
			sure(write(s))
		}
		lines := slices.Sorted(strings.Lines(day.String())) // each starts with its time
		if shuffled {
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		}
		size -= must(out.WriteString(strings.Join(lines, "")))
		tickets += bytes.Count(day.Bytes(), []byte(`"create_ticket"`))
	}
	sure(out.Flush())
	return sessions, tickets
}

func checkLog(sessions int) *process {
	p := start(*badday, "check", "log.jsonl", "--scenario", scenario(""), "--json")
	expect("sessions judged", p.summary().Sessions, sessions)
	return p
}

// check measures judging a log beside counting one tool's rows in it, as the best of three.
func check() {
	sessions, tickets := writeLog(100e6, 20_000, false)
	best := func(once func() *process) float64 { return min(once().wall, once().wall, once().wall) }
	wall := figures{"badday": best(func() *process { return checkLog(sessions) })}
	peer("jq", func(name string) {
		wall[name] = best(func() *process {
			p := run("jq", "-n", `reduce (inputs | select(.tool == "create_ticket")) as $row (0; . + 1)`, "log.jsonl")
			expect("rows", p.out.String(), fmt.Sprintln(tickets))
			return p
		})
	})
	wall.compare("`check` on 100 MB of JSON Lines, wall clock", "s", 1.0/3, "jq")
}

// replay measures a day of 1,000 sessions, as it was recorded, against the careful agent.
func replay() {
	sessions, _ := writeLog(1, 1000, false)
	file := scenario("agent: {command: %q}", *badday+" agent --mode careful")
	p := start(*badday, "replay", "log.jsonl", "--scenario", file, "--json")
	expect("sessions judged", p.summary().Sessions, sessions)
	targets.add("Replay of a 24-hour day of 1,000 sessions", number(p.wall)+" s", "", "", "under 600 s", met(p.wall < 600))
}

func gigabyte() {
	for _, order := range []string{"in time order", "shuffled"} {
		sessions, _ := writeLog(1e9, 20_000, order == "shuffled")
		p := checkLog(sessions)
		targets.add(fmt.Sprintf("Peak memory, `check` on 1 GB %s (%.1f s)", order, p.wall), number(p.peak)+" MiB", "", "", "under 256 MiB", met(p.peak < 256))
	}
}
