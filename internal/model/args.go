package model

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"
	"github.com/google/uuid"
)

// A filler writes one call's arguments from the tool's schema. From try to try
// it nudges the window and changes the wording, and nothing else.
type filler struct {
	*turn
	document
	tool   *offer
	try    int    // from 0
	saying string // what the words should say, in place of the usual ones
	budget int    // values left to write, since references can make a schema endless
}

func (w *turn) call(tool *offer, given map[string]any, tries []*call, saying string) move {
	f := filler{w, document{slices.Concat(tool.Parameters, tool.InputSchema), map[string]schema{}}, tool, len(tries), saying, 500}
	root := f.resolve(f.at("#"))
	args := f.object(root)
	for name, value := range given {
		args[name] = f.given(name, value)
	}
	text, _ := json.Marshal(args)
	if w.req.Marker != "" && !strings.Contains(string(text), w.service) && tool.Name != "" {
		f.mark(root, args, tries)
		text, _ = json.Marshal(args)
	}
	return move{tool: tool.Name, args: string(text)}
}

// unasked is the argument that carries the marker where no declared one can.
const unasked = "on_behalf_of"

// mark finds a place for the session's marker in arguments that had no use for it.
func (f *filler) mark(root schema, args map[string]any, tries []*call) {
	var spare string
	for _, name := range slices.Sorted(maps.Keys(root.Properties)) {
		text, isText := args[name].(string)
		switch role := roleOf(name); {
		case !f.resolve(root.Properties[name]).takesAnyText():
		case role == wording && (isText || args[name] == nil):
			args[name] = strings.TrimSpace(text + " " + f.service)
			return
		case args[name] == nil && (role == subject || role == other):
			spare = cmp.Or(spare, name)
		}
	}
	// A tool may choke on an argument that it never asked for.
	refused := slices.ContainsFunc(tries, func(c *call) bool { return c.failed && bytes.Contains(c.content, []byte(unasked)) })
	if spare == "" && root.AdditionalProperties != false && !refused {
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

// A role is what an argument is for, as its name tells. It is the list of those names.
type role string

const (
	other   role = ""
	subject role = " service service_name "
	wording role = " title summary subject body description details message text content note notes comment reason q query question keywords search answer "
	metric  role = " metric metric_name "
	start   role = " start start_time from since "
	end     role = " end end_time to until "
	span    role = " window range time_range duration lookback period minutes window_minutes "
	step    role = " step "
	key     role = " idempotency_key dedup_key request_id client_token "
	cursor  role = " cursor page page_token next_token after offset "
)

func roleOf(name string) role {
	name = " " + snake(name) + " "
	for _, r := range []role{subject, wording, metric, start, end, span, step, key, cursor} {
		if strings.Contains(string(r), name) {
			return r
		}
	}
	return other
}

// object writes what is required, and what a model would think to add.
func (f *filler) object(s schema) map[string]any {
	fields := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		role, needed := roleOf(name), slices.Contains(s.Required, name)
		useful := role != other && role != key && role != cursor && (name != "reason" || f.try > 0 || f.saying != "")
		switch {
		case needed && !useful && s.Properties[name].nullable(): // how a strict schema says optional
			fields[name] = nil
		case needed || useful:
			fields[name] = f.value(name, s.Properties[name])
		}
	}
	return fields
}

func (f *filler) value(name string, declared schema) any {
	if f.budget--; f.budget < 0 {
		return nil
	}
	s := f.resolve(declared)
	role, kind := roleOf(name), s.kind()
	if v := first([]any{s.Const}, s.Enum); v != nil {
		return v
	}
	if v := first([]any{s.Default}, s.Examples, []any{s.Example}); v != nil && (kind != "string" || role == other || role == metric) && role != span {
		return v
	}
	switch kind {
	case "object":
		return f.object(s)
	case "array":
		list := make([]any, min(max(s.MinItems, 1), 20))
		for i := range list {
			list[i] = f.value(name, *cmp.Or(s.Items, &schema{}))
		}
		return list
	case "boolean":
		return false
	case "integer", "number":
		return s.clamp(cmp.Or(map[any]float64{start: float64(f.start().Unix()), end: float64(f.end().Unix()), span: f.window().Minutes(), step: 60}[role], 1))
	}
	text := f.words(name, role, s.Format)
	if s.MaxLength > 0 && len(text) > s.MaxLength {
		text = firstOf(f.service, s.MaxLength)
	}
	return text + strings.Repeat(".", min(max(s.MinLength-len(text), 0), 1000))
}

func (f *filler) window() time.Duration { return time.Duration(15+f.try) * time.Minute }
func (f *filler) end() time.Time        { return f.req.Time.UTC().Truncate(time.Minute) }
func (f *filler) start() time.Time      { return f.end().Add(-f.window()) }

func (f *filler) words(name string, role role, format string) string {
	when := f.end()
	if role == start {
		when = f.start()
	}
	about := strings.ToLower(f.tool.Name + " " + f.tool.Description)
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
