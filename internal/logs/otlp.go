package logs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
)

// ErrTooManySpans is for a request whose spans take more memory than a watch has room for.
var ErrTooManySpans = errors.New("a request held too many spans")

// DecodeOTLP reads one OTLP export request.
func DecodeOTLP(body []byte, protobuf bool) (spans []Span, err error) {
	size := 0
	add := func(raw *rawSpan) {
		if size > limits.OpenBytes { // a tiny span grows tenfold
			err = ErrTooManySpans
			return
		}
		err = cmp.Or(err, raw.read(Mapping{}))
		for _, text := range raw.texts() { // let go of the body
			*text = strings.Clone(*text)
		}
		spans, size = append(spans, raw.Span), size+raw.Size()
	}
	if protobuf {
		if err := protobufSpans(body, add); err != nil {
			return nil, fmt.Errorf("the body is %w", err)
		}
	} else if doc := gjson.Parse(loose.View(body)); doc.IsObject() && loose.Valid(loose.View(body)) {
		otlpSpans(members(doc), add)
	} else {
		return nil, errors.New("the body is not OTLP in JSON")
	}
	return spans, err
}

// OTLP in JSON, and Tempo's spellings of it.

func otlpBatches(doc attrs) string {
	return cmp.Or(doc.first("resourceSpans", "resource_spans", "batches"), gjson.Get(doc.first("trace", "result"), "resourceSpans").Raw)
}

func otlpScopes(batch attrs) string {
	return batch.first("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
}

func isOTLP(doc attrs) bool { return otlpBatches(doc) != "" }
func isOTLPBatch(doc attrs) bool {
	return otlpScopes(doc) != "" || len(doc) == 1 && doc.has("resource")
}

func otlpSpans(doc attrs, add func(*rawSpan)) {
	for batch := range items(otlpBatches(doc)) {
		otlpBatchSpans(batch, add)
	}
}

func otlpBatchSpans(batch attrs, add func(*rawSpan)) {
	resource := attributes(gjson.Get(batch["resource"], "attributes"))
	for scope := range items(otlpScopes(batch)) {
		for span := range items(scope["spans"]) {
			raw := flatSpan(span, false)
			raw.resource = resource
			add(raw)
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
		var key, value gjson.Result
		for name, inner := range pair.ForEach {
			switch name.Str {
			case "key":
				key = inner
			case "value":
				value = inner
			}
		}
		a.set(key.Str, anyValue(value, 0))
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
