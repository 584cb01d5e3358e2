package logs

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"math/big"
	"strings"

	json "github.com/goccy/go-json"
)

// A format is one spelling of spans, as JSON objects or the rows of a table.
type format struct {
	matches func(doc attrs) bool
	spans   func(doc attrs, add func(*rawSpan))
}

// formats is the registry. The first that matches an object reads it.
var formats = []format{
	{isOTLP, otlpSpans},
	{isOTLPBatch, otlpBatchSpans},
	{isJaeger, jaegerSpans},
	{isLangSmith, langSmithSpans},
	{isLangfuse, langfuseSpans},
	{isFlat, flatSpans},
}

func formatOf(doc attrs) *format {
	for i := range formats {
		if formats[i].matches(doc) {
			return &formats[i]
		}
	}
	return nil
}

// addSpans reports whether the object is of a known format, and shelves its spans.
func (d *decoder) addSpans(doc attrs) bool {
	f := formatOf(doc)
	if f != nil {
		f.spans(doc, d.addSpan)
	}
	return f != nil
}

func (d *decoder) addSpan(raw *rawSpan) {
	err := raw.read(d.Mapping)
	if err == nil {
		data, _ := json.Marshal(&raw.Span) // text and integers cannot fail
		err = d.spans.put(raw.TraceID, 0, data)
	}
	d.skip(d.at, err)
}

// A rawSpan is a span out of its format, with the attributes that its conventions gave it.
type rawSpan struct {
	Span
	start, end string // where the format has them as text
	title      string
	client     bool
	partial    bool // the rest of it is in another record
	fallback   kind // its kind if no convention gives it one
	attrs      attrs
	resource   attrs
}

// read completes the Span.
func (r *rawSpan) read(m Mapping) error {
	parse := func(text string, to *int64) (err error) {
		if text != "" && text != "0" {
			*to, err = m.time(text)
		}
		return err
	}
	if err := cmp.Or(parse(r.start, &r.Start), parse(r.end, &r.End)); err != nil {
		return err
	}
	if r.TraceID == "" || r.SpanID == "" || r.Start <= 0 && !r.partial {
		return errors.New("a span has no trace id, span id or start time, so it belongs to no session; export whole traces")
	}
	r.classify()
	r.Session, r.Key, r.CallID, r.Error = realID(r.Session), realID(r.Key), realID(r.CallID), hideInURLs(r.Error)
	return nil
}

const traceBytes, spanBytes = 16, 8

// spanID spells an id of so many bytes in lower-case hex. It may be hex, base64
// or an integer; any other id stays as it is, and one of zeros is none.
func spanID(text string, size int, integer bool) string {
	text = strings.TrimPrefix(text, "0x")
	if len(text) == base64.StdEncoding.EncodedLen(size) && strings.HasSuffix(text, "=") {
		if id, err := base64.StdEncoding.DecodeString(text); err == nil {
			text = hex.EncodeToString(id)
		}
	} else if integer && len(text) <= 40 {
		if id, ok := new(big.Int).SetString(text, 10); ok {
			text = id.Text(16)
		}
	}
	switch {
	case strings.Trim(text, "0") == "":
		return ""
	case len(text) > 2*size || strings.Trim(text, "0123456789abcdefABCDEF") != "":
		return text
	}
	return strings.Repeat("0", 2*size-len(text)) + strings.ToLower(text)
}
