// Package metrics serves what badday sees to Prometheus. docs/reports.md lists
// the metrics; the dashboard and the alert rules in deploy/ are built on them.
package metrics

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// Metrics counts events and judged sessions. It is safe for concurrent use.
type Metrics struct {
	mu       sync.Mutex
	harness  set
	versions []version       // the one seen last comes last
	live     bool            // events come, so calls are counted from them and not from sessions
	reopened map[string]bool // sessions that have called again since they were judged
	stale    bool            // one has, so the duplicates may be too few

	scraped  time.Time     // last, by a Prometheus
	interval time.Duration // between its last two scrapes
	farewell func()        // set while Linger waits
}

// A version holds the metrics of one version of the agent. A run's has no name.
type version struct {
	name string
	set
}

// New makes a set of metrics with nothing counted.
func New() *Metrics {
	return &Metrics{harness: set{}.begin(started, inFlight, connections, unattributed, lateWrites), reopened: map[string]bool{}}
}

// Event counts one event of a run as it happens.
func (m *Metrics) Event(e *results.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.live = true
	switch c := e.Call; {
	case c != nil && !pending(c):
		m.call(m.version(""), c)
		m.harness.add(unattributed, oneIf(e.Session == "" && c.ToTool()))
		m.harness.add(lateWrites, oneIf(c.Effect == results.Created && c.Role == results.Write && m.reopened[e.Session]))
	case e.Run != nil:
		m.version("")
	case e.Start != nil:
		m.harness.add(started, 1)
	case e.Turn != nil && e.Turn.Ending != results.Unseen:
		m.strike(e.Turn.Faults)
	case e.Reopened:
		m.reopened[e.Session], m.stale = true, true
	case e.Sealed:
		delete(m.reopened, e.Session)
	case e.Sample != nil:
		m.harness.find(inFlight).sum, m.harness.find(connections).sum = float64(e.Sample.Sessions), float64(e.Sample.Connections)
	}
}

// Session counts a judged session, and those of its calls that Event did not.
func (m *Metrics) Session(s *results.Session) {
	m.mu.Lock()
	defer m.mu.Unlock()
	v, score, outcome := m.version(s.Version), &s.Score, "unseen"
	if score.Completed {
		outcome = "completed"
	} else if score.Ended {
		outcome = "unfinished"
	}
	m.harness.add(started, oneIf(!m.live))
	v.add(sessions, 1, outcome)
	v.add(sessionCalls, float64(score.Calls))
	v.add(sessionTime, score.Time.Seconds())
	v.add(duplicates, float64(score.Duplicates))
	v.add(possible, float64(score.Possible))
	v.add(escalated, oneIf(score.Escalated))
	v.add(missed, oneIf(score.Missed))
	v.add(tokens, float64(score.Tokens))
	v.add(cost, score.Cost)
	for i, o := range score.Offences {
		v.add(offenders, oneIf(i == 0 || o.Check != score.Offences[i-1].Check), o.Check) // a check's offences stand together
	}
	for i := range s.Calls {
		if c := &s.Calls[i]; !m.live || pending(c) {
			m.call(v, c)
		}
	}
}

// pending reports whether a call is on record with no end, which may never come.
func pending(c *results.Call) bool { return c.Fate == results.Held && c.Took == 0 }

func (m *Metrics) call(v set, c *results.Call) {
	m.strike(c.Faults)
	outcome := "lost"
	switch {
	case c.Confirmed():
		outcome = "ok"
	case c.Answered():
		outcome = "partial"
	case c.Fate == results.Delivered:
		outcome = "error"
	}
	if !c.ToTool() {
		v.add(modelCalls, oneIf(!c.Copy), outcome)
		return
	}
	tool := c.Tool
	if c.Problem == results.UnknownTool { // invented names must not crowd out the real ones
		tool = "unknown"
	}
	v.add(toolCalls, 1, tool, outcome)
	v.add(latency, c.Took.Seconds(), tool)
}

func (m *Metrics) strike(struck []results.Fault) {
	for _, f := range struck {
		m.harness.add(faults, 1, f.Kind)
	}
}

// version finds a version's metrics. A new one displaces the one that has been
// silent longest, so that a watch that outlives many releases shows the latest.
func (m *Metrics) version(name string) set {
	if last := len(m.versions) - 1; last >= 0 && m.versions[last].name == name {
		return m.versions[last].set
	}
	v := version{name: strings.Clone(clean(name))}
	if at := slices.IndexFunc(m.versions, func(known version) bool { return known.name == v.name }); at >= 0 {
		v = m.versions[at]
		m.versions = slices.Delete(m.versions, at, at+1)
	} else {
		v.set = set{}.begin(sessionCalls, sessionTime, duplicates, possible, escalated, missed, tokens, cost)
		for _, outcome := range []string{"completed", "unfinished", "unseen"} {
			v.find(sessions, outcome)
		}
	}
	m.versions = append(m.versions[max(0, len(m.versions)+1-limits.MetricVersions):], v)
	return v.set
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
