package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/badday/badday/internal/limits"
)

// A registry makes metrics whose names begin with badday_.
type registry struct {
	prometheus.Gatherer
	factory promauto.Factory
}

func newRegistry(common prometheus.Labels) registry {
	r := prometheus.NewRegistry()
	return registry{r, promauto.With(prometheus.WrapRegistererWithPrefix("badday_", prometheus.WrapRegistererWith(common, r)))}
}

func (r registry) gauge(name, help string) prometheus.Gauge {
	return r.factory.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
}

func (r registry) counter(name, help string) prometheus.Counter {
	return r.factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
}

func (r registry) counters(name, help string, labels ...string) *prometheus.CounterVec {
	return r.factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

func (r registry) countersBy(label, name, help string) labelled[prometheus.Counter] {
	all := r.counters(name, help, label)
	return newLabelled(func(value string) prometheus.Counter { return all.WithLabelValues(value) })
}

func (r registry) histograms(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	return r.factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
}

// labelled holds the metrics for each value of one label. It bounds their number,
// and spares each call the client's own search, which costs more than the count.
type labelled[T any] struct {
	known map[string]T
	make  func(value string) T
}

func newLabelled[T any](make func(value string) T) labelled[T] {
	return labelled[T]{map[string]T{}, make}
}

func (l labelled[T]) of(value string) T {
	if metrics, ok := l.known[value]; ok {
		return metrics
	}
	if value != "other" && (len(l.known) >= limits.MetricNames || len(value) > limits.MetricLabelBytes) {
		return l.of("other")
	}
	l.known[strings.Clone(value)] = l.make(clean(value))
	return l.known[value]
}
