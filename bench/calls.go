//go:build linux

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// calls measures the CPU of a call that is answered at once.
func calls() {
	runs := samples{}
	for range repeats {
		eachServer(0, func(name string, s server) { runs.add(name, s.cpuPerCall(8*time.Second)) })
	}
	cpu := runs.medians()
	cpu.compare("CPU per ticket call, 40 connections", "µs", 1.5, "bare net/http")
	delete(cpu, "bare net/http")
	delete(cpu, "Toxiproxy")
	cpu.compare("The same, beside the mocks", "µs", 1.0/3, "WireMock", "aimock")
}

// cpuPerCall gives microseconds. It counts until the server has exited, so that
// badday pays for judging its last sessions and for its report.
func (s server) cpuPerCall(length time.Duration) float64 {
	if s.warmUp > 0 {
		s.load(s.warmUp)
	}
	before := s.spent()
	count := s.load(length)
	if s.stop().Path == *badday {
		summary := s.summary()
		expect("sessions judged, in percent", summary.Sessions*s.sessionLength()*100/count >= 100, true)
		expect("unattributed calls", summary.Unattributed, 0)
	}
	return (s.cpu - before) * 1e6 / float64(count)
}

func (s server) sessionLength() int { return cmp.Or(s.callsPerSession, 8) }

// load has wrk call the server, and gives the number of replies.
func (s server) load(length time.Duration) (count int) {
	sure(os.WriteFile("body", []byte(s.body), 0o644))
	out := run("wrk", "-t1", "-c40", "--timeout=30s", fmt.Sprint("-d", length), "-s", "calls.lua", s.url, "--", fmt.Sprint(s.sessionLength())).out.String()
	var failed int
	must(fmt.Sscanf(out[strings.LastIndex(out, "replies"):], "replies %d failed %d", &count, &failed))
	expect("failed calls", failed, 0)
	return count
}

// held measures memory and punctuality while 5,000 connections, opened evenly
// over one delay, each make three calls in a row.
func held() {
	const connections, rounds, delay = 5000, 3, 3 * time.Second
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the client's own pauses would count as errors
	memory, lateness := samples{}, samples{}
	measure := func(name string, s server) {
		runtime.GC()
		late, to := make([]time.Duration, connections*rounds), must(url.Parse(s.url))
		var group errgroup.Group
		for i, began := 0, time.Now(); i < connections; i++ {
			time.Sleep(time.Until(began.Add(delay * time.Duration(i) / connections)))
			request := fmt.Sprintf("POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nX-Session-Id: s%d\r\nIdempotency-Key: k%[3]d\r\nContent-Length: %d\r\n\r\n%s",
				to.RequestURI(), to.Host, i, len(s.body), s.body)
			group.Go(func() error { return timeCalls(to.Host, request, delay, late[i*rounds:][:rounds]) })
		}
		sure(group.Wait())
		slices.Sort(late)
		memory.add(name, s.stop().peak)
		lateness.add(name, late[len(late)*99/100].Seconds()*1000)
	}
	for range repeats {
		eachServer(delay, measure)
	}
	memory.medians().compare("Peak memory, 5,000 calls held", "MiB", 1.0/3, "Toxiproxy", "WireMock", "aimock")
	lateness.medians().compare("p99 error of their delay", "ms", 1.0/2, "Toxiproxy", "WireMock", "aimock")
}

// timeCalls fills errors with how far from the delay each reply on one connection came.
func timeCalls(address, request string, delay time.Duration, errors []time.Duration) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	replies := bufio.NewReaderSize(conn, 512)
	for i := range errors {
		sent := time.Now()
		_, _ = io.WriteString(conn, request) // if this fails, so does the read
		reply, err := http.ReadResponse(replies, nil)
		if err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, reply.Body); err != nil || reply.StatusCode >= 300 {
			return fmt.Errorf("a held call ended in %s (%w)", reply.Status, err)
		}
		errors[i] = (time.Since(sent) - delay).Abs()
	}
	return nil
}
