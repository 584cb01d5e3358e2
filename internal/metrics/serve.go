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

func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds") != "" {
		m.mu.Lock()
		if !m.scraped.IsZero() {
			m.interval = time.Since(m.scraped)
		}
		if m.scraped = time.Now(); m.farewell != nil {
			defer m.farewell() // the harness delivers the replies that it has begun before it closes
		}
		m.mu.Unlock()
	}
	registry := prometheus.NewRegistry() // made here, since most runs are never scraped
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector{m})
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// A collector describes nothing ahead, since versions come and go.
type collector struct{ *Metrics }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.harness.collect(out, nil)
	for _, v := range c.versions {
		v.collect(out, prometheus.Labels{"version": v.name})
	}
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
	run := m.version("")
	run.add(duplicates, float64(all.Duplicates)-run.find(duplicates).sum)
	run.add(possible, float64(all.Possible)-run.find(possible).sum)
	m.farewell = done
	m.mu.Unlock()
	<-ctx.Done()
}
