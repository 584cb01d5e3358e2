package harness

import (
	"context"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// idleStage starts a stage whose agent is never asked anything.
func idleStage(t *testing.T, scenario, out string) (*Stage, error) {
	sc, err := scenarios.Parse("test.yaml", scenario)
	require.NoError(t, err)
	return Start(t.Context(), sc, Options{Out: out, Agent: func(Env) http.Handler { return http.NotFoundHandler() }})
}

func TestMoreOpenSessionsThanTheBacklogAreSealedAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := idleStage(t, "drain: 1h", t.TempDir())
		require.NoError(t, err)
		for n := range backlog + 1 {
			s.sessions.end(s.sessions.begin(Script{N: n + 1}))
		}
		s.halt(nil)
		r, err := s.Close()
		require.NoError(t, err)
		require.Equal(t, backlog+1, r.Summary.Sessions)
	})
}

func TestAPasswordDoesNotRenameATool(t *testing.T) {
	t.Setenv("GRAFANA_PASSWORD", "metrics")
	s := &Stage{secrets: new(scenarios.Scenario).Secrets()}
	known, unknown := results.Call{Tool: "query_metrics"}, results.Call{Tool: "GET /metrics/x", Problem: results.UnknownTool}
	s.prepare(&results.Event{Call: &known})
	s.prepare(&results.Event{Call: &unknown})
	require.Equal(t, []string{"query_metrics", "GET /[redacted]/x"}, []string{known.Tool, unknown.Tool})
}

func TestAUsersOwnScenarioFileIsNeverOverwritten(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, results.ScenarioFile)
	require.NoError(t, os.WriteFile(path, []byte("# mine"), 0o644))
	_, err := idleStage(t, "", dir)
	require.ErrorContains(t, err, "already holds a scenario.yaml")
	text, _ := os.ReadFile(path)
	require.Equal(t, "# mine", string(text))
}

func TestATornReplyToHeadIsLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := idleStage(t, "faults: [{kind: cut}]", t.TempDir())
		require.NoError(t, err)
		client := http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			s.server.admit(far)
			return near, nil
		}}}
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodHead, s.URL()+"/metrics/query?service=a&metric=b", nil)
		_, err = client.Do(req) //nolint:bodyclose // there is no reply
		require.Error(t, err)
		r, err := s.Close()
		require.NoError(t, err)
		require.Equal(t, 1, r.Summary.Unattributed)
	})
}

func TestAServedSessionKeepsItsCallNumbersOverAPause(t *testing.T) {
	sc, err := scenarios.Parse("test.yaml", "")
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		s, err := Start(t.Context(), sc, Options{Out: t.TempDir(), Serve: true, Agent: func(Env) http.Handler { return nil }})
		require.NoError(t, err)
		for nth := 1; nth <= 3; nth++ {
			req := &exchange.Request{Tool: "create_ticket"}
			session, _ := s.sessions.enter(0, "a", req)
			s.sessions.leave(session)
			require.Equal(t, nth, req.Nth)
			time.Sleep(2 * sc.Drain.D())
		}
		_, err = s.Close()
		require.NoError(t, err)
	})
}

func TestConnectionsAreNotCountedWhileTheAgentStops(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s, err := idleStage(t, "", dir)
		require.NoError(t, err)
		leaked, far := net.Pipe()
		s.server.admit(far)
		end := s.agent.current.end
		s.agent.current.end = func(grace time.Duration) {
			_ = leaked.Close()
			time.Sleep(grace)
			end(grace)
		}
		_, err = s.Close()
		require.NoError(t, err)
	})
	facts, err := results.Open(dir)(func(*results.Session) {})
	require.NoError(t, err)
	require.Equal(t, 1, facts.Samples[len(facts.Samples)-1].Connections)
}
