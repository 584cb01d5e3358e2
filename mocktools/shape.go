package mocktools

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/setting"
)

// A shape is the common part of a JSON Schema. It gives a query's text its
// types, and checks a call as servers do, to whom null means "left out".
type shape struct {
	kinds      []string // none for any
	enum       []gjson.Result
	longest    int
	properties map[string]*shape
	required   []string
	items      *shape
	takesEmpty bool // "" is a value, and does not stand for none
	harmless   bool // its name is no credential's
}

var anything = new(shape)

func (s *shape) property(name string) *shape { return cmp.Or(s.properties[name], anything) }
func (s *shape) is(kind string) bool         { return slices.Contains(s.kinds, kind) }

type shapeReader struct {
	own     bool // the schema is the user's, so empty text is a value where it asks for text
	partial bool // the schema says more than a shape can
	err     error
}

func (r *shapeReader) read(field string, schema gjson.Result) *shape {
	s := &shape{properties: map[string]*shape{}, items: anything}
	for key, value := range schema.All() {
		switch keyword := key.Str; {
		case keyword == "type":
			for _, kind := range value.Array() {
				s.kinds = append(s.kinds, kind.Str)
				r.err = cmp.Or(r.err, setting.OneOf(field+".type", "type", kind.Str, []string{"string", "number", "integer", "boolean", "array", "object", "null"}))
			}
		case keyword == "properties" && value.IsObject():
			for name, inner := range value.All() {
				p := r.read(field+".properties."+name.Str, inner)
				s.properties[name.Str], p.harmless = p, !setting.IsCredential(name.Str)
			}
		case keyword == "required" && value.IsArray() && len(value.Array()) < 64:
			for name := range value.Values() {
				s.required = append(s.required, name.Str)
			}
		case keyword == "items" && !schema.Get("prefixItems").Exists():
			s.items = r.read(field+".items", value)
		case keyword == "enum" && value.IsArray() && !strings.ContainsAny(value.Raw[1:], "[{"):
			s.enum = value.Array()
		case keyword == "maxLength" && value.Int() > 0:
			s.longest = int(value.Int())
		case !slices.Contains([]string{"description", "title", "default", "examples", "format"}, keyword):
			r.partial = true
		}
	}
	s.takesEmpty = r.own && s.is("string")
	return s
}

// check says what is wrong with a value, after the path to the place: ".order.id must be ...".
func (s *shape) check(raw string) string {
	switch {
	case s.kinds != nil && !s.accepts(raw):
		return " must be of type " + strings.Join(s.kinds, " or ")
	case s.enum != nil && !s.lists(gjson.Parse(raw)):
		return fmt.Sprintf(" must be one of %.300v", s.enum)
	case s.longest > 0 && len(raw) > s.longest && utf8.RuneCountInString(gjson.Parse(raw).Str) > s.longest:
		return fmt.Sprintf(" must have at most %d characters", s.longest)
	case raw[0] == '{' && s != anything:
		return s.checkFields(raw)
	case raw[0] == '[' && s != anything:
		i := 0
		for item := range gjson.Parse(raw).ValuesRaw() {
			if problem := s.items.check(item); problem != "" {
				return "." + strconv.Itoa(i) + problem
			}
			i++
		}
	}
	return ""
}

func (s *shape) checkFields(raw string) (problem string) {
	var present uint64 // a bit for each of s.required
	for name, value := range gjson.Parse(raw).AllRaw() {
		p := s.property(name)
		blank := value == "null" || value == `""` && !p.takesEmpty
		if i := slices.Index(s.required, name); i >= 0 && (!blank || p.kinds == nil || p.is("null")) {
			present |= 1 << i
		}
		if !blank && problem == "" {
			if problem = p.check(value); problem != "" {
				problem = "." + name + problem
			}
		}
	}
	if first := bits.TrailingZeros64(^present); first < len(s.required) {
		return "." + s.required[first] + " is missing or empty"
	}
	return problem
}

func (s *shape) accepts(raw string) bool {
	switch raw[0] {
	case '"':
		return s.is("string")
	case '{':
		return s.is("object")
	case '[':
		return s.is("array")
	case 't', 'f':
		return s.is("boolean")
	case 'n':
		return s.is("null")
	}
	return s.is("number") || s.is("integer") && math.Mod(gjson.Parse(raw).Num, 1) == 0
}

func (s *shape) lists(v gjson.Result) bool {
	return slices.ContainsFunc(s.enum, func(e gjson.Result) bool { return e.Type == v.Type && e.Str == v.Str && e.Num == v.Num })
}

// prune takes out of a decoded value the optional fields that check takes for left out.
func (s *shape) prune(value any) {
	if len(s.properties) == 0 && cmp.Or(s.items, anything) == anything { // as behind a $ref, where it cannot tell which are optional
		return
	}
	switch v := value.(type) {
	case object:
		maps.DeleteFunc(v, func(name string, inner any) bool {
			s.property(name).prune(inner)
			return !slices.Contains(s.required, name) && (inner == nil || inner == "" && !s.property(name).takesEmpty)
		})
	case []any:
		for _, item := range v {
			s.items.prune(item)
		}
	}
}

// appendText writes the values that a query or a path gives one name, as JSON of this shape.
func (s *shape) appendText(out []byte, values []string) []byte {
	if s.is("array") || s.kinds == nil && len(values) > 1 {
		if len(values) == 1 {
			values = strings.Split(values[0], ",")
		}
		out = append(out, '[')
		for i := range values {
			out = append(cmp.Or(s.items, anything).appendText(out, values[i:i+1]), ',')
		}
		return append(out[:len(out)-1], ']')
	}
	text := values[0]
	if s.is("boolean") { // Python writes True
		text = strings.ToLower(text)
	}
	if (s.kinds != nil && !s.is("string") || s.kinds == nil && s.enum != nil && s.lists(gjson.Parse(text))) && checkJSON(text) == "" {
		return append(out, text...)
	}
	return gjson.AppendJSONString(out, values[0])
}
