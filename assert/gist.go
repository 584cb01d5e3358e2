package assert

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"github.com/prometheus/common/model"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
)

// A gist is what a call asks for, apart from how it is put.
type gist struct {
	exact    uint64    // of the tool and all that must be equal, in any order
	words    []string  // of its free text, sorted
	from, to time.Time // its window; equal for one moment, and zero for none
}

func gistOf(c *results.Call, marker string) gist {
	g := gist{exact: xxhash.Sum64String(c.Tool)}
	if c.Role == results.Write {
		g.must("", c.Identity)
		return g
	}
	g.read("", gjson.ParseBytes(c.Args), c.Start, marker)
	switch {
	case g.to.IsZero() && !g.from.IsZero():
		g.to = c.Start
	case g.from.IsZero():
		g.from = g.to
	}
	slices.Sort(g.words)
	g.words = slices.Compact(g.words)
	return g
}

func (g *gist) must(name, value string) {
	g.exact += mix(xxhash.Sum64String(name), xxhash.Sum64String(value))
}

func mix(a, b uint64) uint64 {
	x := (a ^ b<<1 ^ b>>63) * 0x9e3779b97f4a7c15
	return x ^ x>>29
}

func (g *gist) read(name string, v gjson.Result, now time.Time, marker string) {
	if v.Type == gjson.JSON {
		v.ForEach(func(key, item gjson.Result) bool {
			g.read(name+"."+strings.ToLower(key.Str), item, now, marker)
			return true
		})
		return
	}
	text := strings.TrimSpace(v.String())
	last := name[strings.LastIndexByte(strings.TrimRight(name, "."), '.')+1:]
	if text == "" || incidental(last) {
		return
	}
	if at, ok := moment(last, text, now); ok {
		if begins(last) {
			g.from = at
		} else {
			g.to = at
		}
		return
	}
	text = strings.ToLower(text)
	if strings.ContainsAny(text, "(){}[]=<>") || !strings.Contains(text, " ") && !searches(last) {
		g.must(name, withoutRanges(text)) // in code, one word changes the question
		return
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }) {
		if word != marker && strings.ContainsFunc(word, unicode.IsDigit) {
			g.must(name, word)
		} else if !filler(word) {
			g.words = append(g.words, strings.TrimSuffix(word, "s"))
		}
	}
}

// near reports whether two calls with the same exact part ask the same thing:
// their windows overlap, and their words mostly agree.
func (g *gist) near(h *gist, a, b *results.Call) bool {
	if !g.to.IsZero() && !h.to.IsZero() {
		overlap := min(g.to.Sub(h.from), h.to.Sub(g.from), g.to.Sub(g.from), h.to.Sub(h.from))
		shorter := min(g.to.Sub(g.from), h.to.Sub(h.from))
		// Relative windows creep between calls, so pages of time may overlap a little.
		if shorter > 0 && overlap < shorter/4 || overlap < -time.Minute {
			return false
		}
	}
	common := 0
	for _, word := range g.words {
		_, found := slices.BinarySearch(h.words, word)
		common += oneIf(found)
	}
	fewer, all := min(len(g.words), len(h.words)), len(g.words)+len(h.words)-common
	switch {
	case common == all:
		return true
	case common < 2 || 2*common < all:
		return false
	}
	// A word swapped for another may be a new question, unless it brings the same result.
	return common == fewer || a.Result != nil && b.Result != nil && state(a) == state(b)
}

// moment reads a time: now-15m, RFC 3339, or Unix time where the name suggests
// it. That goes back to 2000, where the fake clock of a test begins.
func moment(name, text string, now time.Time) (time.Time, bool) {
	if ago, relative := strings.CutPrefix(text, "now"); relative || text[0:min(1, len(text))] == "-" {
		span, err := model.ParseDuration(strings.TrimPrefix(ago, "-"))
		return now.Add(-time.Duration(span)), text == "now" || err == nil && span > 0
	}
	if len(text) < len("946684800") || text[0] < '0' || text[0] > '9' {
		return time.Time{}, false
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		for n > 1e11 && n < 1e20 {
			n /= 1000
		}
		return time.Unix(int64(n), 0), n > 9e8 && n < 4e9 && (begins(name) || named(name, "end", "to", "until", "time", "timestamp", "at"))
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// withoutRanges drops the [5m] of a query, which is its window.
func withoutRanges(query string) string {
	before, rest, _ := strings.Cut(query, "[")
	span, after, closed := strings.Cut(rest, "]")
	if _, err := model.ParseDuration(span); !closed || err != nil {
		return query
	}
	return before + withoutRanges(after)
}

// named reports whether a name is one of these words, or ends with it.
func named(name string, words ...string) bool {
	return slices.Contains(words, name[strings.LastIndexAny(name, "_-")+1:])
}

func begins(name string) bool {
	return strings.HasPrefix(name, "start") || strings.HasPrefix(name, "from") || named(name, "start", "from", "since", "begin")
}

func searches(name string) bool {
	return named(name, "q", "query", "search", "text", "question", "keywords")
}

// incidental arguments change how much is asked for, or say why, but not what.
func incidental(name string) bool {
	return named(name, "reason", "window", "lookback", "step", "minutes", "hours", "limit", "timeout", "nonce") ||
		slices.Contains([]string{"top_k", "max_results", "time_range"}, name) || slices.Contains(requestIDs, name)
}

func filler(word string) bool {
	return slices.Contains([]string{
		"a", "an", "the", "of", "for", "on", "in", "to", "and", "with", "about", "is", "are", "do", "i", "how", "what", "why", "please", "again",
	}, word)
}
