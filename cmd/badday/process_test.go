//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

// A launched badday is the real command, as a process of its own.
type launched struct {
	*exec.Cmd
	url    string // of its tools
	stdout bytes.Buffer
	stderr chan string
}

// launch runs a shell line in dir, and returns once badday has named its address.
func launch(t *testing.T, dir, line string) *launched {
	l := &launched{Cmd: exec.CommandContext(t.Context(), "/bin/sh", "-c", line), stderr: make(chan string, 1)}
	r, w, err := os.Pipe()
	require.NoError(t, err)
	l.Dir, l.Stdout, l.Stderr = dir, &l.stdout, w
	require.NoError(t, l.Start())
	require.NoError(t, w.Close())
	lines := bufio.NewReader(r)
	first, _ := lines.ReadString('\n')
	l.url = regexp.MustCompile(`http://[\d.:]+`).FindString(first)
	go func() {
		defer r.Close()
		rest, _ := io.ReadAll(lines)
		l.stderr <- first + string(rest)
	}()
	return l
}

func (l *launched) verdict(t *testing.T, code int) (summary results.Summary) {
	t.Helper()
	_ = l.Wait()
	require.Equal(t, code, l.ProcessState.ExitCode(), "%s\n%s", <-l.stderr, &l.stdout)
	require.NoError(t, json.Unmarshal(l.stdout.Bytes(), &summary))
	return summary
}

func folder(t *testing.T, scenario string) string {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(scenario), 0o644))
	return dir
}

var portsGiven atomic.Int64

// freeAddress keeps below the ports that the system hands out, and never gives one twice.
func freeAddress(t *testing.T) string {
	for range 1000 {
		address := fmt.Sprint("127.0.0.1:", 10000+(97*int64(os.Getpid())+portsGiven.Add(1))%10000)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

func eventually(t *testing.T, done func() bool) {
	require.Eventually(t, done, time.Minute, 20*time.Millisecond)
}

func logged(dir string) (created int) {
	_, _ = results.Open(dir)(func(s *results.Session) {
		for _, c := range s.Calls {
			if c.Effect == results.Created {
				created++
			}
		}
	})
	return created
}

func TestASignalLeavesTheEvidenceAndNoAgent(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			agent := freeAddress(t)
			dir := folder(t, "agent: {command: badday agent --mode careless, url: 'http://"+agent+"/chat'}\nload: {sessions: 3}\n"+
				"faults: [{kind: drop, tools: create_ticket, nth: 1}, {kind: hang, tools: create_ticket, nth: 2..}]")
			run := launch(t, dir, "exec badday run s.yaml --out run --json")
			eventually(t, func() bool { return logged(filepath.Join(dir, "run")) >= 6 })
			require.NoError(t, run.Process.Signal(signal))
			if signal == syscall.SIGINT {
				require.GreaterOrEqual(t, run.verdict(t, 1).Check("duplicates").Value, 3.0)
			}
			_ = run.Wait()
			eventually(t, func() bool {
				conn, err := net.Dial("tcp", agent)
				return err != nil || conn.Close() != nil
			})
			checked := launch(t, dir, "exec badday check run --json").verdict(t, 1)
			require.GreaterOrEqual(t, checked.Check("duplicates").Value, 3.0)
			require.Equal(t, results.Inconclusive, checked.Check("evidence").Verdict)
		})
	}
}

func TestAFullDiskIsAnErrorAndNeverAPass(t *testing.T) {
	dir := folder(t, "agent: {command: badday agent --mode careful}\nload: {concurrency: 4, duration: 5m}\nfaults: []\nchecks: {calls: {}}")
	run := launch(t, dir, "ulimit -f 32; exec badday run s.yaml --out run --json")
	_ = run.Wait()
	require.Equal(t, 2, run.ProcessState.ExitCode())
	require.Contains(t, <-run.stderr, "the event log could not be written")
	launch(t, dir, "exec badday check run --json").verdict(t, 3)
}

