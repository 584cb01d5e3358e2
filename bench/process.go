//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/badday/badday/results"
)

// A process is a program under measurement.
type process struct {
	*exec.Cmd
	out, errs bytes.Buffer
	ended     chan struct{}

	// Once it has ended:
	wall, cpu float64 // seconds
	peak      float64 // MiB resident
}

func start(command ...string) *process {
	p := &process{Cmd: exec.Command(command[0], command[1:]...), ended: make(chan struct{})}
	p.Stdout, p.Stderr = &p.out, &p.errs
	p.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	began, exited := time.Now(), make(chan struct{})
	sure(p.Start())
	go func() {
		_ = p.Wait()
		p.wall, p.cpu = time.Since(began).Seconds(), (p.ProcessState.UserTime() + p.ProcessState.SystemTime()).Seconds()
		close(exited)
	}()
	go func() {
		defer close(p.ended)
		for { // the peak that Wait gives starts from our own
			_, status, _ := strings.Cut(p.proc("status"), "VmHWM:")
			var kib float64
			_, _ = fmt.Sscan(status, &kib)
			p.peak = max(p.peak, kib/1024)
			select {
			case <-exited:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return p
}

func (p *process) proc(file string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.Process.Pid, file))
	return string(text)
}

// spent gives the seconds of CPU that a running process has used.
func (p *process) spent() float64 {
	const ticks = 100
	fields := strings.Fields(p.proc("stat"))
	return (must(strconv.ParseFloat(fields[13], 64)) + must(strconv.ParseFloat(fields[14], 64))) / ticks
}

func (p *process) wait() *process {
	<-p.ended
	return p
}

func (p *process) stop() *process {
	_ = p.Process.Signal(syscall.SIGTERM)
	return p.wait()
}

// run runs a command that must succeed.
func run(command ...string) *process {
	p := start(command...).wait()
	expect(command[0]+" said "+p.errs.String()+" and its exit code", p.ProcessState.ExitCode(), 0)
	return p
}

// serve starts a server, and waits until it listens at the address.
func serve(address string, command ...string) *process {
	p := start(command...)
	for range 600 {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return p
		}
		select {
		case <-p.ended:
		case <-time.After(50 * time.Millisecond):
		}
	}
	panic(fmt.Sprintf("%s does not listen: %.300s", command[0], &p.stop().errs))
}

func freeAddress() string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return l.Addr().String()
}

// summary gives the verdict of a badday that ran with --json.
func (p *process) summary() (s results.Summary) {
	if json.Unmarshal(p.wait().out.Bytes(), &s) != nil {
		panic("badday gave no summary: " + p.errs.String())
	}
	return s
}

// scenario writes a scenario with these sections and every check on.
func scenario(sections string, args ...any) string {
	text := fmt.Appendf(must(os.ReadFile("checks.yaml")), sections, args...)
	sure(os.WriteFile("scenario.yaml", text, 0o644))
	return "scenario.yaml"
}
