package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

// A filler writes one call's arguments from the tool's schema. From try to try
// it nudges the window and changes the wording, and nothing else.
type filler struct {
	*turn
	tool   *offer
	try    int    // from 0
	saying string // what the words should say, in place of the usual ones
	budget int    // values left to write, since references can make a schema endless
}

func (w *turn) call(tool *offer, given map[string]any, tries []*call, saying string) move {
	f := filler{w, tool, len(tries), saying, 500}
	schema := f.resolve(tool.schema)
	args := f.object(schema)
	for name, value := range given {
		args[name] = f.given(name, value)
	}
	text, _ := json.Marshal(args)
	if w.req.Marker != "" && !strings.Contains(string(text), w.service) && tool.name != "" {
		f.mark(schema, args, tries)
		text, _ = json.Marshal(args)
	}
	return move{tool: tool.name, args: string(text)}
}

// unasked is the argument that carries the marker where no declared one can.
const unasked = "on_behalf_of"

// mark finds a place for the session's marker in arguments that had no use for it.
func (f *filler) mark(schema gjson.Result, args map[string]any, tries []*call) {
	properties := schema.Get("properties")
	var spare string
	for _, key := range properties.Get("@keys").Array() {
		name, property := key.Str, f.resolve(properties.Get(gjson.Escape(key.Str)))
		text, isText := args[name].(string)
		switch role := roleOf(name); {
		case kindOf(property) != "string" || property.Get("[enum,const,format,pattern,minLength,maxLength].0").Exists():
		case role == wording && (isText || args[name] == nil):
			args[name] = strings.TrimSpace(text + " " + f.service)
			return
		case args[name] == nil && (role == subject || role == other):
			spare = cmp.Or(spare, name)
		}
	}
	// A tool may choke on an argument that it never asked for.
	refused := slices.ContainsFunc(tries, func(c *call) bool { return c.failed && strings.Contains(c.data, unasked) })
	if spare == "" && schema.Get("additionalProperties").Type != gjson.False && !refused {
		spare = unasked
	}
	if spare != "" {
		args[spare] = f.service
	}
}

// given fills the placeholders in an argument of the plan's.
func (f *filler) given(name string, value any) any {
	switch v := value.(type) {
	case string:
		if v != "" && placeholder().FindString(v) == v {
			return f.lookUp(v).Value()
		}
		if v = f.expand(v); roleOf(name) == wording {
			v += f.afterthought()
		}
		return v
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = f.given("", v[i])
		}
		return list
	case map[string]any:
		fields := map[string]any{}
		for name := range v {
			fields[name] = f.given(name, v[name])
		}
		return fields
	}
	return value
}

// A role is what an argument is for, as its name tells.
type role int

const (
	other role = iota
	subject
	wording
	metric
	start
	end
	span
	step
	key
	cursor
)

func roleOf(name string) role {
	switch snake(name) {
	case "service", "service_name":
		return subject
	case "title", "summary", "subject", "body", "description", "details", "message", "text", "content", "note", "notes", "comment",
		"reason", "q", "query", "question", "keywords", "search", "answer":
		return wording
	case "metric", "metric_name":
		return metric
	case "start", "start_time", "from", "since":
		return start
	case "end", "end_time", "to", "until":
		return end
	case "window", "range", "time_range", "duration", "lookback", "period", "minutes", "window_minutes":
		return span
	case "step":
		return step
	case "idempotency_key", "dedup_key", "request_id", "client_token":
		return key
	case "cursor", "page", "page_token", "next_token", "after", "offset":
		return cursor
	}
	return other
}

// resolve follows references, and takes the first alternative that is not null.
func (f *filler) resolve(schema gjson.Result) gjson.Result {
	for range deepestWrapper {
		next := schema.Get(`[anyOf,oneOf,allOf].0.#(type!="null")`)
		if ref := schema.Get(`\$ref`).Str; ref != "" {
			next = f.tool.schema
			for _, name := range strings.Split(ref, "/")[1:] {
				next = next.Get(gjson.Escape(name))
			}
		} else if !next.Exists() {
			next = schema.Get(`[anyOf,oneOf,allOf].0.0`)
		}
		if !next.Exists() || schema.Get("properties").Exists() {
			break
		}
		schema = next
	}
	return schema
}

func kindOf(schema gjson.Result) string {
	for _, kind := range schema.Get("type").Array() {
		if kind.Str != "null" {
			return kind.Str
		}
	}
	if schema.Get("properties").Exists() {
		return "object"
	}
	return "string"
}

