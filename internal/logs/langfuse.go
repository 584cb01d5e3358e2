package logs

import (
	"cmp"
	"maps"
	"strings"

	"github.com/tidwall/gjson"
)

// Langfuse: an observation, a trace with or without its observations, or the two side by side.

func isObservation(doc attrs) bool {
	return doc.has("id") && doc.has("type") && doc.first("traceId", "trace_id") != "" && doc.first("startTime", "start_time") != ""
}

func isLangfuse(doc attrs) bool {
	return isObservation(doc) || doc.has("observations") ||
		doc.has("id") && doc.has("timestamp") && !doc.has("status") && (doc.has("projectId") || doc.has("project_id") || doc.has("htmlPath"))
}

func langfuseSpans(doc attrs, add func(*rawSpan)) {
	if isObservation(doc) {
		add(observation(doc))
		return
	}
	trace := doc
	if doc.has("trace") {
		trace = members(doc.json("trace"))
	}
	if id := trace["id"]; id != "" {
		add(&rawSpan{Span: Span{TraceID: id, SpanID: aboutTrace, Kind: stepSpan}, partial: true, attrs: langfuseAttrs(trace)})
	}
	for o := range items(cmp.Or(doc["observations"], trace["observations"])) {
		if len(o) > 0 { // a list of traces gives only their ids
			add(observation(o))
		}
	}
}

// langfuseAttrs puts what Langfuse took from a span's attributes back among them.
func langfuseAttrs(o attrs) attrs {
	metadata := members(o.json("metadata"))
	a := attrs{}
	maps.Copy(a, members(metadata.json("attributes")))
	maps.Copy(a, members(metadata.json("resourceAttributes")))
	a["input.value"], a["output.value"] = o["input"], o["output"]
	a["session.id"] = cmp.Or(o.first("sessionId", "session_id"), metadata.first("thread_id", "session_id"), a["session.id"])
	a["service.version"] = cmp.Or(o.first("version", "release"), a["service.version"])
	return a
}

func observation(o attrs) *rawSpan {
	r := &rawSpan{
		Span:  Span{TraceID: o.first("traceId", "trace_id"), SpanID: o["id"], Parent: o.first("parentObservationId", "parent_observation_id")},
		start: o.first("startTime", "start_time"), end: o.first("endTime", "end_time"), title: o["name"], attrs: langfuseAttrs(o),
	}
	switch strings.ToUpper(o["type"]) {
	case "TOOL":
		r.Kind = toolSpan
	case "GENERATION":
		usage := members(o.json("usageDetails", "usage_details", "usage"))
		r.Kind, r.Input, r.Output = modelSpan, cmp.Or(o.number("inputUsage"), usage.number("input")), cmp.Or(o.number("outputUsage"), usage.number("output"))
	case "AGENT":
		r.Kind = agentSpan
	default:
		r.fallback = stepSpan
		// Older versions have no type for a tool, but LangChain's reply says that it is one's.
		if output := o.json("output"); output.Get("type").Str == "tool" && output.Get("tool_call_id").Type == gjson.String {
			r.Kind = toolSpan
		}
	}
	if o["level"] == "ERROR" {
		r.Error = cmp.Or(o.first("statusMessage", "status_message"), "error")
	}
	return r
}
