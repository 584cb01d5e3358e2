package logs

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"iter"
	"math/big"
	"strings"
)

// A format is one JSON spelling of spans.
type format struct {
	matches func(doc attrs) bool
	spans   func(doc attrs) iter.Seq[rawSpan]
}

// formats is the registry. The first that matches an object reads it.
var formats = []format{
	{isOTLP, otlpSpans},
	{isJaeger, jaegerSpans},
	{isLangSmith, langSmithSpans},
	{isLangfuse, langfuseSpans},
	{isFlat, flatSpans},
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

func one(s rawSpan) iter.Seq[rawSpan] { return func(yield func(rawSpan) bool) { yield(s) } }

func (d *decoder) addSpans(spans iter.Seq[rawSpan]) error {
	for raw := range spans {
		span, err := raw.read(d.Mapping)
		if err == nil {
			err = d.addSpan(span)
		}
		if err := d.skip(d.at, err); err != nil {
			return err
		}
	}
	return nil
}

func (r *rawSpan) read(m Mapping) (s *Span, err error) {
	s = &r.Span
	if r.start != "" && r.start != "0" {
		if s.Start, err = m.time(r.start); err != nil {
			return nil, err
		}
	}
	if r.end != "" && r.end != "0" {
		if s.End, err = m.time(r.end); err != nil {
			return nil, err
		}
	}
	if s.TraceID == "" || s.SpanID == "" || s.Start <= 0 && !r.partial {
		return nil, errors.New("a span has no trace id, span id or start time, so it belongs to no session; export whole traces")
	}
	r.classify()
	s.Session, s.Key, s.CallID = realID(s.Session), realID(s.Key), realID(s.CallID)
	for _, text := range s.texts() { // let go of the document
		*text = strings.Clone(*text)
	}
	return s, nil
}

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

const traceBytes, spanBytes = 16, 8
