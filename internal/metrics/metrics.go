// Package metrics serves what badday sees to Prometheus. docs/reports.md lists
// the metrics; the dashboard and the alert rules in deploy/ are built on them.
package metrics

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// Metrics counts events and judged sessions. It is safe for concurrent use.
type Metrics struct {
	registry                    registry
	started, unattributed, late prometheus.Counter
	inFlight, connections       prometheus.Gauge

	mu       sync.Mutex
	faults   labelled[prometheus.Counter]
	versions []*version      // the one seen last comes last
	live     bool            // events come, so calls are counted from them and not from sessions
	reopened map[string]bool // sessions that have called again since they were judged
	stale    bool            // one has, so the duplicates may be too few

	scraped  time.Time     // last, by a Prometheus
	interval time.Duration // between its last two scrapes
	farewell func()        // set while Linger waits
}

// New makes a set of metrics with a registry of its own.
func New() *Metrics {
	r := newRegistry(nil)
	return &Metrics{
		registry:     r,
		started:      r.counter("sessions_started_total", "Sessions that have begun."),
		unattributed: r.counter("unattributed_calls_total", "Calls to tools that belong to no session."),
		late:         r.counter("late_writes_total", "Writes that were committed after their session had been judged."),
		inFlight:     r.gauge("sessions_in_flight", "Sessions that have begun and not ended."),
		connections:  r.gauge("agent_connections", "The agent's open connections to the tools and the model."),
		faults:       r.countersBy("kind", "faults_total", "Faults injected."),
		reopened:     map[string]bool{},
	}
}

// Event counts one event of a run as it happens.
func (m *Metrics) Event(e *results.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.live = true
	switch c := e.Call; {
	case c != nil && !pending(c):
		m.call(m.version(""), c)
		if e.Session == "" && c.ToTool() {
			m.unattributed.Inc()
		} else if c.Effect == results.Created && c.Role == results.Write && m.reopened[e.Session] {
			m.late.Inc()
		}
	case e.Run != nil:
		m.version("") // counters that start at 0 show their first step
	case e.Start != nil:
		m.started.Inc()
	case e.Turn != nil && e.Turn.Ending != results.Unseen:
		m.strike(e.Turn.Faults)
	case e.Reopened:
		m.reopened[e.Session], m.stale = true, true
	case e.Sealed:
		delete(m.reopened, e.Session)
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
	if v.session(&s.Score); !m.live {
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
	v.call(c)
}

func (m *Metrics) strike(faults []results.Fault) {
	for _, f := range faults {
		m.faults.of(f.Kind).Inc()
	}
}

// version finds a version's metrics. A new one displaces the one that has been
// silent longest, so that a watch that outlives many releases shows the latest.
func (m *Metrics) version(name string) *version {
	if last := len(m.versions) - 1; last >= 0 && m.versions[last].name == name {
		return m.versions[last]
	}
	name = clean(name)
	at := slices.IndexFunc(m.versions, func(v *version) bool { return v.name == name })
	if at < 0 {
		at, m.versions = len(m.versions), append(m.versions, newVersion(name))
	}
	v := m.versions[at]
	m.versions = append(slices.Delete(m.versions, at, at+1), v)
	m.versions = slices.Delete(m.versions, 0, max(0, len(m.versions)-limits.MetricVersions))
	return v
}

// clean makes any text a label value; the client panics on one that is not UTF-8.
func clean(text string) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), limits.MetricLabelBytes)], "?"))
}
