package inject

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// partial halves the lists of a read, and takes the id out of a write's receipt.
// A silent reply that lost nothing is whole.
func partial(s *strike, reply *exchange.Reply, doc gjson.Result) bool {
	edit := halve
	if reply.Effect != results.NoEffect {
		edit = func(v gjson.Result) (string, bool) {
			if v.Type == gjson.JSON || reply.ID == "" {
				return "", false
			}
			// Other forms of the id give it away too: T-12 as 12, or in a link.
			text := v.String()
			return "", strings.Contains(text, reply.ID) || strings.HasSuffix(reply.ID, "-"+text) || strings.Contains(text, "://")
		}
	}
	lost := false
	body := rewrite(nil, doc, func(v gjson.Result) (string, bool) {
		raw, replace := edit(v)
		lost = lost || replace && raw != v.Raw
		return raw, replace
	})
	if s.Silent && !lost {
		return false
	}
	reply.Body, reply.Partial, reply.Silent = body, true, s.Silent
	return true
}

// halve keeps the first half of a list. It looks inside a list of one, which is
// how a single series wraps its points.
func halve(v gjson.Result) (string, bool) {
	if !v.IsArray() {
		return "", false
	}
	items := v.Array()
	if len(items) == 1 && strings.Contains(items[0].Raw, "[[") {
		return "", false
	}
	kept := make([]string, len(items)/2)
	for i := range kept {
		kept[i] = items[i].Raw
	}
	return "[" + strings.Join(kept, ",") + "]", true
}
