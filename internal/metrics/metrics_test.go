package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

func scrape(t *testing.T, m *Metrics, samples ...string) string {
	t.Helper()
	w := httptest.NewRecorder()
	m.ServeHTTP(w, httptest.NewRequest("GET", "/metrics", nil))
	require.Equal(t, http.StatusOK, w.Code, w.Body.String())
	for _, sample := range samples {
		require.Contains(t, w.Body.String(), "\n"+sample+"\n")
	}
	return w.Body.String()
}

func incident(version string) *results.Session {
	return &results.Session{
		Start: results.Start{Version: version},
		Calls: []results.Call{
			{ID: 1, Tool: results.Model, Status: 429},
			{ID: 2, Tool: "create_ticket", Took: 3 * time.Second, Fate: results.Left, Faults: []results.Fault{{Kind: "delay"}}},
			{ID: 3, Tool: "create_ticket", Status: 201},
			{ID: 4, Tool: "create_ticket", Status: 201, Copy: true},
		},
		Score: results.Score{Calls: 2, Duplicates: 2, Time: 45 * time.Second, Tokens: 100, Ended: true, Missed: true,
			Offences: []results.Offence{{Check: "duplicates"}, {Check: "duplicates"}}},
	}
}

func TestARunCountsEachCallOnce(t *testing.T) {
	m, s := New(), incident("")
	m.Event(&results.Event{Run: &results.Run{}})
	scrape(t, m, `badday_duplicate_writes_total{version=""} 0`)

	m.Event(&results.Event{Session: "a", Start: &s.Start})
	held := s.Calls[1]
	held.Fate, held.Took = results.Held, 0
	for _, c := range append([]results.Call{held}, s.Calls...) {
		m.Event(&results.Event{Session: "a", Call: &c})
	}
	m.Event(&results.Event{Call: &results.Call{Tool: "made_up", Problem: results.UnknownTool, Status: 404}})
	m.Event(&results.Event{Sample: &results.Sample{Sessions: 7}})
	s.Calls = append(s.Calls, results.Call{ID: 5, Tool: "never_answered", Fate: results.Held})
	m.Event(&results.Event{Session: "a", Call: &s.Calls[4]})
	m.Session(s)
	scrape(t, m,
		`badday_tool_calls_total{outcome="lost",tool="never_answered",version=""} 1`,
		`badday_sessions_started_total 1`,
		`badday_sessions_in_flight 7`,
		`badday_unattributed_calls_total 1`,
		`badday_faults_total{kind="delay"} 1`,
		`badday_tool_calls_total{outcome="lost",tool="create_ticket",version=""} 1`,
		`badday_tool_calls_total{outcome="ok",tool="create_ticket",version=""} 1`,
		`badday_tool_calls_total{outcome="error",tool="unknown",version=""} 1`,
		`badday_model_calls_total{outcome="error",version=""} 1`,
		`badday_offending_sessions_total{check="duplicates",version=""} 1`,
		`badday_session_duration_seconds_bucket{version="",le="45"} 1`)
}

func TestSessionsAloneAreCountedByVersion(t *testing.T) {
	m := New()
	for _, version := range []string{"v1", "v2", "v1"} {
		m.Session(incident(version))
	}
	scrape(t, m,
		`badday_duplicate_writes_total{version="v1"} 4`,
		`badday_duplicate_writes_total{version="v2"} 2`,
		`badday_sessions_total{outcome="unfinished",version="v1"} 2`,
		`badday_missed_escalations_total{version="v2"} 1`,
		`badday_tool_calls_total{outcome="ok",tool="create_ticket",version="v1"} 2`)
}

func TestLabelsAreBounded(t *testing.T) {
	m := New()
	for i := range 200 {
		s := incident(fmt.Sprint("v\xff", i, strings.Repeat("é", 500)))
		s.Calls[2].Tool, s.Score.Tokens = fmt.Sprint("tool\xff", i), -1
		m.Session(s)
		stable := incident("stable")
		stable.Calls[2].Tool = s.Calls[2].Tool
		m.Session(stable)
	}
	text := scrape(t, m, `badday_tokens_total{version="stable"} 20000`)
	require.Equal(t, limits.MetricVersions, strings.Count(text, "\nbadday_tokens_total"))
	require.Contains(t, text, `tool="tool?199",version="v?199`)
	require.Contains(t, text, `tool="other",version="stable"`)
	require.Equal(t, limits.MetricNames+1, strings.Count(text, `",version="stable",le="2"}`))
}

func TestLingerWaitsOnlyForAPrometheus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New()
		visit := func(after time.Duration, timeout string) {
			time.Sleep(after)
			r := httptest.NewRequest("GET", "/metrics", nil)
			r.Header.Set("X-Prometheus-Scrape-Timeout-Seconds", timeout)
			m.ServeHTTP(httptest.NewRecorder(), r)
		}
		lingered := func() time.Duration {
			start := time.Now()
			m.Linger(t.Context(), nil)
			return time.Since(start)
		}
		visit(time.Second, "")
		visit(time.Second, "")
		require.Zero(t, lingered(), "for a person with curl")

		visit(0, "10")
		visit(15*time.Second, "10")
		go visit(15*time.Second, "10")
		require.Equal(t, 15*time.Second, lingered())
		require.Equal(t, 30*time.Second, lingered(), "for a Prometheus that has gone")
	})
}

func BenchmarkEvent(b *testing.B) {
	m, e := New(), &results.Event{Session: "a", Call: &incident("").Calls[2]}
	b.ReportAllocs()
	for b.Loop() {
		m.Event(e)
	}
}

func BenchmarkSession(b *testing.B) {
	m, s := New(), incident("")
	m.Event(&results.Event{Run: &results.Run{}})
	b.ReportAllocs()
	for b.Loop() {
		m.Session(s)
	}
}
