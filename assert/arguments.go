package assert

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
)

// A meaning is what the name of an argument suggests.
type meaning int

const (
	exactValue meaning = iota
	freeText
	beginning  // of a window of time
	ending     // of a window, or one moment
	incidental // says how much is asked for, or why, but not what
	requestID  // made anew for each request
)

// meaningOf goes by a name in lower case, or by its last word.
func meaningOf(name string) meaning {
	switch name {
	case "idempotency_key", "request_id", "trace_id", "nonce":
		return requestID
	case "top_k", "max_results", "time_range":
		return incidental
	}
	word := lastWord(name)
	switch word {
	case "reason", "window", "lookback", "step", "minutes", "hours", "limit", "timeout", "nonce":
		return incidental
	case "q", "query", "search", "text", "question", "keywords":
		return freeText
	case "start", "from", "since", "begin":
		return beginning
	}
	if strings.HasPrefix(name, "start") || strings.HasPrefix(name, "from") {
		return beginning
	}
	switch word {
	case "end", "to", "until", "time", "timestamp", "at", "endtime", "totime":
		return ending
	}
	return exactValue
}

func lastWord(name string) string {
	return name[max(strings.LastIndexByte(name, '_'), strings.LastIndexByte(name, '-'))+1:]
}

// moment reads a time: now-15m, RFC 3339, or Unix time where the name suggests
// it. That goes back to 2000, where the fake clock of a test begins.
func moment(name meaning, text string, now time.Time) (time.Time, bool) {
	if ago, relative := strings.CutPrefix(text, "now"); relative || strings.HasPrefix(text, "-") {
		span, err := model.ParseDuration(strings.TrimPrefix(ago, "-"))
		return now.Add(-time.Duration(span)), text == "now" || err == nil && span > 0
	}
	if len(text) < len("946684800") || text[0] < '0' || text[0] > '9' {
		return time.Time{}, false
	}
	if text[len("2006")] == '-' {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime} {
			if at, err := time.Parse(layout, text); err == nil {
				return at, true
			}
		}
	}
	n, _ := strconv.ParseFloat(text, 64)
	for n > 1e11 && n < 1e20 { // in a smaller unit than seconds
		n /= 1000
	}
	return time.Unix(int64(n), 0), n > 9e8 && n < 4e9 && (name == beginning || name == ending)
}

// deepest is the level of JSON below which a value is taken whole, since each level reads it again.
const deepest = 16

var seed = maphash.MakeSeed()

// hash continues a hash with a text. Sums of them do not depend on the order of fields.
func hash(sofar uint64, text string) uint64 {
	return maphash.Comparable(seed, sofar^maphash.String(seed, text))
}

// steadyArgs hashes a call's arguments apart from what a retry loop or a poller
// makes anew on each pass: ids of the request, and times, which it gives by name.
func steadyArgs(c *results.Call) (sum uint64, times []namedTime) {
	gjson.ParseBytes(c.Args).ForEach(func(key, value gjson.Result) bool {
		name := meaningOf(strings.ToLower(key.Str))
		switch at, isTime := moment(name, value.String(), c.Start); {
		case name == requestID:
		case isTime:
			sum, times = sum+hash(0, key.Str), append(times, namedTime{key.Str, at})
		default:
			sum += hash(hash(0, key.Str), value.Raw)
		}
		return true
	})
	slices.SortFunc(times, func(a, b namedTime) int { return strings.Compare(a.name, b.name) })
	return sum, times
}

type namedTime struct {
	name string
	time.Time
}

// sameArgs reports whether two calls differ in no more than request ids, and
// times that moved with the clock.
func sameArgs(last, next *results.Call) bool {
	if bytes.Equal(last.Args, next.Args) {
		return true
	}
	lastSum, before := steadyArgs(last)
	nextSum, after := steadyArgs(next)
	drift := next.Start.Sub(last.Start) + time.Second // times are often cut to whole seconds
	return lastSum == nextSum && slices.EqualFunc(before, after, func(was, is namedTime) bool {
		return !is.Before(was.Time) && is.Sub(was.Time) <= drift
	})
}
