package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/internal/pause"
	"github.com/badday/badday/internal/process"
	"github.com/badday/badday/internal/protocol"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

const (
	defaultURL = "http://127.0.0.1:{{port}}/chat"
	mockKey    = "badday-mock"
)

// launchReal starts the scenario's agent, if it has a command, and waits until it answers.
func (a *agent) launchReal() (in *instance, err error) {
	s, spec := a.stage, a.stage.scenario.Agent
	target := protocol.Target{Dir: spec.Dir, Secrets: s.secrets}
	if spec.Command != "" {
		if err := a.prepareCommand(&target); err != nil {
			return nil, err
		}
	}
	if !spec.Protocol.PerSession() {
		if target.URL, err = setting.Expand(a.fill(cmp.Or(spec.URL, defaultURL))); err != nil {
			return nil, setting.Errorf("agent.url", "%w", err)
		}
	}
	in = &instance{}
	if in.Agent, err = protocol.New(spec.Protocol, target); err != nil {
		return nil, setting.Errorf("agent.protocol", "%w", err)
	}
	switch {
	case spec.Protocol.PerSession():
	case spec.Command == "":
		if err := a.awaitReady(s.load, target.URL, cmp.Or(spec.Startup.D(), 3*time.Second)); err != nil {
			return in, setting.Errorf("agent.url", "the agent cannot be reached: %w; start it with its tools at %s, or add agent.command", err, s.URL())
		}
	default:
		err = a.startProcess(in, target)
	}
	return in, err
}

func (a *agent) fill(text string) string { return strings.ReplaceAll(text, "{{port}}", a.port) }

func (a *agent) prepareCommand(target *protocol.Target) (err error) {
	s, spec := a.stage, a.stage.scenario.Agent
	if a.output == nil { // a restart keeps its port and its file
		if a.port, err = choosePort(spec.URL); err != nil {
			return err
		}
		if a.output, err = newOutput(filepath.Join(s.dir, "agent.log"), s.secrets); err != nil {
			return err
		}
	}
	given := append(addresses(s.URL()), "PORT="+a.port, "OPENAI_AGENTS_DISABLE_TRACING=true", "PYTHONUNBUFFERED=1")
	keys := []string{"OPENAI_API_KEY=" + mockKey, "ANTHROPIC_API_KEY=" + mockKey}
	if target.Env = slices.Concat(os.Environ(), keys, given); s.scenario.Tools[results.Model].Upstream != "" {
		target.Env = slices.Concat(keys, os.Environ(), given) // the later one wins: here, the user's own key
	}
	own := ownEnv(spec.Env)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		value := a.fill(own[name])
		for _, variable := range given {
			name, ours, _ := strings.Cut(variable, "=")
			value = strings.ReplaceAll(value, "${"+name+"}", ours)
		}
		if value, err = setting.Expand(value); err != nil {
			return setting.Errorf("agent.env."+name, "%w", err)
		}
		target.Env = append(target.Env, name+"="+value)
	}
	target.Command, target.Output = a.fill(spec.Command), a.output
	return nil
}

// ownEnv gives the scenario's variables. OpenAI's address has two names, and
// LangChain prefers the older: to set one must not leave the other on the mock.
func ownEnv(env map[string]string) map[string]string {
	own := map[string]string{}
	if address := cmp.Or(env["OPENAI_BASE_URL"], env["OPENAI_API_BASE"]); address != "" {
		own["OPENAI_BASE_URL"], own["OPENAI_API_BASE"] = address, address
	}
	maps.Copy(own, env)
	return own
}

// sessionAddresses gives one session's addresses, less those that the scenario sets itself.
func (s *Stage) sessionAddresses(id string) []string {
	own := ownEnv(s.scenario.Agent.Env)
	return slices.DeleteFunc(addresses(s.URL()+"/s/"+id), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		_, set := own[name]
		return set
	})
}

// addresses gives the variables that point an agent at the tools and the model.
func addresses(base string) []string {
	return []string{"TOOLS_URL=" + base, "MCP_URL=" + base + mcpPath, "OPENAI_BASE_URL=" + base + "/v1", "OPENAI_API_BASE=" + base + "/v1", "ANTHROPIC_BASE_URL=" + base}
}

// choosePort gives a free port, or the one that the URL fixes. That one must be
// free too, or the run would judge whatever answers there in the agent's place.
func choosePort(agentURL string) (string, error) {
	address := "127.0.0.1:0"
	if u, err := url.Parse(agentURL); err == nil && u.Port() != "" && isLocal(agentURL) {
		address = u.Host
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", setting.Errorf("agent.url", "%w; stop what holds that port, or write {{port}} for a free one", err)
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

func (a *agent) startProcess(in *instance, target protocol.Target) error {
	s := a.stage
	p, err := process.Command{Line: target.Command, Dir: target.Dir, Env: target.Env, Stdout: a.output, Stderr: a.output}.Start()
	if err != nil {
		return setting.Errorf("agent.command", "%w", err)
	}
	alive, died := context.WithCancelCause(s.load)
	wanted, unwanted := context.WithCancel(context.Background())
	in.end = func(grace time.Duration) {
		unwanted()
		p.Stop(grace)
		awaitClosed(target.URL)
	}
	in.exited = func() bool { return alive.Err() != nil && errors.Is(context.Cause(alive), errAgentDied) }
	go func() {
		status := cmp.Or(p.Err(), errors.New("exit status 0"))
		if wanted.Err() == nil {
			cause := fmt.Errorf("%w (%w)%s", errAgentDied, status, a.output.tail())
			died(cause)
			s.halt(cause)
		}
		died(nil)
	}()
	err = a.awaitReady(alive, target.URL, cmp.Or(s.scenario.Agent.Startup.D(), time.Minute))
	switch {
	case in.exited():
		return setting.Errorf("agent.command", "%w", context.Cause(alive))
	case err != nil:
		in.end(0)
		return setting.Errorf("agent.command", "the agent did not come up: %w; have it listen on $PORT, or raise agent.startup%s", err, a.output.tail())
	}
	return nil
}

// awaitReady waits until agent.ready answers or, without it, the port is open.
func (a *agent) awaitReady(ctx context.Context, agentURL string, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	base, err := url.Parse(agentURL)
	if err != nil {
		return err
	}
	ready := a.fill(a.stage.scenario.Agent.Ready)
	var last error
	for wait := 5 * time.Millisecond; ; wait = min(2*wait, beat/2) {
		err := probe(ctx, base, ready)
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		if !pause.For(ctx, wait) {
			return last
		}
	}
}

// awaitClosed waits until a stopped agent's port is closed. That can take a moment
// longer than its shell, and its successor would be taken for ready meanwhile.
func awaitClosed(agentURL string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	base, err := url.Parse(agentURL)
	for err == nil && isLocal(agentURL) && pause.For(ctx, beat/20) {
		err = probe(ctx, base, "")
	}
}

func probe(ctx context.Context, base *url.URL, ready string) error {
	if ready == "" {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(base.Hostname(), cmp.Or(base.Port(), base.Scheme)))
		if err != nil {
			return err
		}
		return conn.Close()
	}
	address, err := base.Parse(ready)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip((&http.Request{URL: address, Header: http.Header{}}).WithContext(ctx))
	if err != nil {
		return err
	}
	if _ = response.Body.Close(); response.StatusCode >= 300 {
		return fmt.Errorf("agent.ready: %s answers %s", address.Path, response.Status)
	}
	return nil
}
