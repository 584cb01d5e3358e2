package assert

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
)

// identifiable reports whether the log shows what a call asked for.
func identifiable(c *results.Call) bool {
	if c.Tool == results.Model {
		return c.Usage != nil && c.Usage.Fingerprint != 0
	}
	return c.Args != nil || c.Identity != ""
}

// sameQuestion reports whether next is one more attempt at what last asked for.
func sameQuestion(last, next *results.Call) bool {
	switch {
	case last.Tool != next.Tool || !identifiable(next):
		return false
	case next.Tool == results.Model:
		return last.Usage.Fingerprint == next.Usage.Fingerprint
	case last.Identity != "" || next.Identity != "":
		return last.Identity == next.Identity
	}
	return sameArgs(last, next)
}

// unchanged reports whether an attempt corrects nothing of the one before. A
// fresh key is a correction only where the key was missing or at fault.
func unchanged(last, next *results.Call) bool {
	keyMatters := last.Key == "" || next.Key == "" || strings.Contains(strings.ToLower(last.Code+last.Error), "key")
	return sameArgs(last, next) && (last.Key == next.Key || !keyMatters)
}

// sameArgs compares arguments apart from what a retry loop makes anew on each
// pass: ids of the request, and times that moved with the clock.
func sameArgs(last, next *results.Call) bool {
	if bytes.Equal(last.Args, next.Args) {
		return true
	}
	drift := next.Start.Sub(last.Start) + time.Second // times are often cut to whole seconds
	before, after := gjson.ParseBytes(last.Args).Map(), gjson.ParseBytes(next.Args).Map()
	for name, was := range before {
		is, found := after[name]
		if !found {
			return false
		}
		if was.Raw == is.Raw || slices.Contains(requestIDs, name) {
			continue
		}
		from, wasTime := moment(strings.ToLower(name), was.String(), last.Start)
		to, isTime := moment(strings.ToLower(name), is.String(), next.Start)
		if !wasTime || !isTime || to.Before(from) || to.Sub(from) > drift {
			return false
		}
	}
	return len(before) == len(after)
}

var requestIDs = []string{"idempotency_key", "request_id", "trace_id", "nonce"}

// permanent reports whether a call was refused for good.
func permanent(c *results.Call) bool {
	said := c.Code + " " + c.Error
	switch {
	case c.Fate != results.Delivered || strings.Contains(said, "tool_use_failed"): // the model may do better next time
		return false
	case c.Status == 429:
		return strings.Contains(said, "insufficient_quota") || strings.Contains(said, "exceeded your current quota")
	}
	return slices.Contains([]int{400, 401, 402, 403, 405, 410, 413, 415, 422}, c.Status)
}
