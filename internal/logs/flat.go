package logs

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// Spans one by one: OTLP's own, the Python SDK's to_json, and dumps written by hand.

func isFlat(doc attrs) bool {
	return doc.has("name") && (doc.has("attributes") || doc.has("context") || doc.has("span_id") || doc.has("spanId"))
}

func flatSpans(doc attrs, add func(*rawSpan)) { add(flatSpan(doc, true)) }

// remoteParent is the bit that OTLP sets in a span's flags.
const remoteParent = 0x200

func flatSpan(doc attrs, alone bool) *rawSpan {
	context, parent := members(gjson.Parse(doc["context"])), members(gjson.Parse(doc["parent"]))
	trace := cmp.Or(doc.first("traceId", "trace_id", "context.trace_id"), context["trace_id"])
	// A trace id in decimal has some 38 digits, and in hex 32; the other ids follow it.
	integer := alone && len(trace) != 2*traceBytes && strings.Trim(trace, "0123456789") == ""
	r := &rawSpan{
		Span: Span{
			TraceID: spanID(trace, traceBytes, integer),
			SpanID:  spanID(cmp.Or(doc.first("spanId", "span_id", "context.span_id"), context["span_id"]), spanBytes, integer),
			Remote:  doc.number("flags")&remoteParent != 0 || parent["is_remote"] == "true",
		},
		start: doc.first("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"),
		end:   doc.first("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"),
		title: doc["name"], client: doc.number("kind") == 3 || strings.HasSuffix(doc["kind"], "CLIENT"),
		attrs: attributes(gjson.Parse(doc["attributes"])),
	}
	parentID := cmp.Or(doc.first("parentSpanId", "parent_span_id", "parent_id"), parent["span_id"])
	if len(parent) == 0 {
		parentID = cmp.Or(parentID, doc["parent"])
	}
	r.Parent = spanID(parentID, spanBytes, integer)
	if r.resource = members(gjson.Parse(doc["resource"])); r.resource.has("attributes") {
		r.resource = attributes(gjson.Parse(r.resource["attributes"]))
	}
	status := members(gjson.Parse(doc["status"]))
	if code := cmp.Or(status.first("code", "status_code"), doc.first("status_code", "status")); strings.TrimSuffix(code, ".0") == "2" || strings.HasSuffix(strings.ToUpper(code), "ERROR") {
		r.Error = cmp.Or(status.first("message", "description"), doc["status_message"], "error")
	}
	for event := range items(doc.first("events", "span_events")) {
		if event.first("name", "event_name") == "exception" {
			r.explain(attributes(gjson.Parse(event["attributes"])))
		}
	}
	return r
}
