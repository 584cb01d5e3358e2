//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// A group is a process group with a watchdog in it. The watchdog reads a pipe
// that only badday holds, and kills the group when that closes.
type group struct {
	id       int
	lifeline *os.File
}

// The outer shell stays for as long as the command runs, and outlasts a
// SIGTERM, so that the command gets its grace.
const watched = `(trap '' TERM; read _ <&3; kill -KILL 0) >/dev/null 2>&1 &
exec 3<&-; trap : TERM; /bin/sh -c "trap : TERM; $1"`

func shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", watched, "sh", line) }

func startGroup(cmd *exec.Cmd) (group, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return group{}, err
	}
	defer func() { _ = r.Close() }()
	cmd.ExtraFiles = []*os.File{r}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		_ = w.Close()
		return group{}, err
	}
	return group{id: cmd.Process.Pid, lifeline: w}, nil
}

func (g group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }
func (g group) kill()      { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

func (g group) release() {
	g.kill()
	_ = g.lifeline.Close()
}
