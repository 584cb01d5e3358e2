package metrics_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/scenarios"
)

func send(method, url, body string) (string, error) {
	req, _ := http.NewRequest(method, url, strings.NewReader(body))
	req.Header.Set("X-Prometheus-Scrape-Timeout-Seconds", "10")
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	return string(text), err
}

func TestADuplicateAfterTheSealReachesPrometheus(t *testing.T) {
	var stage *harness.Stage
	sessions := make(chan string, 1)
	file := func(session string) {
		_, _ = send("POST", stage.URL()+"/s/"+session+"/tickets", `{"service":"checkout","title":"t"}`)
	}
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file(r.Header.Get("X-Session-Id"))
		sessions <- r.Header.Get("X-Session-Id")
		_, _ = io.WriteString(w, `{"answer":"Filed."}`)
	}))
	defer agent.Close()
	sc, err := scenarios.Parse("s.yaml", "faults: []\ndrain: 1ms\nagent: {url: "+agent.URL+"}")
	require.NoError(t, err)
	stage, err = harness.Start(t.Context(), sc, harness.Options{Out: t.TempDir()})
	require.NoError(t, err)
	scrapeSettled := func() string {
		require.True(t, stage.Settle())
		text, err := send("GET", stage.URL()+"/metrics", "")
		require.NoError(t, err)
		return text
	}

	stage.Play(t.Context(), harness.Script{N: 1})
	require.Contains(t, scrapeSettled(), "\nbadday_late_writes_total 0\n")
	file(<-sessions)
	last := scrapeSettled()
	require.Contains(t, last, "\nbadday_late_writes_total 1\n")

	scraped := make(chan string)
	go func() {
		for text, err := last, error(nil); err == nil; text, err = send("GET", stage.URL()+"/metrics", "") {
			last = text
		}
		scraped <- last
	}()
	r, err := stage.Close()
	require.NoError(t, err)
	require.Equal(t, 1, r.Summary.Totals.Duplicates)
	require.Contains(t, <-scraped, "\nbadday_duplicate_writes_total{version=\"\"} 1\n")
}
