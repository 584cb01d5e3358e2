package assert

import (
	"slices"
	"strings"
	"time"
	"unicode"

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
	tool := hash(0, c.Tool)
	if c.Role == results.Write {
		return gist{exact: hash(tool, c.Identity)}
	}
	r := gistReader{gist: gist{exact: tool}, now: c.Start, marker: marker}
	r.read(tool, exactValue, gjson.ParseBytes(c.Args), 0)
	switch {
	case r.to.IsZero() && !r.from.IsZero():
		r.to = c.Start
	case r.from.IsZero():
		r.from = r.to
	}
	slices.Sort(r.words)
	r.words = slices.Compact(r.words)
	return r.gist
}

type gistReader struct {
	gist
	now    time.Time
	marker string
}

// read adds an argument, given the hash of its path. The items of a list go by the list's name.
func (r *gistReader) read(path uint64, name meaning, v gjson.Result, depth int) {
	if v.Type == gjson.JSON && depth < deepest {
		v.ForEach(func(key, item gjson.Result) bool {
			if field := strings.ToLower(key.Str); field == "" {
				r.read(path, name, item, depth+1)
			} else {
				r.read(hash(path, field), meaningOf(field), item, depth+1)
			}
			return true
		})
		return
	}
	text := strings.TrimSpace(v.String())
	at, isTime := moment(name, text, r.now)
	switch text = strings.ToLower(text); {
	case text == "" || name == incidental || name == requestID:
	case isTime && name == beginning:
		r.from = at
	case isTime:
		r.to = at
	case name != freeText && !strings.Contains(text, " "), strings.ContainsAny(text, "(){}[]=<>"):
		r.exact += hash(path, withoutRanges(text)) // in code, one word changes the question
	default:
		r.readWords(path, text)
	}
}

// readWords takes a word with a digit for an id, which must be equal.
func (r *gistReader) readWords(path uint64, text string) {
	between := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '-' && c != '_' }
	for word := range strings.FieldsFuncSeq(text, between) {
		if word != r.marker && strings.ContainsFunc(word, unicode.IsDigit) {
			r.exact += hash(path, word)
		} else if !slices.Contains(fillers, word) {
			r.words = append(r.words, strings.TrimSuffix(word, "s"))
		}
	}
}

var fillers = []string{"a", "an", "the", "of", "for", "on", "in", "to", "and", "with", "about", "is", "are", "do", "i", "how", "what", "why", "please", "again"}

var queryRange = lazy(`\[(?:\d+(?:ms|[smhdwy]))+\]`)

// withoutRanges drops the [5m] of a query, which is its window.
func withoutRanges(query string) string {
	if !strings.Contains(query, "[") {
		return query
	}
	return queryRange().ReplaceAllString(query, "")
}

// near asks whether two calls with the same exact part ask the same thing. A word
// swapped for another may be a new question, unless it brings the same result.
func (g *gist) near(h *gist) truth {
	common := 0
	for _, word := range g.words {
		_, found := slices.BinarySearch(h.words, word)
		common += oneIf(found)
	}
	switch all := len(g.words) + len(h.words) - common; {
	case !g.overlaps(h), common < all && (common < 2 || 2*common < all):
		return no
	case common == min(len(g.words), len(h.words)): // words were only added or dropped
		return yes
	}
	return maybe
}

// overlaps reports whether two calls ask about much the same time, or one about none.
func (g *gist) overlaps(h *gist) bool {
	if g.to.IsZero() || h.to.IsZero() {
		return true
	}
	shorter := min(g.to.Sub(g.from), h.to.Sub(h.from))
	overlap := min(shorter, g.to.Sub(h.from), h.to.Sub(g.from))
	if shorter > 0 { // relative windows creep between calls, so pages of time may overlap a little
		return overlap >= shorter/4
	}
	return overlap >= -time.Minute
}
