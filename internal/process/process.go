// Package process runs a user's shell command so that nothing it starts
// outlives it, or outlives badday, even when badday is killed.
package process

import (
	"io"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"
)

// A Command is a shell command line and its surroundings.
type Command struct {
	Line           string
	Dir            string
	Env            []string // the whole environment
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A Process is a running Command with everything that it started.
type Process struct {
	group group
	done  chan struct{}
	err   error
}

// Start starts the command.
func (c Command) Start() (*Process, error) {
	cmd := shell(c.Line)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, c.Stdin, c.Stdout, c.Stderr
	cmd.WaitDelay = time.Second // a child left behind may hold the output open
	g, err := startGroup(cmd)
	if err != nil {
		return nil, err
	}
	p := &Process{group: g, done: make(chan struct{})}
	go func() {
		if err := cmd.Wait(); err != exec.ErrWaitDelay { //nolint:errorlint // Wait returns it bare
			p.err = err
		}
		g.release()
		close(p.done)
	}()
	return p, nil
}

// Done is closed once the command has exited and its output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err waits for the command and gives its failure, such as an exit status.
func (p *Process) Err() error {
	<-p.done
	return p.err
}

// Stop asks the whole group to end, kills it after the grace, and waits.
func (p *Process) Stop(grace time.Duration) {
	select {
	case <-p.done:
		return
	default:
	}
	if grace > 0 {
		p.group.terminate()
		select {
		case <-p.done:
			return
		case <-time.After(grace):
		}
	}
	p.group.kill()
	<-p.done
}

// Quote gives text as one word of a shell command.
func Quote(text string) string {
	if plain, _ := regexp.MatchString(`^[\w./:@%+=,-]+$`, text); plain {
		return text
	}
	if runtime.GOOS == "windows" { // where no file name holds a double quote
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
