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

// A shape describes a log of synthetic days.
type shape struct {
	size, sessionsPerDay int  // days are added until it has this many bytes
	prose                int  // sentences added to each tool's result
	shuffled             bool // within each day; otherwise in time order
}

// write gives the log's sessions and its calls to create_ticket.
func (log shape) write() (sessions, tickets int) {
	note := `,"note":"` + strings.Repeat("The error rate rose after the last deploy of this. ", log.prose) + `"}`
	file := must(os.Create("log.jsonl"))
	defer file.Close()
	out := bufio.NewWriter(file)
	for n := 0; log.size > 0; n++ {
		var day bytes.Buffer
		write := logs.LinesWriter(&day)
		for _, s := range logs.Synthetic(log.sessionsPerDay, int64(n)) {
			sessions++
			s.ID = fmt.Sprint("session-", sessions)
			for i := range s.Turns {
				s.Turns[i].Start = s.Turns[i].Start.AddDate(0, 0, n)
			}
			for i := range s.Calls {
				c := &s.Calls[i]
				if c.Start = c.Start.AddDate(0, 0, n); log.prose > 0 {
					c.Result = append(c.Result[:len(c.Result)-1], note...)
				}
			}
			sure(write(s))
		}
		lines := slices.Sorted(strings.Lines(day.String())) // each starts with its time
		if log.shuffled {
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		}
		log.size -= must(out.WriteString(strings.Join(lines, "")))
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

func check() {
	besideJQ("rows of 200 bytes", shape{size: 100e6, sessionsPerDay: 5000})
	besideJQ("results of 1 KB", shape{size: 100e6, sessionsPerDay: 1000, prose: 20})
}

// besideJQ measures judging a log beside counting one tool's rows in it, as the best of three.
func besideJQ(kind string, log shape) {
	sessions, tickets := log.write()
	best := func(once func() *process) float64 { return min(once().wall, once().wall, once().wall) }
	wall := figures{"badday": best(func() *process { return checkLog(sessions) })}
	peer("jq", func(name string) {
		wall[name] = best(func() *process {
			p := run("jq", "-n", `reduce (inputs | select(.tool == "create_ticket")) as $row (0; . + 1)`, "log.jsonl")
			expect("rows", p.out.String(), fmt.Sprintln(tickets))
			return p
		})
	})
	wall.compare("`check` on 100 MB of JSON Lines, "+kind, "s", 1.0/3, "jq")
}

// replay measures a day of 1,000 sessions, as it was recorded, against the careful agent.
func replay() {
	sessions, _ := shape{size: 1, sessionsPerDay: 1000}.write()
	file := scenario("agent: {command: %q}", *badday+" agent --mode careful")
	p := start(*badday, "replay", "log.jsonl", "--scenario", file, "--json")
	expect("sessions judged", p.summary().Sessions, sessions)
	targets.add("Replay of a 24-hour day of 1,000 sessions", number(p.wall)+" s", "", "", "under 600 s", met(p.wall < 600))
}

func gigabyte() {
	for _, order := range []string{"in time order", "shuffled"} {
		sessions, _ := shape{size: 1e9, sessionsPerDay: 50_000, shuffled: order == "shuffled"}.write()
		p := checkLog(sessions)
		targets.add(fmt.Sprintf("Peak memory, `check` on 1 GB %s (%.1f s)", order, p.wall), number(p.peak)+" MiB", "", "", "under 256 MiB", met(p.peak < 256))
	}
}
