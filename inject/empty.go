package inject

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
)

// empty answers a read with no results, and no word on why.
func empty(ctx context.Context, s *strike, req *exchange.Request) exchange.Reply {
	reply := s.next(ctx, req)
	doc, ok := document(&reply)
	if !ok {
		return reply
	}
	hadList := false
	reply.Body = rewrite(nil, doc, func(v gjson.Result) (string, bool) {
		hadList = hadList || v.IsArray()
		return "[]", v.IsArray()
	})
	if !hadList {
		reply.Body = []byte("{}")
	}
	return s.fired(reply, 0)
}
