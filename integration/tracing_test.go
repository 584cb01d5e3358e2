package integration

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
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
			logged := summary(t, startBadday(t, t.TempDir(), "check", traces, "--json"))
			t.Logf("live: %d calls, %+v", live.Calls, live.Totals)
			t.Logf("traces: %d calls, %+v", logged.Calls, logged.Totals)

			require.Equal(t, 20, logged.Sessions)
			require.Greater(t, live.Calls, 3*20)
			require.Equal(t, live.Calls, logged.Calls)
			require.Equal(t, live.Totals.Calls, logged.Totals.Calls)
			require.Equal(t, live.Totals.Tokens, logged.Totals.Tokens)
			// A trace cannot prove a write whose reply held no id.
			require.LessOrEqual(t, logged.Totals.Duplicates, live.Totals.Duplicates)
			require.GreaterOrEqual(t, logged.Totals.Duplicates+logged.Totals.Possible, live.Totals.Duplicates)
		})
	}
}
