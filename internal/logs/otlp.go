package logs

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/tidwall/gjson"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/badday/badday/internal/loose"
)

// DecodeOTLP reads one OTLP export request.
func DecodeOTLP(body []byte, protobuf bool) ([]Span, error) {
	var raws iter.Seq[rawSpan]
	if protobuf {
		var request tracepb.TracesData // the same on the wire, without gRPC
		if err := proto.Unmarshal(body, &request); err != nil {
			return nil, fmt.Errorf("the body is not OTLP in protobuf: %w", err)
		}
		raws = protobufSpans(request.ResourceSpans...)
	} else {
		doc := gjson.Parse(view(body))
		if !loose.Valid(view(body)) || !doc.IsObject() {
			return nil, errors.New("the body is not OTLP in JSON")
		}
		raws = otlpSpans(members(doc))
	}
	var spans []Span
	for raw := range raws {
		span, err := raw.read(Mapping{})
		if err != nil {
			return nil, err
		}
		spans = append(spans, *span)
	}
	return spans, nil
}

// OTLP in JSON, and Tempo's spellings of it.

func isOTLP(doc attrs) bool {
	return doc.has("resourceSpans") || doc.has("resource_spans") || doc.has("batches") ||
		gjson.Get(doc.first("trace", "result"), "resourceSpans").IsArray()
}

func otlpSpans(doc attrs) iter.Seq[rawSpan] {
	return func(yield func(rawSpan) bool) {
		for batch := range items(cmp.Or(doc.first("resourceSpans", "resource_spans", "batches"), gjson.Get(doc.first("trace", "result"), "resourceSpans").Raw)) {
			resource := attributes(gjson.Get(batch["resource"], "attributes"))
			for scope := range items(batch.first("scopeSpans", "scope_spans", "instrumentationLibrarySpans")) {
				for span := range items(scope["spans"]) {
					raw := flatSpan(span, false)
					if raw.resource = resource; !yield(raw) {
						return
					}
				}
			}
		}
	}
}

// attributes reads a plain map, or a list of keys and values.
func attributes(v gjson.Result) attrs {
	if !v.IsArray() {
		return members(v)
	}
	a := attrs{}
	for pair := range v.Values() {
		a.set(pair.Get("key").Str, anyValue(pair.Get("value"), 0))
	}
	return a
}

const deepestValue = 20

// anyValue takes off the wrappers that name a value's type.
func anyValue(v gjson.Result, depth int) gjson.Result {
	if !v.IsObject() || depth > deepestValue {
		return v
	}
	for name, inner := range v.All() {
		if !inner.IsObject() {
			return inner
		}
		var parts []string
		for item := range inner.Get("values").Values() {
			if key := item.Get("key"); key.Type == gjson.String {
				parts = append(parts, key.Raw+":"+cmp.Or(anyValue(item.Get("value"), depth+1).Raw, "null"))
			} else {
				parts = append(parts, cmp.Or(anyValue(item, depth+1).Raw, "null"))
			}
		}
		if strings.HasPrefix(name.Str, "array") {
			return gjson.Parse("[" + strings.Join(parts, ",") + "]")
		}
		return gjson.Parse("{" + strings.Join(parts, ",") + "}")
	}
	return gjson.Result{}
}
