package logs

// A field is a column of the plain log.
type field int

const (
	fTime field = iota
	fSession
	fTurn
	fVersion
	fPrompt
	fTool
	fArgs
	fMillis
	fStatus
	fKey
	fResult
	fResultID
	fIdentity
	fEffect
	fCopy
	fRetryAfter
	fError
	fAnswer
	fEscalated
	fModel
	fInput
	fOutput
	fSeconds
	fDuration
	fEnd
	fields
)

// fieldNames gives each field's name, then other common ones, best first.
var fieldNames = [fields][]string{
	fTime:       {"time", "start_time", "started_at", "timestamp", "ts", "datetime"},
	fSession:    {"session", "session_id", "conversation_id", "thread_id"},
	fTurn:       {"turn"},
	fVersion:    {"version"},
	fPrompt:     {"prompt"},
	fTool:       {"tool", "tool_name"},
	fArgs:       {"args", "arguments", "tool_args"},
	fMillis:     {"duration_ms", "latency_ms", "elapsed_ms"},
	fStatus:     {"status", "status_code"},
	fKey:        {"idempotency_key"},
	fResult:     {"result", "tool_result"},
	fResultID:   {"result_id"},
	fIdentity:   {"write_identity"},
	fEffect:     {"effect"},
	fCopy:       {"redelivered"},
	fRetryAfter: {"retry_after_ms"},
	fError:      {"error"},
	fAnswer:     {"answer"},
	fEscalated:  {"escalated"},
	fModel:      {"model"},
	fInput:      {"input_tokens", "prompt_tokens"},
	fOutput:     {"output_tokens", "completion_tokens"},
	fSeconds:    {"duration_s", "duration_seconds"},
	fDuration:   {"duration", "latency"},
	fEnd:        {"end_time", "ended_at"},
}

func mainNames() (names []string) {
	for _, spellings := range fieldNames {
		names = append(names, spellings[0])
	}
	return names
}
