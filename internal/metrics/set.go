package metrics

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/badday/badday/internal/limits"
)

// A set holds metrics as plain numbers, which costs a fraction of what the
// client's own counters do. The client sees them only in a scrape.
type set map[*metric]*series

// A series has an amount, or else one series for each value of the next label.
type series struct {
	value  string
	sum    float64
	counts [mostBuckets + 1]uint64 // of a histogram: in each bucket, then beyond the last
	next   []*series
}

// begin shows these metrics at 0, so that their first step is seen.
func (s set) begin(metrics ...*metric) set {
	for _, m := range metrics {
		s.find(m)
	}
	return s
}

func (s set) find(m *metric, values ...string) *series {
	found := s[m]
	if found == nil {
		found = new(series)
		s[m] = found
	}
	for _, value := range values {
		found = found.with(value)
	}
	return found
}

// with gives the series for a label's value, which is "other" once there are too many.
func (s *series) with(value string) *series {
	for _, next := range s.next {
		if next.value == value {
			return next
		}
	}
	switch {
	case clean(value) != value:
		return s.with(clean(value))
	case len(s.next) >= limits.MetricNames && value != "other":
		return s.with("other")
	}
	s.next = append(s.next, &series{value: strings.Clone(value)})
	return s.next[len(s.next)-1]
}

// clean makes any text a label value; the client refuses one that is not UTF-8.
func clean(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), limits.MetricLabelBytes)], "?")
}

// add counts or observes an amount. A log can hold a negative one, which counts as 0.
func (s set) add(m *metric, amount float64, values ...string) {
	if amount > 0 || m.buckets != nil {
		found := s.find(m, values...)
		bucket, _ := slices.BinarySearch(m.buckets, amount)
		found.sum += max(amount, 0)
		found.counts[bucket]++
	}
}

func (s set) collect(out chan<- prometheus.Metric, common prometheus.Labels) {
	for m, all := range s {
		all.collect(out, m, prometheus.NewDesc("badday_"+m.name, m.help, m.labels, common))
	}
}

func (s *series) collect(out chan<- prometheus.Metric, m *metric, desc *prometheus.Desc, values ...string) {
	switch {
	case len(values) < len(m.labels):
		for _, next := range s.next {
			next.collect(out, m, desc, append(values, next.value)...)
		}
	case m.gauge:
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, s.sum, values...)
	case m.buckets == nil:
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, s.sum, values...)
	default:
		upTo, all := map[float64]uint64{}, uint64(0)
		for i, edge := range m.buckets {
			all += s.counts[i]
			upTo[edge] = all
		}
		out <- prometheus.MustNewConstHistogram(desc, all+s.counts[len(m.buckets)], s.sum, upTo, values...)
	}
}
