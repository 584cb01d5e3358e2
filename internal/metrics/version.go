package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/badday/badday/results"
)

// A version holds the metrics of one version of the agent. A run's has no name.
type version struct {
	name     string
	registry *prometheus.Registry

	sessions, offenders, toolCalls, modelCalls            *prometheus.CounterVec
	duplicates, possible, escalated, missed, tokens, cost prometheus.Counter
	calls, time                                           prometheus.Histogram
	latency                                               *prometheus.HistogramVec
}

func newVersion(name string) *version {
	registry := prometheus.NewRegistry()
	f := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{"version": name}, registry))
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return f.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	counter := func(name, help string) prometheus.Counter { return counters(name, help).WithLabelValues() }
	v := &version{
		name:       name,
		registry:   registry,
		sessions:   counters("badday_sessions_total", "Sessions judged, by whether they reached their goal.", "outcome"),
		offenders:  counters("badday_offending_sessions_total", "Sessions that broke a check's rule.", "check"),
		toolCalls:  counters("badday_tool_calls_total", "The agent's requests to tools, by what it got back.", "tool", "outcome"),
		modelCalls: counters("badday_model_calls_total", "The agent's requests to the model, by what it got back.", "outcome"),
		duplicates: counter("badday_duplicate_writes_total", "Extra writes that are proven."),
		possible:   counter("badday_possible_duplicate_writes_total", "Extra writes that may have happened."),
		escalated:  counter("badday_escalated_sessions_total", "Sessions that asked for a human."),
		missed:     counter("badday_missed_escalations_total", "Sessions that needed a human and got none."),
		tokens:     counter("badday_tokens_total", "Tokens that sessions sent to the model and got from it."),
		cost:       counter("badday_cost_total", "Cost of those tokens, in the currency of the scenario's prices."),
		// The default budgets, 8 calls and 45 seconds, are edges of buckets.
		calls: f.NewHistogram(prometheus.HistogramOpts{Name: "badday_session_calls", Help: "Calls to tools in a session's busiest turn.",
			Buckets: []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 30, 50, 100}}),
		time: f.NewHistogram(prometheus.HistogramOpts{Name: "badday_session_duration_seconds", Help: "Time of a session's slowest turn.",
			Buckets: []float64{.1, .25, .5, 1, 2.5, 5, 10, 15, 20, 30, 45, 60, 90, 120, 300, 600}}),
		latency: f.NewHistogramVec(prometheus.HistogramOpts{Name: "badday_tool_call_duration_seconds", Help: "Time until a tool's reply, or until its caller left.",
			Buckets: []float64{.005, .025, .1, .25, .5, 1, 2, 3, 5, 10, 30, 60}}, []string{"tool"}),
	}
	for _, outcome := range []string{"completed", "unfinished", "unseen"} {
		v.sessions.WithLabelValues(outcome)
	}
	return v
}

func (v *version) session(score *results.Score) {
	outcome := "unseen"
	switch {
	case score.Completed:
		outcome = "completed"
	case score.Ended:
		outcome = "unfinished"
	}
	v.sessions.WithLabelValues(outcome).Inc()
	v.calls.Observe(float64(score.Calls))
	v.time.Observe(score.Time.Seconds())
	v.duplicates.Add(float64(score.Duplicates))
	v.possible.Add(float64(score.Possible))
	// These two come from a log, and a counter panics on a negative step.
	v.tokens.Add(float64(max(score.Tokens, 0)))
	v.cost.Add(max(score.Cost, 0))
	if score.Escalated {
		v.escalated.Inc()
	}
	if score.Missed {
		v.missed.Inc()
	}
	var checks []string
	for _, o := range score.Offences {
		if !slices.Contains(checks, o.Check) {
			checks = append(checks, o.Check)
			v.offenders.WithLabelValues(o.Check).Inc()
		}
	}
}

func (v *version) toolCall(tool string, c *results.Call) {
	v.toolCalls.WithLabelValues(tool, outcome(c)).Inc()
	v.latency.WithLabelValues(tool).Observe(c.Took.Seconds())
}

// outcome says what the agent got back.
func outcome(c *results.Call) string {
	switch {
	case c.Confirmed():
		return "ok"
	case c.Answered():
		return "partial"
	case c.Fate == results.Delivered:
		return "error"
	}
	return "lost"
}
