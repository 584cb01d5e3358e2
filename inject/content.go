package inject

import (
	"bytes"
	"io"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
)

// content makes a fault of a function that spoils a reply's JSON, and reports whether it did.
func content(spoil func(*strike, *exchange.Reply, gjson.Result) bool) func(*strike) exchange.Reply {
	return func(s *strike) exchange.Reply {
		reply := s.next()
		if doc, ok := document(&reply); !ok || !spoil(s, &reply, doc) {
			return reply
		}
		return s.fired(reply, 0)
	}
}

// document gives the body of a successful reply, if that is an object or a list
// in JSON. Faults of content work on any such reply, a real service's included.
func document(reply *exchange.Reply) (gjson.Result, bool) {
	if !reply.OK() {
		return gjson.Result{}, false
	}
	if stream := reply.Stream; stream != nil {
		body, err := io.ReadAll(io.LimitReader(stream, limits.RequestBytes))
		if err != nil || len(body) == limits.RequestBytes {
			reply.Stream = struct {
				io.Reader
				io.Closer
			}{io.MultiReader(bytes.NewReader(body), stream), stream}
			return gjson.Result{}, false
		}
		_ = stream.Close()
		reply.Body, reply.Stream = body, nil
	}
	doc := gjson.ParseBytes(reply.Body)
	return doc, doc.Type == gjson.JSON && loose.Valid(doc.Raw)
}

// rewrite appends a copy of v in which edit has replaced values, outermost
// first. An empty replacement removes the value.
func rewrite(out []byte, v gjson.Result, edit func(gjson.Result) (raw string, replace bool)) []byte {
	if raw, replace := edit(v); replace {
		return append(out, raw...)
	}
	if v.Type != gjson.JSON {
		return append(out, v.Raw...)
	}
	brackets := "[]"
	if v.IsObject() {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	first := len(out)
	for key, value := range v.ForEach {
		start := len(out)
		if start > first {
			out = append(out, ',')
		}
		if v.IsObject() {
			out = append(append(out, key.Raw...), ':')
		}
		before := len(out)
		if out = rewrite(out, value, edit); len(out) == before {
			out = out[:start]
		}
	}
	return append(out, brackets[1])
}
