// Package limits states every limit on size, nesting and rate. Each is set
// above what users really bring, and input past one is refused with a message
// that names it. docs/limits.md lists them for users.
package limits

// Scenarios.
const (
	ScenarioBytes  = 16 << 20  // a scenario file
	ScenarioValues = 1_000_000 // values in it, with aliases expanded
	PromptBytes    = 12 << 20  // a file of prompts
	Prompts        = 100_000   // in a scenario
	Nesting        = 200       // levels in a scenario or in JSON
)

// API descriptions, for init.
const (
	DocumentBytes = 64 << 20 // an OpenAPI document, with the files that it refers to
	Tools         = 2_000    // operations in it, or tools of an MCP server
)

// Load.
const (
	Concurrency = 100_000     // sessions in flight
	Rate        = 100_000     // sessions started in a second
	Sessions    = 100_000_000 // in one run
)

// Traffic.
const (
	HeaderBytes   = 1 << 20  // the request line and headers of a call
	RequestBytes  = 32 << 20 // one request to a tool or the model
	AnswerBytes   = 16 << 20 // one reply from the agent
	LoggedPayload = 16 << 10 // a longer result is left out of the log, and longer strings in arguments are shortened
	SessionCalls  = 200_000  // calls in one session; more count as unattributed
	Credentials   = 50_000   // the latest that passed through, which are kept out of the files
	ResponseBytes = 64 << 20 // what the mock model remembers for previous_response_id
)

// Logs.
const (
	LineBytes    = 256 << 20 // one line of a run's event log
	RecordBytes  = 64 << 20  // one line, document or item of a list in a production log, after decompression
	SessionBytes = 128 << 20 // the rows of one session, or the spans of one trace
	LogExpansion = 1000      // times that a compressed log may grow, once past 64 MB
)

// Reports and metrics. What is past these is left out or folded, not refused.
const (
	ReportBytes      = 5_000_000 // report.html
	MetricVersions   = 16        // versions of the agent; a new one displaces the one silent longest
	MetricNames      = 64        // values of the tool label; more count as "other"
	MetricLabelBytes = 128       // one label's value
)

// Live traces. Past the first three, watch refuses spans and its gate cannot
// pass. Past the others, it forgets the oldest.
const (
	OTLPBytes     = 64 << 20  // one request, after decompression
	OpenTraces    = 100_000   // that wait for their root span
	OpenBytes     = 128 << 20 // of their spans
	WatchTraces   = 10_000    // kept for one version
	WatchBytes    = 256 << 20 // of the spans kept for all versions
	WatchVersions = 16
)
