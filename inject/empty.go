package inject

import (
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
)

// empty answers a read with no results, and no word on why.
func empty(_ *strike, reply *exchange.Reply, doc gjson.Result) bool {
	hadList := false
	reply.Body = rewrite(nil, doc, func(v gjson.Result) (string, bool) {
		hadList = hadList || v.IsArray()
		return "[]", v.IsArray()
	})
	if !hadList {
		reply.Body = []byte("{}")
	}
	return true
}
