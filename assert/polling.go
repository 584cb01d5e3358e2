package assert

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
)

// polls reports whether next reads again just what last read, and both were answered in full.
func polls(last, next *results.Call) bool {
	return next.Role != results.Write && last.Confirmed() && next.Confirmed() && sameArgs(last, next)
}

// A reply is a call, with the digest of its result once that was needed.
type reply struct {
	*results.Call
	digest uint64
}

// progressed reports whether polling has found something new.
func (r *reply) progressed(next *reply) bool {
	return r.Result != nil && next.Result != nil && polls(r.Call, next.Call) && !r.sameState(next)
}

// sameState reports whether two results are known, and differ only in what changes with the clock.
func (r *reply) sameState(next *reply) bool {
	return r.Result != nil && next.Result != nil && (bytes.Equal(r.Result, next.Result) || r.state() == next.state())
}

func (r *reply) state() uint64 {
	if r.digest == 0 {
		r.digest = digest("", gjson.ParseBytes(r.Result), 0).sum | 1
	}
	return r.digest
}

// A state is the digest of a part of a result.
type state struct {
	sum   uint64 // of what is neither a time nor a sample of a series
	timed bool   // it holds a time
	other bool   // it holds more than times and numbers
}

func digest(name string, v gjson.Result, depth int) (st state) {
	if v.Type != gjson.JSON || depth == deepest {
		text := v.String()
		_, st.timed = moment(ending, text, time.Time{})
		_, err := strconv.ParseFloat(text, 64)
		if st.other = !st.timed && err != nil; !st.timed && !volatile(name) {
			st.sum = hash(hash(0, name), v.Raw)
		}
		return st
	}
	v.ForEach(func(key, item gjson.Result) bool {
		part := digest(strings.ToLower(key.Str), item, depth+1)
		st.timed, st.other = st.timed || part.timed, st.other || part.other
		if sample := v.IsArray() && part.timed && !part.other; !sample {
			st.sum += part.sum
		}
		return true
	})
	return st
}

// volatile fields of a result differ on every call.
func volatile(name string) bool {
	switch lastWord(name) {
	case "elapsed", "took", "ms", "seconds", "uptime", "age", "q", "query":
		return true
	}
	return name == "request_id" || name == "requestid" || name == "trace_id"
}
