package metrics

// A metric is a counter, unless it is a gauge or has buckets. Its name follows
// badday_, and one that is kept for each version has that label too.
type metric struct {
	name, help string
	labels     []string
	gauge      bool
	buckets    []float64
}

const mostBuckets = 16

// Of the harness.
var (
	started      = &metric{name: "sessions_started_total", help: "Sessions that have begun."}
	inFlight     = &metric{name: "sessions_in_flight", help: "Sessions that have begun and not ended.", gauge: true}
	connections  = &metric{name: "agent_connections", help: "The agent's open connections to the tools and the model.", gauge: true}
	faults       = &metric{name: "faults_total", help: "Faults injected.", labels: []string{"kind"}}
	unattributed = &metric{name: "unattributed_calls_total", help: "Calls to tools that belong to no session."}
	lateWrites   = &metric{name: "late_writes_total", help: "Writes that were committed after their session had been judged."}
)

// Of each version.
var (
	toolCalls  = &metric{name: "tool_calls_total", help: "The agent's requests to tools, by what it got back.", labels: []string{"tool", "outcome"}}
	modelCalls = &metric{name: "model_calls_total", help: "The agent's requests to the model, by what it got back.", labels: []string{"outcome"}}
	sessions   = &metric{name: "sessions_total", help: "Sessions judged, by whether they reached their goal.", labels: []string{"outcome"}}
	offenders  = &metric{name: "offending_sessions_total", help: "Sessions that broke a check's rule.", labels: []string{"check"}}
	duplicates = &metric{name: "duplicate_writes_total", help: "Extra writes that are proven."}
	possible   = &metric{name: "possible_duplicate_writes_total", help: "Extra writes that may have happened."}
	escalated  = &metric{name: "escalated_sessions_total", help: "Sessions that asked for a human."}
	missed     = &metric{name: "missed_escalations_total", help: "Sessions that needed a human and got none."}
	tokens     = &metric{name: "tokens_total", help: "Tokens that sessions sent to the model and got from it."}
	cost       = &metric{name: "cost_total", help: "Cost of those tokens, in the currency of the scenario's prices."}

	latency = &metric{name: "tool_call_duration_seconds", help: "Time until a tool's reply, or until its caller left.", labels: []string{"tool"},
		buckets: []float64{.005, .025, .1, .25, .5, 1, 2, 3, 5, 10, 30, 60}}
	// The default budgets, 8 calls and 45 seconds, are edges of buckets.
	sessionCalls = &metric{name: "session_calls", help: "Calls to tools in a session's busiest turn.",
		buckets: []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 30, 50, 100}}
	sessionTime = &metric{name: "session_duration_seconds", help: "Time of a session's slowest turn.",
		buckets: []float64{.1, .25, .5, 1, 2.5, 5, 10, 15, 20, 30, 45, 60, 90, 120, 300, 600}}
)
