//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"
)

// notRun names the docs' commands that this test cannot run, by a part of each, and says why.
var notRun = map[string]string{
	"run langgraph.yaml": "it needs Python and LangGraph; TestExamples in integration/ runs it",
	"run vercel-ai.yaml": "it needs Node and the Vercel AI SDK; TestExamples in integration/ runs it",
	"run --shard I/N":    "it is a sketch of the Kubernetes Job, whose own script integration/shards_job_test.go runs",
	"demo replay":        "it takes 15 s; integration/replay_test.go runs it",
}

// filledIn puts the fixture's own in place of the docs' placeholders, and cuts hours and thousands down.
var filledIn = strings.NewReplacer(
	"RUN", "runs/main", "DIR", "runs/main", "BASELINE", "runs/main", "CANDIDATE", "runs/branch", "SCENARIO", "badday.yaml",
	"[SESSION]", "", "SESSION", "17", "NAME", "outage", "...", "../main", "$MCP_URL", "http://127.0.0.1:9000/mcp",
	"--duration 8h", "--duration 200ms", "--for 60s", "--for 1s", "--min 40", "--min 40 --max 40",
	"http://a:7380,http://b:7380", "http://127.0.0.1:7381,http://127.0.0.1:7382",
	"--shard 0/2", "--listen 127.0.0.1:7381 --shard 0/2", "--shard 1/2", "--listen 127.0.0.1:7382 --shard 1/2",
)

// Each script runs in a copy of testdata/docs/folder.txtar, where "python agent.py" is the careful agent.
func TestTheDocsCommandsRun(t *testing.T) {
	t.Parallel()
	scripts := docsScripts(t)
	for part, why := range notRun {
		before := len(scripts)
		scripts = slices.DeleteFunc(scripts, func(script string) bool { return strings.Contains(script, part) })
		require.Less(t, len(scripts), before, "the docs no longer have badday %s", part)
		t.Logf("badday %s is not run: %s", part, why)
	}
	fixture := docsFixture(t)
	for _, script := range scripts {
		t.Run(strings.Fields(script)[1], func(t *testing.T) {
			t.Parallel()
			newShell(t, fixture).runAll(script)
		})
	}
}

// docsScripts gives the badday commands of each block, and each command in the text that has arguments.
func docsScripts(t *testing.T) (scripts []string) {
	inBlock, inText := regexp.MustCompile(`(?m)^(?:\w+=\S+ )*badday [^#\n]*`), regexp.MustCompile("`(badday [a-z]+ [^`]+)`")
	for _, text := range pages(t) {
		for _, block := range blocks(text, "sh") {
			if lines := inBlock.FindAllString(strings.ReplaceAll(block, "\\\n", ""), -1); lines != nil {
				scripts = append(scripts, filledIn.Replace(strings.Join(lines, "\n")))
			}
		}
		for _, m := range inText.FindAllStringSubmatch(text, -1) {
			scripts = append(scripts, filledIn.Replace(strings.ReplaceAll(m[1], "\n", " ")))
		}
	}
	slices.Sort(scripts)
	return slices.Compact(scripts)
}

// docsFixture gives a folder with all the files and saved runs that the docs' commands name.
func docsFixture(t *testing.T) string {
	archive, err := txtar.ParseFile("testdata/docs/folder.txtar")
	require.NoError(t, err)
	sh := &shell{t: t, root: t.TempDir()}
	for _, file := range archive.Files {
		path := filepath.Join(sh.root, file.Name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, file.Data, 0o755))
	}
	sh.start("exec sh -e ../prepare.sh")()
	return sh.root
}

// A shell runs lines in root/work, with a free port in place of each that they name.
type shell struct {
	t     *testing.T
	root  string
	ports map[string]string
}

func newShell(t *testing.T, fixture string) *shell {
	sh := &shell{t: t, root: t.TempDir(), ports: map[string]string{}}
	require.NoError(t, os.CopyFS(sh.root, os.DirFS(fixture)))
	return sh
}

func (sh *shell) runAll(script string) {
	for _, address := range []string{"127.0.0.1:8000", "127.0.0.1:8001"} {
		if strings.Contains(script, address+"/chat") {
			defer sh.serve("badday agent --mode careful --tools-url http://127.0.0.1:7380 --listen " + address)()
		}
	}
	if strings.Contains(script, "127.0.0.1:9000/mcp") {
		defer sh.serve("badday serve shop.yaml --listen 127.0.0.1:9000")()
	}
	var shards []func()
	awaitShards := func() {
		for ; len(shards) > 0; shards = shards[1:] {
			shards[0]()
		}
	}
	for line := range strings.Lines(script) {
		switch command := strings.Fields(line)[1]; {
		case command == "agent" || command == "serve" || command == "watch":
			sh.serve(line)()
		case command == "init" && !strings.Contains(line, "--from"): // what it writes would take a minute to run
			sh.start("mv badday.yaml quick.yaml && " + strings.TrimSpace(line) + " && mv quick.yaml badday.yaml")()
		case command == "canary" && strings.Contains(line, "http://"): // running agents have their tools there
			sh.start("echo listen: 127.0.0.1:7380 >>badday.yaml && " + line)()
		case strings.Contains(line, "--peers"): // they run at the same time
			shards = append(shards, sh.start(line))
		default:
			awaitShards()
			sh.start(line)()
		}
	}
	awaitShards()
}

// start begins a line, and gives the function that waits for its end.
func (sh *shell) start(line string) (wait func()) {
	_, wait = sh.command(line)
	return wait
}

// serve begins a server, and once it listens gives the function that stops it.
func (sh *shell) serve(line string) (stop func()) {
	cmd, wait := sh.command("exec " + line)
	address := sh.withFreePorts(regexp.MustCompile(`--listen (\S+)`).FindStringSubmatch(line)[1])
	require.Eventually(sh.t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, time.Minute, 10*time.Millisecond, line)
	return func() {
		require.NoError(sh.t, cmd.Process.Signal(os.Interrupt))
		wait()
	}
}

func (sh *shell) command(line string) (cmd *exec.Cmd, wait func()) {
	ctx, cancel := context.WithTimeout(sh.t.Context(), 3*time.Minute)
	var output bytes.Buffer
	cmd = exec.CommandContext(ctx, "/bin/sh", "-c", sh.withFreePorts(line))
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = filepath.Join(sh.root, "work"), &output, &output, time.Minute
	cmd.Env = append(os.Environ(), "PATH="+filepath.Join(sh.root, "bin")+":"+os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0")
	require.NoError(sh.t, cmd.Start())
	return cmd, func() {
		defer cancel()
		_ = cmd.Wait()
		// The careful agent never fails, though a busy machine can leave it inconclusive. The traces are of a bad day.
		allowed := []int{0, int(exitInconclusive)}
		if strings.Contains(line, "check traces") {
			allowed = []int{int(exitFail)}
		}
		require.Contains(sh.t, allowed, cmd.ProcessState.ExitCode(), "%s\n%s", line, &output)
	}
}

var portsTaken atomic.Int32

// withFreePorts takes ports below those that the system hands out, so that no other test is given one meanwhile.
func (sh *shell) withFreePorts(line string) string {
	return regexp.MustCompile(`127\.0\.0\.1:\d+`).ReplaceAllStringFunc(line, func(named string) string {
		for sh.ports[named] == "" {
			address := fmt.Sprint("127.0.0.1:", 20_000+(os.Getpid()*100+int(portsTaken.Add(1)))%12_000)
			if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
				sh.ports[named] = address
			}
		}
		return sh.ports[named]
	})
}
