package inject

import (
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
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
// in JSON. Faults of content work on any such reply, a real service's included,
// which the proxy has read whole.
func document(reply *exchange.Reply) (gjson.Result, bool) {
	doc := gjson.ParseBytes(reply.Body)
	return doc, reply.OK() && doc.Type == gjson.JSON && loose.Valid(doc.Raw)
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
