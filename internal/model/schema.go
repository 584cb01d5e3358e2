package model

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A schema is as much of a JSON Schema as the mock heeds.
type schema struct {
	Ref                 string `json:"$ref"`
	AnyOf, OneOf, AllOf []schema
	Type                any // a name, or a list of them

	Const, Default, Example any
	Enum, Examples          []any

	Properties           map[string]schema
	Required             []string
	AdditionalProperties any
	Items                *schema
	MinItems             int

	Format, Pattern      string
	MinLength, MaxLength int

	Minimum, Maximum, ExclusiveMinimum, ExclusiveMaximum any
}

// A document is a tool's whole schema, whose parts are decoded as references reach them.
type document struct {
	text  raw
	parts map[string]schema
}

// resolve follows references, and takes the first alternative that is not null.
func (d document) resolve(s schema) schema {
	for range deepestWrapper {
		choices := slices.Concat(s.AnyOf, s.OneOf, s.AllOf)
		switch {
		case s.Properties != nil:
			return s
		case s.Ref != "":
			s = d.at(s.Ref)
		case len(choices) > 0:
			s = choices[max(slices.IndexFunc(choices, func(c schema) bool { return c.Type != "null" }), 0)]
		default:
			return s
		}
	}
	return s
}

func (d document) at(ref string) schema {
	s, ok := d.parts[ref]
	if !ok {
		part := gjson.ParseBytes(d.text)
		for _, name := range strings.Split(ref, "/")[1:] {
			part = part.Get(gjson.Escape(name))
		}
		decode(raw(part.Raw), &s)
		d.parts[ref] = s
	}
	return s
}

func (s schema) types() []any {
	if list, ok := s.Type.([]any); ok {
		return list
	}
	return []any{s.Type}
}

func (s schema) kind() string {
	for _, kind := range s.types() {
		if name, ok := kind.(string); ok && name != "null" {
			return name
		}
	}
	if s.Properties != nil {
		return "object"
	}
	return "string"
}

func (s schema) nullable() bool {
	return slices.Contains(s.types(), any("null")) || slices.ContainsFunc(slices.Concat(s.AnyOf, s.OneOf), schema.nullable)
}

// takesAnyText reports whether words may be added to a value.
func (s schema) takesAnyText() bool {
	return s.kind() == "string" && s.Enum == nil && s.Const == nil && s.Format+s.Pattern == "" && s.MinLength <= 1 && s.MaxLength == 0
}

// clamp gives the number nearest to n that the schema allows.
func (s schema) clamp(n float64) float64 {
	above, hasAbove := s.ExclusiveMinimum.(float64)
	if hasAbove && n <= above {
		n = math.Floor(above) + 1
	}
	if least, ok := s.Minimum.(float64); ok {
		n = max(n, least)
	}
	if most, ok := s.Maximum.(float64); ok {
		n = min(n, most)
	}
	if below, ok := s.ExclusiveMaximum.(float64); ok && n >= below {
		if n = math.Ceil(below) - 1; hasAbove && n <= above {
			n = (above + below) / 2
		}
	}
	return n
}

// first gives the first value that is not nil.
func first(lists ...[]any) any {
	values := slices.Concat(lists...)
	if at := slices.IndexFunc(values, func(v any) bool { return v != nil }); at >= 0 {
		return values[at]
	}
	return nil
}
