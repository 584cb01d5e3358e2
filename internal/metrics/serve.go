package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler { return http.HandlerFunc(m.serve) }

func (m *Metrics) serve(w http.ResponseWriter, r *http.Request) {
	all := prometheus.Gatherers{m.registry}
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
		// The server may close at once. Unchunked and flushed, the reply is whole by then.
		w.Header().Set("Transfer-Encoding", "identity")
		defer farewell()
		defer http.NewResponseController(w).Flush()
	}
	promhttp.HandlerFor(all, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// longestLinger is Prometheus's default interval.
const longestLinger = time.Minute

// Linger waits for one more scrape, if a Prometheus has been scraping, so that
// it has the final counts. Otherwise it returns at once.
func (m *Metrics) Linger(ctx context.Context) {
	m.mu.Lock()
	if m.interval == 0 {
		m.mu.Unlock()
		return
	}
	ctx, m.farewell = context.WithTimeout(ctx, min(max(2*m.interval, 5*time.Second), longestLinger))
	defer m.farewell()
	m.mu.Unlock()
	<-ctx.Done()
}
