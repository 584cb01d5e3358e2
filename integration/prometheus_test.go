package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/badday/badday/internal/agents"
	"github.com/badday/badday/results"
)

func promtool(t *testing.T, input io.Reader, args ...string) {
	t.Helper()
	cmd := exec.Command(tool(t, "promtool"), args...)
	cmd.Stdin = input
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestAlertRules(t *testing.T) {
	promtool(t, nil, "check", "rules", "../deploy/alerts.yaml")
	promtool(t, nil, "test", "rules", "testdata/alerts_test.yaml")
}

// startPrometheus starts a server that scrapes target, and waits until it has tried to.
func startPrometheus(t *testing.T, target string) prometheus.API {
	dir, addr := t.TempDir(), freePort(t)
	config := fmt.Sprintf("scrape_configs: [{job_name: badday, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]\n", target)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o644))
	start(t, dir, nil, tool(t, "prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+addr)
	client, err := api.NewClient(api.Config{Address: "http://" + addr})
	require.NoError(t, err)
	server := prometheus.NewAPI(client)
	require.Eventually(t, func() bool {
		up, _, _, err := server.Query(t.Context(), "up", time.Now())
		return err == nil && len(up.(model.Vector)) > 0
	}, 2*time.Minute, 100*time.Millisecond)
	return server
}

func TestPrometheusScrapesARun(t *testing.T) {
	dir, tools := t.TempDir(), freePort(t)
	server := startPrometheus(t, tools)
	agent := httptest.NewServer(agents.Careless(agents.Config{ToolsURL: "http://" + tools, ModelURL: "http://" + tools + "/v1"}))
	defer agent.Close()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "badday.yaml"), []byte(`
agent: {url: "`+agent.URL+`/chat"}
listen: `+tools+`
load: {rate: 10/s, duration: 5s}
drain: 100ms
faults:
  - {kind: delay, for: 5ms..20ms}
  - {kind: partial, tools: [query_metrics, create_ticket], chance: 30%}
  - {kind: redeliver, tools: [create_ticket], chance: 10%}
  - {kind: hang, tools: [create_ticket], nth: 1, sessions: 4%}
checks: {calls: {max: 4}, duplicates: {}, escalation: {}}
`), 0o644))
	began := time.Now()
	run := startBadday(t, dir, "run", "badday.yaml", "--json")

	require.Eventually(t, func() bool {
		judged, _, _, err := server.Query(t.Context(), "sum(badday_offending_sessions_total) > 0", time.Now())
		return err == nil && len(judged.(model.Vector)) > 0
	}, time.Minute, 50*time.Millisecond)
	exposition, err := http.Get("http://" + tools + "/metrics")
	require.NoError(t, err)
	defer exposition.Body.Close()
	promtool(t, exposition.Body, "check", "metrics")

	stdout, _, exit := await(run)
	require.Equal(t, 1, exit)
	var summary results.Summary
	require.NoError(t, json.Unmarshal([]byte(stdout), &summary))
	require.Positive(t, summary.Totals.Duplicates)

	for series, want := range map[string]int{
		"badday_sessions_started_total":                  summary.Sessions,
		"badday_sessions_total":                          summary.Sessions,
		`badday_sessions_total{outcome="completed"}`:     summary.Totals.Completed,
		"badday_tool_calls_total":                        summary.Calls,
		"badday_tool_call_duration_seconds_count":        summary.Calls,
		"badday_unattributed_calls_total":                summary.Unattributed,
		"badday_duplicate_writes_total":                  summary.Totals.Duplicates,
		"badday_escalated_sessions_total":                summary.Totals.Escalated,
		"badday_missed_escalations_total":                int(summary.Check("escalation").Value),
		`badday_offending_sessions_total{check="calls"}`: summary.Check("calls").Sessions,
		"badday_tokens_total":                            summary.Totals.Tokens,
	} {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			got, _, _, err := server.Query(t.Context(), "sum(last_over_time("+series+"[1h]))", time.Now())
			require.NoError(c, err)
			require.Len(c, got, 1)
			require.EqualValues(c, want, got.(model.Vector)[0].Value)
		}, 10*time.Second, 50*time.Millisecond, series)
	}

	for _, query := range dashboardQueries(t) {
		got, _, _, err := server.QueryRange(t.Context(), query, prometheus.Range{Start: began, End: time.Now(), Step: 500 * time.Millisecond})
		require.NoError(t, err, query)
		require.True(t, slices.ContainsFunc(got.(model.Matrix), func(s *model.SampleStream) bool {
			return slices.ContainsFunc(s.Values, func(p model.SamplePair) bool { return !math.IsNaN(float64(p.Value)) })
		}), "no data for %s", query)
	}
}

// dashboardQueries gives the panels' queries as Grafana sends them for all versions.
func dashboardQueries(t *testing.T) (queries []string) {
	text, err := os.ReadFile("../deploy/dashboard.json")
	require.NoError(t, err)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal(text, &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	for _, panel := range dashboard.Panels {
		require.NotEmpty(t, panel.Targets)
		for _, target := range panel.Targets {
			queries = append(queries, strings.NewReplacer("$version", ".*", "$__rate_interval", "1m").Replace(target.Expr))
		}
	}
	return queries
}
