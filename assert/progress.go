package assert

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
)

// progressed reports whether polling has found something new.
func progressed(a, b *results.Call) bool {
	return b.Role != results.Write && a.Confirmed() && b.Confirmed() && a.Result != nil && b.Result != nil &&
		bytes.Equal(a.Args, b.Args) && !bytes.Equal(a.Result, b.Result) && state(a) != state(b)
}

// state digests a result, less what changes with the clock alone: times, and
// the samples of a series.
func state(c *results.Call) uint64 {
	var digest func(name string, v gjson.Result) (sum uint64, timed bool)
	digest = func(name string, v gjson.Result) (sum uint64, timed bool) {
		if v.Type != gjson.JSON {
			_, timed = moment("time", v.String(), c.Start)
			if timed || volatile(name) {
				return 0, timed
			}
			return mix(xxhash.Sum64String(name), xxhash.Sum64String(v.Raw)), false
		}
		v.ForEach(func(key, item gjson.Result) bool {
			part, hasTime := digest(strings.ToLower(key.Str), item)
			if timed = timed || hasTime; !hasTime || !v.IsArray() || !sample(item) {
				sum += part
			}
			return true
		})
		return sum, timed
	}
	sum, _ := digest("", gjson.ParseBytes(c.Result))
	return sum
}

// sample reports whether an item holds nothing but numbers and times, at any depth.
func sample(v gjson.Result) (is bool) {
	if v.Type != gjson.JSON {
		_, err := strconv.ParseFloat(v.String(), 64)
		_, timed := moment("time", v.String(), time.Time{})
		return err == nil || timed
	}
	v.ForEach(func(_, item gjson.Result) bool { is = sample(item); return is })
	return is
}

// volatile fields of a result differ on every call.
func volatile(name string) bool {
	return named(name, "elapsed", "took", "ms", "seconds", "uptime", "age", "q", "query") || slices.Contains([]string{"request_id", "requestid", "trace_id"}, name)
}
