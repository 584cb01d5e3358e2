package logs

import (
	"slices"
	"strings"
)

// A LangSmith run with any child runs, or the post or the patch that is half of one.

func isLangSmith(doc attrs) bool { return doc.has("run_type") || doc.has("dotted_order") }

func langSmithSpans(doc attrs, add func(*rawSpan)) {
	for runs := []attrs{doc}; len(runs) > 0; runs = slices.AppendSeq(runs[1:], items(runs[0]["child_runs"])) {
		add(langSmithRun(runs[0]))
	}
}

func langSmithRun(doc attrs) *rawSpan {
	extra := members(doc.json("extra"))
	metadata := members(extra.json("metadata"))
	r := &rawSpan{
		Span: Span{
			TraceID: doc["trace_id"], SpanID: doc["id"], Parent: doc["parent_run_id"], Error: doc["error"], CallID: extra["tool_call_id"],
			Input: doc.number("prompt_tokens"), Output: doc.number("completion_tokens"),
		},
		start: doc["start_time"], end: doc["end_time"], title: doc["name"], partial: !doc.has("run_type"),
		attrs: attrs{
			"input.value": doc["inputs"], "output.value": doc["outputs"],
			"session.id":      metadata.first("thread_id", "session_id", "conversation_id"), // the run's own session_id is its project
			"service.version": metadata.first("service.version", "version", "revision_id"),
		},
	}
	switch strings.ToLower(doc["run_type"]) {
	case "tool":
		r.Kind = toolSpan
	case "llm":
		r.Kind = modelSpan
	case "":
	default:
		r.Kind = stepSpan
	}
	if r.Input == 0 && strings.Contains(doc["outputs"], "usage") {
		outputs := doc.json("outputs")
		usage := members(outputs.Get("[llm_output.token_usage,generations.0.0.message.kwargs.usage_metadata,usage_metadata,usage].0"))
		r.Input, r.Output = usage.number("prompt_tokens", "input_tokens"), usage.number("completion_tokens", "output_tokens")
	}
	return r
}
