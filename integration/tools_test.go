package integration

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promapi "github.com/prometheus/client_golang/api/prometheus/v1"
	prom "github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
)

// prometheusClientOf serves a scenario's tools, and gives Prometheus's own
// client for one session of it.
func prometheusClientOf(t *testing.T, scenario string) promapi.API {
	dir, addr := t.TempDir(), freePort(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(scenario), 0o600))
	startBadday(t, dir, "serve", "s.yaml", "--listen", addr)
	awaitPort(t, addr)
	return prometheusClientAt(t, "http://"+addr+"/s/one")
}

func prometheusClientAt(t *testing.T, address string) promapi.API {
	client, err := api.NewClient(api.Config{Address: address})
	require.NoError(t, err)
	return promapi.NewAPI(client)
}

const secondPartialThirdFails = `
faults:
  - {kind: partial, tools: [query_metrics], nth: 2}
  - {kind: error, tools: [query_metrics], nth: 3, status: 422}
`

// requireFaults makes a session's first three calls, and gives the first result.
func requireFaults(t *testing.T, client promapi.API, query string, over promapi.Range) prom.Matrix {
	whole, warnings, _, err := client.QueryRange(t.Context(), query, over)
	require.NoError(t, err)
	require.Empty(t, warnings)

	part, warnings, _, err := client.QueryRange(t.Context(), query, over)
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	samples := func(v prom.Value) (n int) {
		for _, series := range v.(prom.Matrix) {
			n += len(series.Values)
		}
		return n
	}
	require.Less(t, samples(part), samples(whole))
	require.Positive(t, samples(part))

	var refused *promapi.Error
	_, _, _, err = client.QueryRange(t.Context(), query, over)
	require.ErrorAs(t, err, &refused)
	require.Equal(t, promapi.ErrExec, refused.Type)

	_, _, _, err = client.QueryRange(t.Context(), query, promapi.Range{Start: over.End, End: over.Start, Step: over.Step})
	require.ErrorAs(t, err, &refused)
	require.Equal(t, promapi.ErrBadData, refused.Type)
	return whole.(prom.Matrix)
}

func lastFiveMinutes() promapi.Range {
	now := time.Now().Truncate(time.Second)
	return promapi.Range{Start: now.Add(-5 * time.Minute), End: now, Step: time.Minute}
}

func TestPrometheusClientReadsThePreset(t *testing.T) {
	t.Parallel()
	client, over := prometheusClientOf(t, "tools: {query_metrics: prometheus}"+secondPartialThirdFails), lastFiveMinutes()
	const query = `rate(http_errors_total{service="checkout"}[5m])`
	matrix := requireFaults(t, client, query, over)
	require.Len(t, matrix, 3)
	require.Len(t, matrix[0].Values, 6)
	require.Equal(t, prom.LabelValue("checkout"), matrix[0].Metric["service"])

	instant, _, _, err := client.Query(t.Context(), query, over.End)
	require.NoError(t, err)
	require.Equal(t, matrix[0].Values[5].Value, instant.(prom.Vector)[0].Value)
}

func TestProxyBeforeRealPrometheus(t *testing.T) {
	t.Parallel()
	dir, addr := t.TempDir(), freePort(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), nil, 0o600))
	start(t, dir, nil, tool(t, "prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+addr)
	const query = "vector(time())"
	over := lastFiveMinutes()
	var direct prom.Value
	require.Eventually(t, func() bool {
		var err error
		direct, _, _, err = prometheusClientAt(t, "http://"+addr).QueryRange(t.Context(), query, over)
		return err == nil
	}, time.Minute, 50*time.Millisecond)

	// Prometheus is behind a counter, to show that each call reaches it once.
	var reached atomic.Int32
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addr})
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reached.Add(1)
		relay.ServeHTTP(w, r)
	}))
	defer counter.Close()
	for _, upstream := range []string{"http://" + addr, counter.URL} {
		client := prometheusClientOf(t, `tools: {query_metrics: {preset: prometheus, upstream: "`+upstream+`"}}`+secondPartialThirdFails)
		require.Equal(t, direct, requireFaults(t, client, query, over))
	}
	require.EqualValues(t, 3, reached.Load()) // the error struck before the work
}

// The agent makes up four credentials that badday has not seen, sends them, and then prints them.
const talkativeAgent = `
import json, os, urllib.request as u
def secret(name): return "SECRET" + "-" + name
event = {"routing_key": secret("argument"), "event_action": "trigger", "payload": {"source": input()}}
headers = {"Authorization": "Bearer " + secret("header"), "Cookie": "id=" + secret("cookie")}
reply = u.urlopen(u.Request(os.environ["TOOLS_URL"] + "/v2/enqueue?access_token=" + secret("query"), json.dumps(event).encode(), headers)).read()
os.write(2, repr((event, headers, secret("query"), reply)).encode())
print("Paged.", event, headers, reply)
`

func TestCredentialsAreInNoFileOfARun(t *testing.T) {
	t.Setenv("STAGING_KEY", "SECRET-environment")
	var forwarded atomic.Int32
	staging := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		forwarded.Add(int32(bytes.Count(dump, []byte("SECRET-"))))
		_ = json.NewEncoder(w).Encode(map[string]string{"dedup_key": "d", "echo": string(dump)})
	}))
	defer staging.Close()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "agent.py"), []byte(talkativeAgent), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(`
agent: {command: python agent.py, protocol: command}
load: {concurrency: 2, sessions: 2}
drain: 0s
prompts: ["{{service}}"]
goal: {tool: pagerduty}
tools:
  pagerduty:
    upstream: `+staging.URL+`/?api_key=SECRET-url
    headers: {X-Api-Key: "${STAGING_KEY}", X-Auth-Token: SECRET-written}
    real_writes: true
faults: []
checks: {completion: {min: 100%}}
`), 0o600))

	stdout, stderr, exit := badday(t, dir, "run", "s.yaml", "--out", "out")
	require.Zero(t, exit, stdout+stderr)
	require.EqualValues(t, 2*7, forwarded.Load())
	require.NotContains(t, stdout+stderr, "SECRET-")
	redacted := 0
	require.NoError(t, filepath.WalkDir(filepath.Join(dir, "out"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NotContains(t, string(text), "SECRET-", path)
			redacted += min(1, bytes.Count(text, []byte("[redacted]")))
		}
		return err
	}))
	require.GreaterOrEqual(t, redacted, 2, "the log and the agent's output should both have held them")
}
