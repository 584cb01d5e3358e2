package logs

import (
	"cmp"
	"time"

	"github.com/tidwall/gjson"
)

// One trace of Jaeger's JSON.

func isJaeger(doc attrs) bool { return doc.has("traceID") && doc.has("spans") }

func jaegerSpans(doc attrs, add func(*rawSpan)) {
	processes := map[string]attrs{}
	for id, process := range gjson.Parse(doc["processes"]).All() {
		processes[id.Str] = attributes(process.Get("tags"))
	}
	for span := range items(doc["spans"]) {
		tags := attributes(gjson.Parse(span["tags"]))
		start := gjson.Parse(span["startTime"]).Int()
		r := &rawSpan{
			Span: Span{
				TraceID: spanID(cmp.Or(span["traceID"], doc["traceID"]), traceBytes, false),
				SpanID:  spanID(span["spanID"], spanBytes, false),
				Parent:  spanID(cmp.Or(gjson.Get(span["references"], `#(refType=="CHILD_OF").spanID`).Str, span["parentSpanID"]), spanBytes, false),
				Start:   start * int64(time.Microsecond), End: (start + span.number("duration")) * int64(time.Microsecond),
			},
			title: span["operationName"], client: tags["span.kind"] == "client", attrs: tags, resource: processes[span["processID"]],
		}
		if tags["error"] == "true" || tags["otel.status_code"] == "ERROR" {
			r.Error = cmp.Or(tags["otel.status_description"], "error")
		}
		for log := range items(span["logs"]) {
			r.explain(attributes(gjson.Parse(log["fields"])))
		}
		add(r)
	}
}
