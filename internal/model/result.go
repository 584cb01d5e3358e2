package model

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/loose"
)

// A result is what the model makes of a tool's reply, however a framework wrapped it.
type result struct {
	failed  bool
	partial bool
	empty   bool
	stop    bool   // it says to leave this call alone
	created string // the id in it
	vouched bool   // it says in words that all went well, so no id is needed
	sum     uint64 // of its data
}

// A memo holds the latest results that were read, each in the slot that the hash of its
// content picks. Every request of a turn repeats the results before it, and reading is slow.
type memo [1 << 14]atomic.Pointer[memoEntry]

type memoEntry struct {
	hash uint64
	result
}

func (m *memo) read(content raw) result {
	hash := xxhash.Sum64(content)
	slot := &m[hash%uint64(len(m))]
	entry := slot.Load()
	if entry == nil || entry.hash != hash {
		entry = &memoEntry{hash, readResult(content).result}
		slot.Store(entry)
	}
	return entry.result
}

// A reader is a result in the making.
type reader struct {
	result
	data          string // the reply itself, unwrapped
	sought, found bool   // it has a list of findings; some list holds anything
}

// Only the ends of a text are read as words to the model; its middle is data.
const remark = 300

var words = sync.OnceValue(func() (w struct{ stop, failed, partial, empty, doubt, id *regexp.Regexp }) {
	w.stop = regexp.MustCompile(`\bblocked\b|\b(do not|don't|never) (repeat|retry|call|try|ask|send|make)\b|\bescalate\b|\ba human\b|\bhuman follow`)
	w.failed = regexp.MustCompile(`(?i:^\W*(error($|[:.!]| [^r]| r[^a])|(internal server error|bad gateway|service unavailable|too many requests)\W*$)|` +
		`\b(an error|failed|timed out|timeout\b[^s]|deadline exceeded|try again|unconfirmed|invalid (input|arg)|` +
		`connection (reset|refused|closed|error)|socket hang up|(http|status|code)\W{0,3}[45]\d\d\b))|[a-z](Error|Exception)\b|^(Traceback|Exception|[45]\d\d [A-Z{])`)
	w.partial = regexp.MustCompile(`partial\W{1,5}true|\bpartial (result|data|repl|respon)|\(partial\)`)
	w.empty = regexp.MustCompile(`^(none|null|undefined|no (results?|data|matches)( found)?\.?)$`)
	w.doubt = regexp.MustCompile(`\b(none|null|undefined|unknown|(no|without|missing)( an| its)? id|could not|couldn't|cannot|unable to|was not|wasn't)\b`)
	w.id = regexp.MustCompile(`\b[A-Z][A-Z0-9]*-\d+\b`)
	return w
})

func tellsToStop(text string) bool {
	if len(text) > 2*remark {
		text = text[:remark] + "\n" + lastOf(text, remark)
	}
	// The expression is slow, and most texts have none of its words.
	text = strings.ToLower(text)
	has := func(word string) bool { return strings.Contains(text, word) }
	return slices.ContainsFunc([]string{"blocked", "do not", "don't", "never", "escalate", "human"}, has) && words().stop.MatchString(text)
}

func readResult(content raw) (r reader) {
	if bytes.HasPrefix(content, []byte(`"`)) {
		r.text(strings.TrimSpace(textOf(content)), 0)
	} else {
		r.value(gjson.ParseBytes(content), 0)
	}
	r.empty = r.empty || r.data == "" || r.sought && !r.found && r.created == ""
	r.created = strings.Clone(r.created) // lest it keep the whole content alive
	r.sum = xxhash.Sum64String(r.data)
	return r
}

const deepestWrapper = 8

func (r *reader) value(v gjson.Result, depth int) {
	switch {
	case depth > deepestWrapper:
	case v.Type == gjson.String:
		r.text(strings.TrimSpace(v.Str), depth)
	case v.IsObject():
		r.data = v.Raw
		r.object(v, depth)
	case isParts(v):
		for _, part := range v.Array() {
			r.value(part.Get("text"), depth+1)
		}
	case v.Type != gjson.Null:
		r.data = v.Raw
		r.list(v, true)
	}
}

func isParts(v gjson.Result) bool { return v.IsArray() && isPart(v.Get("0")) }

func isPart(v gjson.Result) bool {
	return v.IsObject() && strings.HasSuffix(v.Get("type").Str, "text") && v.Get("text").Exists()
}

// list notes a list, which may be what the call was after.
func (r *reader) list(v gjson.Result, sought bool) {
	r.sought = r.sought || v.IsArray() && sought
	r.found = r.found || v.IsArray() && filled(v)
}

