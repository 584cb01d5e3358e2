package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A shape is a schema without references, cut down to what a mock needs. It
// never asks more of a value than the schema did, so no sound call is refused.
type shape struct {
	kind, format, about string
	enum                []any
	example             any // a scalar
	properties          map[string]*shape
	required            []string
	items               *shape
	readOnly            bool // no argument: only replies hold it, or it is a file
	open                bool // other kinds of value are allowed too
}

// Bounds on a shape, since schemas refer to each other without end.
const (
	deepest    = 3 // levels of objects
	mostShapes = 2000
)

type shaper struct {
	within []string // the references being followed
	made   int
}

func shapeOf(schema node) *shape { return new(shaper).shape(schema, 0) }

func (b *shaper) shape(n node, depth int) *shape {
	s := &shape{properties: map[string]*shape{}}
	b.add(s, n, depth)
	return s
}

// add puts what a schema says into a shape.
func (b *shaper) add(s *shape, n node, depth int) {
	if b.made++; !n.exists() || b.made > mostShapes || n.ref != "" && slices.Contains(b.within, n.ref) {
		return
	}
	b.within = append(b.within, n.ref)
	defer func() { b.within = b.within[:len(b.within)-1] }()

	s.format, s.about = cmp.Or(s.format, n.get("format").text()), cmp.Or(s.about, sentence(n.get("description").text()))
	s.readOnly = s.readOnly || n.get("readOnly").value == true || s.format == "binary" || n.get("type").text() == "file"
	s.open = s.open || n.get("nullable").value == true || n.get("x-nullable").value == true || len(n.get("type").items()) > 1
	for _, kind := range append(n.get("type").items(), n.get("type")) {
		if slices.Contains([]string{"string", "number", "integer", "boolean", "array", "object"}, kind.text()) {
			s.kind = cmp.Or(s.kind, kind.text())
		}
	}
	for _, choice := range n.get("enum").items() {
		s.enum = append(s.enum, scalar(choice.value))
	}
	for _, example := range append(n.get("examples").items(), n.get("example"), n.get("const"), n.get("default")) {
		s.example = cmp.Or(s.example, scalar(example.value))
	}
	for _, name := range n.get("required").items() {
		s.required = append(s.required, name.text())
	}
	if items := n.get("items"); items.exists() {
		s.kind, s.items = "array", b.shape(items, depth)
		s.readOnly = s.readOnly || s.items.format == "binary"
	}
	if properties := n.get("properties"); properties.exists() {
		s.kind = cmp.Or(s.kind, "object")
		for _, name := range properties.keys() {
			if depth < deepest {
				s.properties[name] = b.shape(properties.get(name), depth+1)
			}
		}
	}
	for _, part := range n.get("allOf").items() {
		b.add(s, part, depth)
	}
	for i, choice := range append(n.get("oneOf").items(), n.get("anyOf").items()...) {
		one := b.shape(choice, depth)
		if s.kind == "" { // the first stands for all in a reply
			s.kind, s.format, s.items, s.example, s.open = one.kind, one.format, one.items, one.example, true
		}
		for name, p := range one.properties {
			if p.open = true; s.properties[name] == nil && (i == 0 || depth == 0) {
				s.properties[name] = p
			}
		}
	}
}

// scalar gives a value that JSON can hold and that is safe in a template, or nil.
func scalar(value any) any {
	switch v := value.(type) {
	case string:
		return inert(v)
	case time.Time: // as YAML reads an unquoted date
		return strings.TrimSuffix(v.Format(time.RFC3339), "T00:00:00Z")
	case float64:
		if !math.IsInf(v, 0) && !math.IsNaN(v) {
			return v
		}
	case bool, int:
		return v
	}
	return nil
}

// inert gives a text that holds no placeholder. One pass would leave one in "{{{".
func inert(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "{{", "{ {"), "{{", "{ {")
}

// misfit reports whether a scalar is not of the shape's kind, as is the unquoted 1 in an enum of strings.
func (s *shape) misfit(value any) bool {
	switch value.(type) {
	case nil:
		return true
	case string:
		return s.kind != "" && s.kind != "string"
	case bool:
		return s.kind != "" && s.kind != "boolean"
	}
	return s.kind != "" && s.kind != "integer" && s.kind != "number"
}

// sentence gives the start of a description, on one line.
func sentence(text string) string {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n\n")
	text = strings.Join(strings.Fields(text), " ")
	if end := strings.Index(text, ". "); end > 20 {
		text = text[:end+1]
	}
	return fmt.Sprintf("%.200s", text)
}

// schema gives the JSON Schema of a request's part.
func (s *shape) schema() object {
	out := object{}
	if s.about != "" {
		out["description"] = s.about
	}
	if s.open {
		return out
	}
	if s.kind != "" {
		out["type"] = s.kind
	}
	if s.enum != nil && !slices.ContainsFunc(s.enum, s.misfit) {
		out["enum"] = s.enum
	}
	if s.items != nil {
		out["items"] = s.items.schema()
	}
	properties := object{}
	var required []any
	for _, name := range slices.Sorted(maps.Keys(s.properties)) {
		if p := s.properties[name]; !p.readOnly {
			if properties[name] = p.schema(); slices.Contains(s.required, name) {
				required = append(required, name)
			}
		}
	}
	if len(properties) > 0 {
		out["properties"] = properties
	}
	if required != nil {
		out["required"] = required
	}
	return out
}

// misleading matches the fields that would say that a call failed, or that more pages follow.
var misleading = regexp.MustCompile(`(?i)^(errors?|warnings|partial|next.*|.*cursor)$`)

// sample gives a value for a reply. The outermost list has two items, so that a
// partial reply still has one.
func (s *shape) sample(name string, items int) any {
	switch {
	case s.kind == "object":
		fields := object{}
		for name, p := range s.properties {
			if value := p.sample(name, items); value != nil && !misleading.MatchString(name) {
				fields[inert(name)] = value
			}
		}
		return fields
	case s.kind == "array":
		list := []any{}
		for i := 0; i < items && s.items != nil; i++ {
			if item := s.items.sample(name, 1); item != nil {
				list = append(list, item)
			}
		}
		return list
	case s.kind == "boolean":
		return name == "ok" || name == "success"
	case !s.misfit(s.example):
		return s.example
	case s.enum != nil && !s.misfit(s.enum[0]):
		return s.enum[0]
	case s.kind != "string":
		return object{"integer": 1, "number": 1.5}[s.kind]
	}
	return cmp.Or(object{
		"date-time": "{{now}}", "date": "2026-03-14", "uuid": "00000000-0000-4000-8000-000000000001",
		"email": "user@example.com", "uri": "https://example.com/", "url": "https://example.com/",
	}[s.format], scalar(cmp.Or(name, "text")))
}
