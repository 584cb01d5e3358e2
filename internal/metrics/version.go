package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/badday/badday/results"
)

// A version holds the metrics of one version of the agent. A run's has no name.
type version struct {
	name     string
	registry registry

	completed, unfinished, unseen                         prometheus.Counter
	duplicates, possible, escalated, missed, tokens, cost prometheus.Counter
	calls, time                                           prometheus.Observer
	offenders                                             labelled[prometheus.Counter]
	tools                                                 labelled[tool]
	model                                                 outcomes

	counted results.Totals // its duplicates so far, proven and possible
}

type tool struct {
	outcomes
	latency prometheus.Observer
}

// outcomes counts calls by what the agent got back.
type outcomes struct{ ok, partial, refused, lost prometheus.Counter }

func newOutcomes(all *prometheus.CounterVec, labels ...string) outcomes {
	of := func(outcome string) prometheus.Counter { return all.WithLabelValues(append(labels, outcome)...) }
	return outcomes{of("ok"), of("partial"), of("error"), of("lost")}
}

func (o outcomes) count(c *results.Call) {
	switch {
	case c.Confirmed():
		o.ok.Inc()
	case c.Answered():
		o.partial.Inc()
	case c.Fate == results.Delivered:
		o.refused.Inc()
	default:
		o.lost.Inc()
	}
}

func newVersion(name string) *version {
	r := newRegistry(prometheus.Labels{"version": name})
	sessions := r.countersBy("outcome", "sessions_total", "Sessions judged, by whether they reached their goal.")
	toolCalls := r.counters("tool_calls_total", "The agent's requests to tools, by what it got back.", "tool", "outcome")
	latency := r.histograms("tool_call_duration_seconds", "Time until a tool's reply, or until its caller left.",
		[]float64{.005, .025, .1, .25, .5, 1, 2, 3, 5, 10, 30, 60}, "tool")
	return &version{
		name: name, registry: r,
		completed: sessions.of("completed"), unfinished: sessions.of("unfinished"), unseen: sessions.of("unseen"),

		duplicates: r.counter("duplicate_writes_total", "Extra writes that are proven."),
		possible:   r.counter("possible_duplicate_writes_total", "Extra writes that may have happened."),
		escalated:  r.counter("escalated_sessions_total", "Sessions that asked for a human."),
		missed:     r.counter("missed_escalations_total", "Sessions that needed a human and got none."),
		tokens:     r.counter("tokens_total", "Tokens that sessions sent to the model and got from it."),
		cost:       r.counter("cost_total", "Cost of those tokens, in the currency of the scenario's prices."),
		offenders:  r.countersBy("check", "offending_sessions_total", "Sessions that broke a check's rule."),
		model:      newOutcomes(r.counters("model_calls_total", "The agent's requests to the model, by what it got back.", "outcome")),
		tools:      newLabelled(func(name string) tool { return tool{newOutcomes(toolCalls, name), latency.WithLabelValues(name)} }),

		// The default budgets, 8 calls and 45 seconds, are edges of buckets.
		calls: r.histograms("session_calls", "Calls to tools in a session's busiest turn.",
			[]float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 30, 50, 100}).WithLabelValues(),
		time: r.histograms("session_duration_seconds", "Time of a session's slowest turn.",
			[]float64{.1, .25, .5, 1, 2.5, 5, 10, 15, 20, 30, 45, 60, 90, 120, 300, 600}).WithLabelValues(),
	}
}

func (v *version) call(c *results.Call) {
	name := c.Tool
	if c.Problem == results.UnknownTool { // invented names must not crowd out the real ones
		name = "unknown"
	}
	if c.ToTool() {
		t := v.tools.of(name)
		t.count(c)
		t.latency.Observe(c.Took.Seconds())
	} else if !c.Copy {
		v.model.count(c)
	}
}

func (v *version) session(score *results.Score) {
	switch {
	case score.Completed:
		v.completed.Inc()
	case score.Ended:
		v.unfinished.Inc()
	default:
		v.unseen.Inc()
	}
	v.calls.Observe(float64(score.Calls))
	v.time.Observe(score.Time.Seconds())
	v.duplicated(score.Duplicates, score.Possible)
	add(v.tokens, score.Tokens)
	add(v.cost, score.Cost)
	if score.Escalated {
		v.escalated.Inc()
	}
	if score.Missed {
		v.missed.Inc()
	}
	for i, o := range score.Offences {
		if !slices.ContainsFunc(score.Offences[:i], func(before results.Offence) bool { return before.Check == o.Check }) {
			v.offenders.of(o.Check).Inc()
		}
	}
}

func (v *version) duplicated(proven, possible int) {
	v.counted.Duplicates += proven
	v.counted.Possible += possible
	add(v.duplicates, proven)
	add(v.possible, possible)
}

// add skips a negative step, which a log can hold and on which a counter panics.
func add[N int | float64](c prometheus.Counter, n N) {
	if n > 0 {
		c.Add(float64(n))
	}
}