func filled(v gjson.Result) bool {
	return v.Type == gjson.True || v.Str != "" || v.Type == gjson.JSON && strings.TrimLeft(v.Raw, "[]{} \r\n\t") != ""
}

// text reads words, a document in JSON or as Python prints it, or words around one.
func (r *reader) text(text string, depth int) {
	if strings.HasPrefix(text, `"`) && loose.Valid(text) {
		r.value(gjson.Parse(text), depth+1)
		return
	}
	prose, document := text, ""
	if from, to := strings.IndexAny(text, "{["), strings.LastIndexAny(text, "}]")+1; from >= 0 && to > from {
		if document = text[from:to]; !loose.Valid(document) {
			document = loose.FromPython(document)
		}
		if document != "" {
			prose = strings.TrimSpace(text[:from] + " " + text[to:])
			r.value(gjson.Parse(document), depth+1)
		}
	}
	if prose == "" {
		return
	}
	w, ends := words(), strings.ToLower(firstOf(prose, remark)+"\n"+lastOf(prose[min(remark, len(prose)):], remark))
	opening, _, _ := strings.Cut(firstOf(prose, remark/2), "\n")
	torn := document == "" && strings.HasPrefix(prose, `{"`) // or clipped: data, whatever words it has
	r.stop = r.stop || tellsToStop(prose)
	r.failed = r.failed || !torn && w.failed.MatchString(opening+"\n")
	r.partial = r.partial || w.partial.MatchString(ends)
	if document == "" {
		r.data = cmp.Or(r.data, prose)
		r.empty = w.empty.MatchString(strings.TrimSpace(ends))
		r.created = cmp.Or(r.created, w.id.FindString(firstOf(prose, remark)))
		r.vouched = !torn && !r.empty && !r.partial && !w.doubt.MatchString(ends)
	}
}

// object reads the flags of a reply, and of each wrapper around it.
func (r *reader) object(v gjson.Result, depth int) {
	var wrapped []gjson.Result
	fields := 0
	v.ForEach(func(key, value gjson.Result) bool {
		fields++
		switch name := snake(key.Str); name {
		case "error", "is_error":
			if filled(value) {
				r.failed, r.stop = true, r.stop || tellsToStop(value.String())
			}
		case "ok", "success":
			r.failed = r.failed || value.Type == gjson.False
		case "status", "status_code", "type":
			r.failed = r.failed || value.Num >= 400 && value.Num < 600 || slices.Contains([]string{"error", "error-text", "error-json", "unconfirmed"}, value.Str)
			r.stop = r.stop || value.Str == "blocked"
		case "partial", "warnings":
			r.partial = r.partial || filled(value)
		case "blocked":
			r.stop = r.stop || value.Type == gjson.True
		case "content", "structured_content", "result", "data", "body", "output", "value", "response", "text":
			if value.IsObject() || isParts(value) || strings.HasPrefix(value.Str, "{") || value.Str != "" && (isPart(v) || len(v.Raw) < len(key.Raw)+len(value.Raw)+32) {
				wrapped = append(wrapped, value)
			} else {
				r.list(value, true)
			}
		case "results", "points", "items", "hits", "matches", "values", "series", "documents", "runbooks":
			r.list(value, true)
		default:
			r.list(value, false) // "no open tickets" is a good result
			r.stop = r.stop || tellsToStop(value.Str)
		}
		return true
	})
	r.empty = r.empty || fields == 0
	if !isPart(v) { // whose id is the framework's
		r.created = cmp.Or(r.created, idIn(v, true))
	}
	for _, value := range wrapped {
		r.value(value, depth+1)
	}
}

// idIn finds what a write created, at the top of its reply or one level down.
func idIn(v gjson.Result, descend bool) (id string) {
	best := 0
	v.ForEach(func(key, value gjson.Result) bool {
		name, found, rank := snake(key.Str), "", 0
		if value.Type == gjson.String || value.Type == gjson.Number {
			found = value.String()
		}
		switch {
		case name == "id":
			rank = 4
		case name == "key", name == "dedup_key", name == "number", name == "ticket" && found != "":
			rank = 3
		case strings.HasSuffix(name, "_id") && !slices.Contains([]string{"request_id", "session_id", "trace_id", "call_id", "tool_call_id"}, name):
			rank = 2
		case descend && value.IsObject():
			found, rank = idIn(value, false), 1
		}
		if found != "" && rank > best {
			id, best = found, rank
		}
		return true
	})
	return id
}
