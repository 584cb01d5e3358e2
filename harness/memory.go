package harness

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"strings"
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
		conn, err := s.server.listener.(*mailbox).dial(ctx, network, address)
		context.AfterFunc(alive, func() { _ = conn.Close() })
		return conn, err
	}
	env := Env{ToolsURL: s.URL(), MCPURL: s.URL() + mcpPath, ModelURL: s.URL() + "/v1", Client: &http.Client{Transport: transport}}
	door, server := newMailbox(), &http.Server{Handler: s.options.Agent(env)}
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