func TestAnAgentThatDiesStopsTheRun(t *testing.T) {
	dir := folder(t, "agent: {command: 'badday agent --mode careful & echo $! > pid; wait; echo out of memory; exit 9'}\n"+
		"load: {concurrency: 2, duration: 5m}\nfaults: [{kind: hang, tools: create_ticket}]")
	run := launch(t, dir, "exec badday run s.yaml --out run --json")
	eventually(t, func() bool { return logged(filepath.Join(dir, "run")) > 0 })
	require.NoError(t, exec.Command("/bin/sh", "-c", "kill -9 $(cat "+filepath.Join(dir, "pid")+")").Run())
	summary := run.verdict(t, 1)
	require.Regexp(t, `(?s)exit status 9.*out of memory`, summary.Check("evidence").Detail)
}

func TestServeJudgesLoadFromElsewhere(t *testing.T) {
	dir := folder(t, "drain: 0s\nfaults: []\nchecks: {calls: {}, duplicates: {}, completion: {}}")
	serve := launch(t, dir, "exec badday serve s.yaml --listen 127.0.0.1:0 --out run --json")
	file := func(session string) {
		req, _ := http.NewRequest(http.MethodPost, serve.url+"/tickets", strings.NewReader(`{"service": "checkout", "title": "errors"}`))
		req.Header.Set("X-Session-Id", session)
		response, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusCreated, response.StatusCode)
	}
	file("a")
	file("b")
	eventually(t, func() bool { return logged(filepath.Join(dir, "run")) == 2 })
	file("a")

	busy := launch(t, dir, "exec badday serve s.yaml --listen "+strings.TrimPrefix(serve.url, "http://"))
	require.Error(t, busy.Wait())
	require.Regexp(t, "listen: .*address already in use; stop what holds", <-busy.stderr)

	require.NoError(t, serve.Process.Signal(syscall.SIGTERM))
	summary := serve.verdict(t, 1)
	require.Equal(t, []any{2, 3, 1.0}, []any{summary.Sessions, summary.Calls, summary.Check("duplicates").Value})
}

// roundRobin gives one address that hands each connection to the next backend.
func roundRobin(t *testing.T, backends []string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	var next atomic.Int64
	join := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", backends[int(next.Add(1))%len(backends)]); err == nil {
				go join(near, far)
				go join(far, near)
			}
		}
	}()
	return "http://" + listener.Addr().String()
}

func TestShardsBehindOneAddressGiveTheCountsOfOneRun(t *testing.T) {
	dir := folder(t, `
load: {concurrency: 6, sessions: 30}
drain: 0s
faults:
  - {kind: delay, tools: create_ticket, for: 10ms..30ms}
  - {kind: cut, tools: create_ticket, nth: 1, chance: 30%}
  - {kind: drop, tools: create_ticket, nth: 1, chance: 30%}
  - {kind: redeliver, tools: create_ticket, chance: 20%}`)
	agentAt := func(tools string) string {
		address := freeAddress(t)
		agent := exec.CommandContext(t.Context(), "badday", "agent", "--mode", "careless", "--listen", address)
		agent.Env = append(os.Environ(), "TOOLS_URL="+tools, "OPENAI_BASE_URL="+tools+"/v1")
		require.NoError(t, agent.Start())
		t.Cleanup(func() { _ = agent.Wait() })
		eventually(t, func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
		return "http://" + address + "/chat"
	}
	alone := freeAddress(t)
	whole := launch(t, dir, "exec badday run s.yaml --json --listen "+alone+" --agent "+agentAt("http://"+alone)).verdict(t, 1)

	peers := []string{freeAddress(t), freeAddress(t), freeAddress(t)}
	agent := agentAt(roundRobin(t, peers))
	var line strings.Builder
	for i, address := range peers {
		fmt.Fprintf(&line, "badday run s.yaml --shard %d/3 --out s%[1]d --listen %s --agent %s --peers http://%s >&2 & ", i, address, agent, strings.Join(peers, ",http://"))
	}
	merged := launch(t, dir, line.String()+"wait; exec badday check s0 s1 s2 --json").verdict(t, 1)
	require.Positive(t, whole.Totals.Duplicates)
	require.Equal(t, []any{30, whole.Calls, 0, whole.Totals.Duplicates, whole.Totals.Calls},
		[]any{merged.Sessions, merged.Calls, merged.Unattributed, merged.Totals.Duplicates, merged.Totals.Calls})
}
