package inject

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/badday/badday/exchange"
)

// oversized swells a reply with the kind of debugging output that nobody asked for.
func oversized(s *strike, reply *exchange.Reply, doc gjson.Result) bool {
	const line = "level=debug msg=scanned shard replica=2 rows=1843 cache=miss; "
	path := "debug"
	if doc.IsArray() {
		path = "-1.debug"
	}
	missing := max(cmp.Or(s.Size, 100_000)-len(reply.Body), 0)
	reply.Body, _ = sjson.SetBytes(reply.Body, path, strings.Repeat(line, missing/len(line)+1))
	return true
}
