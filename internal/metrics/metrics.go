// Package metrics serves what badday sees to Prometheus. docs/reports.md lists
// the metrics; the dashboard and the alert rules in deploy/ are built on them.
package metrics

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// Metrics counts events and judged sessions. It is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry

	started, unattributed prometheus.Counter
	inFlight, connections prometheus.Gauge
	faults                *prometheus.CounterVec

	mu       sync.Mutex
	live     bool // events come, so calls are counted from them and not from sessions
	tools    names
	kinds    names
	versions []*version // the one seen last comes last

	scraped  time.Time     // last, by a Prometheus
	interval time.Duration // between its last two scrapes
	farewell func()        // set while Linger waits
}

// New makes a set of metrics with a registry of its own.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	f := promauto.With(registry)
	return &Metrics{
		registry:     registry,
		started:      f.NewCounter(prometheus.CounterOpts{Name: "badday_sessions_started_total", Help: "Sessions that have begun."}),
		unattributed: f.NewCounter(prometheus.CounterOpts{Name: "badday_unattributed_calls_total", Help: "Calls to tools that belong to no session."}),
		inFlight:     f.NewGauge(prometheus.GaugeOpts{Name: "badday_sessions_in_flight", Help: "Sessions that have begun and not ended."}),
		connections:  f.NewGauge(prometheus.GaugeOpts{Name: "badday_agent_connections", Help: "The agent's open connections to the tools and the model."}),
		faults:       f.NewCounterVec(prometheus.CounterOpts{Name: "badday_faults_total", Help: "Faults injected."}, []string{"kind"}),
		tools:        names{},
		kinds:        names{},
	}
}

// Event counts one event of a run as it happens.
func (m *Metrics) Event(e *results.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.live = true
	switch {
	case e.Run != nil:
		m.version("") // counters that start at 0 show their first step
	case e.Start != nil:
		m.started.Inc()
	case e.Turn != nil && e.Turn.Ending != results.Unseen:
		m.strike(e.Turn.Faults)
	case e.Call != nil && !pending(e.Call):
		m.call(m.version(""), e.Call)
		if e.Session == "" && e.Call.ToTool() {
			m.unattributed.Inc()
		}
	case e.Sample != nil:
		m.inFlight.Set(float64(e.Sample.Sessions))
		m.connections.Set(float64(e.Sample.Connections))
	}
}

// Session counts a judged session, and those of its calls that Event did not.
func (m *Metrics) Session(s *results.Session) {
	m.mu.Lock()
	defer m.mu.Unlock()
	v := m.version(s.Version)
	v.session(&s.Score)
	if !m.live {
		m.started.Inc()
	}
	for i := range s.Calls {
		if c := &s.Calls[i]; !m.live || pending(c) {
			m.call(v, c)
		}
	}
}

// pending reports whether a call is on record with no end, which may never come.
func pending(c *results.Call) bool { return c.Fate == results.Held && c.Took == 0 }

func (m *Metrics) call(v *version, c *results.Call) {
	m.strike(c.Faults)
	switch {
	case c.Copy:
	case c.Tool == results.Model:
		v.modelCalls.WithLabelValues(outcome(c)).Inc()
	case c.Problem == results.UnknownTool:
		// Invented names must not crowd out the real ones.
		v.toolCall("unknown", c)
	default:
		v.toolCall(m.tools.label(c.Tool), c)
	}
}

func (m *Metrics) strike(faults []results.Fault) {
	for _, f := range faults {
		m.faults.WithLabelValues(m.kinds.label(f.Kind)).Inc()
	}
}

// version finds a version's metrics. A new one displaces the one that has been
// silent longest, so that a watch that outlives many releases shows the latest.
func (m *Metrics) version(name string) *version {
	name = clean(name)
	at := slices.IndexFunc(m.versions, func(v *version) bool { return v.name == name })
	var v *version
	if at >= 0 {
		v = m.versions[at]
		m.versions = slices.Delete(m.versions, at, at+1)
	} else {
		v = newVersion(name)
		m.versions = slices.Delete(m.versions, 0, max(0, len(m.versions)+1-limits.MetricVersions))
	}
	m.versions = append(m.versions, v)
	return v
}

// names is the set of values that one label has taken.
type names map[string]string

// label gives a name's label value, which is "other" once the set is full.
func (n names) label(name string) string {
	if label, ok := n[name]; ok {
		return label
	}
	if len(n) == limits.MetricNames || len(name) > limits.MetricLabelBytes {
		return "other"
	}
	n[strings.Clone(name)] = clean(name)
	return n[name]
}

// clean makes any text a label value; the client panics on one that is not UTF-8.
func clean(text string) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), limits.MetricLabelBytes)], "?"))
}
