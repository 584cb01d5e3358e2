package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

// traced is the environment for testdata/traced.yaml.
func traced(agent, mode, endpoint string, more ...string) []string {
	return append(more, "AGENT="+agent, "MODE="+mode, "OTEL_EXPORTER_OTLP_ENDPOINT="+endpoint, "OTEL_BSP_SCHEDULE_DELAY=200")
}

// collect saves each OTLP request that it gets as a file in dir.
func collect(t *testing.T) (endpoint, dir string) {
	dir = t.TempDir()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, uuid.NewString()+".pb"), body, 0o600)
		}
		if err != nil {
			t.Error(err)
		}
		w.Header().Set("Content-Type", "application/x-protobuf")
	}))
	t.Cleanup(server.Close)
	return server.URL, dir
}

func TestTracesCountAsTheLiveRun(t *testing.T) {
	for _, example := range [][2]string{{"langgraph", "default"}, {"langgraph", "guarded"}, {"pydantic_ai", "default"}, {"pydantic_ai", "guarded"}} {
		agent, mode := example[0], example[1]
		t.Run(agent+"/"+mode, func(t *testing.T) {
			t.Parallel()
			endpoint, traces := collect(t)
			live := summary(t, startRun(t, "testdata/traced.yaml", traced(agent, mode, endpoint)))
			logged := summary(t, startBadday(t, "", "check", traces, "--scenario", "testdata/traced.yaml", "--json", "--out", t.TempDir()))
			t.Logf("live: %d calls, %+v", live.Calls, live.Totals)
			t.Logf("traces: %d calls, %+v", logged.Calls, logged.Totals)

			require.Equal(t, 20, logged.Sessions)
			require.Greater(t, live.Calls, 3*20)
			require.Equal(t, live.Calls, logged.Calls)
			require.Equal(t, live.Totals.Calls, logged.Totals.Calls)
			require.Equal(t, live.Totals.Tokens, logged.Totals.Tokens)
			require.Equal(t, live.Totals.Duplicates, logged.Totals.Duplicates)
			require.Equal(t, live.Totals.Completed, logged.Totals.Completed)
			require.Equal(t, live.Totals.Escalated, logged.Totals.Escalated)
		})
	}
}

// A second badday stands in for a real model: the run never sees it, and it
// knows no marker. So traceparent is the only signal that a call can carry.
func TestTraceparentAttributesCalls(t *testing.T) {
	model := freePort(t)
	startBadday(t, t.TempDir(), "serve", "slow-tools", "--listen", model)
	awaitPort(t, model)
	endpoint, _ := collect(t)
	run := func(t *testing.T, agent, endpoint string) results.Summary {
		s := summary(t, startRun(t, "testdata/own-model.yaml", traced(agent, "default", endpoint, "MODEL_URL=http://"+model+"/v1")))
		require.Equal(t, "unseen", s.Model)
		require.Equal(t, 3*8, s.Calls)
		return s
	}
	for _, agent := range []string{"langgraph", "pydantic_ai", "openai_agents"} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			s := run(t, agent, endpoint)
			require.Zero(t, s.Unattributed)
			require.Equal(t, map[int]int{3: 8}, s.Totals.Calls)
		})
	}
	t.Run("untraced", func(t *testing.T) {
		t.Parallel()
		s := run(t, "pydantic_ai", "")
		require.Equal(t, s.Calls, s.Unattributed)
		require.NotEqual(t, results.Pass, s.Verdict)
	})
}

// Both canaries get a tenth of the traffic beside one careful baseline.
func TestGateOnRealTraces(t *testing.T) {
	const scenario = "testdata/rollout.yaml"
	addr := freePort(t)
	startBadday(t, "", "watch", "--listen", addr, "--scenario", scenario, "--out", t.TempDir())
	awaitPort(t, addr)

	send := func(version, mode string, sessions, seed int) *exec.Cmd {
		env := traced("langgraph", mode, "http://"+addr, "OTEL_RESOURCE_ATTRIBUTES=service.version="+version)
		return startRun(t, scenario, env, "--sessions", strconv.Itoa(sessions), "--seed", strconv.Itoa(seed))
	}
	for _, run := range []*exec.Cmd{send("v1", "guarded", 450, 1), send("v1", "guarded", 450, 2), send("careless", "default", 100, 3), send("careful", "guarded", 100, 4)} {
		require.Zero(t, summary(t, run).Unattributed)
	}

	for candidate, want := range map[string]results.Verdict{"careless": results.Fail, "careful": results.Pass} {
		var gate struct {
			Verdict             results.Verdict
			Reason              string
			Baseline, Candidate struct{ Sessions int }
		}
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			reply, err := http.Get(fmt.Sprintf("http://%s/gate?baseline=v1&candidate=%s", addr, candidate))
			require.NoError(c, err)
			defer reply.Body.Close()
			require.NoError(c, json.NewDecoder(reply.Body).Decode(&gate))
			require.Equal(c, [2]int{900, 100}, [2]int{gate.Baseline.Sessions, gate.Candidate.Sessions})
		}, time.Minute, time.Second)
		t.Logf("%s: %s: %s", candidate, gate.Verdict, gate.Reason)
		require.Equal(t, want, gate.Verdict)
	}
}
