package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/badday/badday/results"
)

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler { return http.HandlerFunc(m.serve) }

func (m *Metrics) serve(w http.ResponseWriter, r *http.Request) {
	own := prometheus.NewRegistry() // made here, since most runs are never scraped
	own.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	all := prometheus.Gatherers{own, m.registry}
	var farewell func()
	m.mu.Lock()
	for _, v := range m.versions {
		all = append(all, v.registry)
	}
	if r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds") != "" {
		if !m.scraped.IsZero() {
			m.interval = time.Since(m.scraped)
		}
		m.scraped, farewell = time.Now(), m.farewell
	}
	m.mu.Unlock()

	if farewell != nil {
		defer farewell() // the harness delivers the replies that it has begun before it closes
	}
	promhttp.HandlerFor(all, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// longestLinger is Prometheus's default interval.
const longestLinger = time.Minute

// Linger waits for one more scrape, if a Prometheus has been scraping, so that
// it has the final counts. Otherwise it returns at once. If a session called
// again after it was judged, recount is asked for the run's true totals.
func (m *Metrics) Linger(ctx context.Context, recount func() results.Totals) {
	m.mu.Lock()
	patience, stale := min(2*m.interval, longestLinger), m.stale
	m.mu.Unlock()
	if patience == 0 {
		return
	}
	var all results.Totals
	if stale {
		all = recount()
	}
	ctx, done := context.WithTimeout(ctx, max(patience, 5*time.Second))
	defer done()
	m.mu.Lock()
	for _, v := range m.versions {
		all.Duplicates, all.Possible = all.Duplicates-v.counted.Duplicates, all.Possible-v.counted.Possible
	}
	m.version("").duplicated(max(all.Duplicates, 0), max(all.Possible, 0))
	m.farewell = done
	m.mu.Unlock()
	<-ctx.Done()
}
