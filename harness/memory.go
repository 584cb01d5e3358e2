package harness

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/protocol"
)

// launchInMemory serves Options.Agent over connections in memory. Ending it cuts
// all of them, in and out, which is as near to a kill as a goroutine gets.
func (a *agent) launchInMemory() (*instance, error) {
	s := a.stage
	alive, kill := context.WithCancel(s.life)
	transport := &http.Transport{MaxIdleConnsPerHost: limits.Concurrency}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if alive.Err() != nil {
			return nil, net.ErrClosed
		}
		near, far := net.Pipe()
		s.server.admit(far)
		context.AfterFunc(alive, func() { _ = near.Close() })
		return near, nil
	}
	env := Env{ToolsURL: s.URL(), MCPURL: s.URL() + mcpPath, ModelURL: s.URL() + "/v1", Client: &http.Client{Transport: transport}}
	door := &door{conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: s.options.Agent(env)}
	go func() { _ = server.Serve(door) }()
	in := &instance{end: func(time.Duration) {
		_, _ = server.Close(), door.Close() // first, or it could still answer that its calls had failed
		kill()
	}}
	url := strings.ReplaceAll(cmp.Or(s.scenario.Agent.URL, defaultURL), "{{port}}", "80")
	var err error
	if in.Agent, err = protocol.New(s.scenario.Agent.Protocol, protocol.Target{URL: url, Dial: door.dial, Secrets: s.secrets}); err != nil {
		in.end(0)
		return nil, err
	}
	return in, nil
}

// A door is a listener in memory.
type door struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (d *door) Accept() (net.Conn, error) {
	select {
	case conn := <-d.conns:
		return conn, nil
	case <-d.closed:
		return nil, net.ErrClosed
	}
}

func (d *door) Close() error {
	d.once.Do(func() { close(d.closed) })
	return nil
}

func (d *door) Addr() net.Addr { return &net.UnixAddr{Name: "memory", Net: "memory"} }

func (d *door) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case d.conns <- far:
		return near, nil
	case <-d.closed:
		return nil, syscall.ECONNREFUSED
	}
}