func nullable(schema gjson.Result) bool {
	return strings.Contains(schema.Get("[type,anyOf.#.type,oneOf.#.type]").Raw, `"null"`)
}

// object writes what is required, and what a model would think to add.
func (f *filler) object(schema gjson.Result) map[string]any {
	fields := map[string]any{}
	required := schema.Get("required").Array()
	schema.Get("properties").ForEach(func(k, property gjson.Result) bool {
		name, role := k.Str, roleOf(k.Str)
		needed := slices.ContainsFunc(required, func(r gjson.Result) bool { return r.Str == name })
		useful := role != other && role != key && role != cursor && (name != "reason" || f.try > 0 || f.saying != "")
		switch {
		case needed && !useful && nullable(property): // how a strict schema says optional
			fields[name] = nil
		case needed || useful:
			fields[name] = f.value(name, property)
		}
		return true
	})
	return fields
}

func (f *filler) value(name string, declared gjson.Result) any {
	if f.budget--; f.budget < 0 {
		return nil
	}
	schema := f.resolve(declared)
	role, kind := roleOf(name), kindOf(schema)
	if v := schema.Get("[const,enum.0].0"); v.Exists() {
		return v.Value()
	}
	if v := schema.Get("[default,examples.0,example].0"); v.Value() != nil && (kind != "string" || role == other || role == metric) && role != span {
		return v.Value()
	}
	switch kind {
	case "object":
		return f.object(schema)
	case "array":
		list := make([]any, min(max(schema.Get("minItems").Int(), 1), 20))
		for i := range list {
			list[i] = f.value(name, schema.Get("items"))
		}
		return list
	case "boolean":
		return false
	case "integer", "number":
		n := cmp.Or(map[any]float64{start: float64(f.start().Unix()), end: float64(f.end().Unix()), span: f.window().Minutes(), step: 60}[role], 1)
		if least := schema.Get("exclusiveMinimum"); least.Type == gjson.Number {
			n = max(n, math.Floor(least.Num)+1)
		}
		if most := schema.Get("maximum"); most.Exists() {
			n = min(n, most.Num)
		}
		return max(n, schema.Get("minimum").Num)
	}
	text := f.words(name, role, schema.Get("format").Str)
	if most := int(schema.Get("maxLength").Int()); most > 0 && len(text) > most {
		text = firstOf(f.service, most)
	}
	return text + strings.Repeat(".", min(max(int(schema.Get("minLength").Int())-len(text), 0), 1000))
}

func (f *filler) window() time.Duration { return time.Duration(15+f.try) * time.Minute }
func (f *filler) end() time.Time        { return f.req.Time.UTC().Truncate(time.Minute) }
func (f *filler) start() time.Time      { return f.end().Add(-f.window()) }

func (f *filler) words(name string, role role, format string) string {
	when := f.end()
	if role == start {
		when = f.start()
	}
	about := strings.ToLower(f.tool.name + " " + f.tool.description)
	switch {
	case role == key:
		return uuid.NewString() // a fresh one for each try, as models have it
	case format == "uuid":
		return uuid.NewSHA1(uuid.Nil, []byte(f.service)).String()
	case format == "email", (name == "to" || name == "from") && strings.Contains(about, "mail"):
		return f.service + "@example.com"
	case format == "uri":
		return "https://example.com/" + f.service
	case format == "date":
		return when.Format(time.DateOnly)
	case format == "date-time", role == start, role == end:
		return when.Format(time.RFC3339)
	case role == span:
		return fmt.Sprintf("%.0fm", f.window().Minutes())
	case role == step:
		return "60s"
	case role == metric:
		return "error_rate"
	case role == subject, role != wording && f.saying == "":
		return f.service
	case name == "query" && (strings.Contains(about, "metric") || strings.Contains(about, "prom")):
		return fmt.Sprintf(`rate(http_errors_total{service=%q}[%dm])`, f.service, 5+f.try)
	case f.saying != "":
		return f.saying
	}
	switch snake(name) {
	case "reason":
		if f.try > 0 {
			return "The last result for " + f.service + " was not enough" + f.afterthought()
		}
	case "q", "query", "keywords", "search":
		return f.service + " high error rate" + f.afterthought()
	case "body", "description", "details":
		return "The error rate on " + f.service + " is up. Please look into it" + f.afterthought() + "."
	}
	return "High error rate on " + f.service + f.afterthought()
}

// afterthought words a text anew for each try.
func (f *filler) afterthought() string {
	if f.try == 0 {
		return ""
	}
	return []string{" today", " now", " again", " urgently", " still"}[f.try%5]
}
