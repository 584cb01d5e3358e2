// Package integration tests the badday binary against real parts: agent
// frameworks, official SDKs, Prometheus and a browser. `make integration`
// installs them and runs it.
package integration

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	binary string // badday, built once for all tests
	cache  string // the folder that .ci/install fills
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "badday")
	if err == nil {
		defer os.RemoveAll(dir)
		err = setUp(dir)
	}
	if err != nil {
		log.Panic(err)
	}
	m.Run()
}

// setUp builds badday into dir and puts it, and all that .ci/install brought,
// first on PATH, so that scenarios run as they are written.
func setUp(dir string) error {
	binary = filepath.Join(dir, "badday")
	if out, err := exec.Command("go", "build", "-C", "..", "-o", binary, "./cmd/badday").CombinedOutput(); err != nil {
		return fmt.Errorf("building badday: %w\n%s", err, out)
	}
	cache = cmp.Or(os.Getenv("BADDAY_CACHE"), filepath.Join(os.Getenv("HOME"), ".cache", "badday"))
	path := []string{dir, filepath.Join(cache, "bin"), filepath.Join(cache, "python", "bin"), os.Getenv("PATH")}
	return os.Setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
}

// badday runs the binary in dir to its end.
func badday(t testing.TB, dir string, args ...string) (stdout, stderr string, exit int) {
	t.Helper()
	return await(startBadday(t, dir, args...))
}

// startBadday starts the binary in dir and interrupts it when the test ends.
func startBadday(t testing.TB, dir string, args ...string) *exec.Cmd {
	t.Helper()
	return start(t, dir, nil, binary, args...)
}

// start runs a program in the background, with env added to its environment,
// and interrupts it when the test ends. A failed test shows what it printed.
func start(t testing.TB, dir string, env []string, program string, args ...string) *exec.Cmd {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = new(bytes.Buffer), new(bytes.Buffer)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 20 * time.Second
	t.Cleanup(stop)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		stop()
		if stdout, stderr, exit := await(cmd); t.Failed() {
			t.Logf("%s: exit %d\n%s\n%s", cmd, exit, stdout, stderr)
		}
	})
	return cmd
}

// await waits for a started program to end and returns what it printed.
func await(cmd *exec.Cmd) (stdout, stderr string, exit int) {
	_ = cmd.Wait() // the exit code tells
	return fmt.Sprint(cmd.Stdout), fmt.Sprint(cmd.Stderr), cmd.ProcessState.ExitCode()
}

// freePort returns a loopback host:port on which nothing listens.
func freePort(t testing.TB) string {
	t.Helper()
	for range 1000 { // below the ports that the system hands out, and never one twice
		address := fmt.Sprint("127.0.0.1:", 20000+(97*int64(os.Getpid())+portsGiven.Add(1))%10000)
		if l, err := net.Listen("tcp", address); err == nil && l.Close() == nil {
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

var portsGiven atomic.Int64

// awaitPort waits until something listens on addr.
func awaitPort(t testing.TB, addr string) {
	t.Helper()
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	}, 2*time.Minute, 20*time.Millisecond, "nothing listens on %s", addr)
}

// tool returns the path of an installed program. A missing one fails the
// test, since a skip would read as a pass.
func tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	require.NoError(t, err, "run .ci/install")
	return path
}

// python returns the interpreter of the examples' virtualenv.
func python(t testing.TB) string {
	t.Helper()
	return tool(t, filepath.Join(cache, "python", "bin", "python"))
}
