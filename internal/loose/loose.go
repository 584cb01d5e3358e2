// Package loose reads JSON as others' programs hand it over: of any depth, or as Python prints it.
package loose

import (
	"strings"
	"unsafe"

	json "github.com/goccy/go-json"
	"github.com/tidwall/gjson"
)

// Parse is gjson.ParseBytes without its copy. The strings of the result share
// the text's memory, so clone one that is to outlive it.
func Parse(text []byte) gjson.Result { return gjson.Parse(View(text)) }

// View gives bytes as a string without copying them. They must not change while it is in use.
func View(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// Bytes is the reverse of View. Nothing may write to the result.
func Bytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// Valid reports whether the text is JSON. Its limit on depth is below that of
// encoding/json, which would refuse to write the text again inside other values.
func Valid(text string) bool { return !Deeper(text, 5000) && json.Valid(Bytes(text)) }

// Deeper reports whether JSON is nested more than so many levels deep.
func Deeper(text string, levels int) bool {
	if len(text) <= levels || strings.Count(text, "[")+strings.Count(text, "{") <= levels {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= levels; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > levels
}

// FromPython rewrites a printed dict or list as JSON. It gives "" if the text is neither.
func FromPython(text string) string {
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return ""
	}
	out := make([]byte, 0, len(text))
	var open byte
	for i := 0; i < len(text); i++ {
		switch c, rest := text[i], text[i:]; {
		case open == 0 && (c == '\'' || c == '"'), open != 0 && c == open:
			open ^= c
			out = append(out, '"')
		case open != 0 && c == '"':
			out = append(out, `\"`...)
		case open != 0 && strings.HasPrefix(rest, `\'`):
			out, i = append(out, '\''), i+1
		case open != 0 && strings.HasPrefix(rest, `\x`):
			out, i = append(out, `\u00`...), i+1
		case open != 0 && c == '\\' && len(rest) > 1:
			out, i = append(out, rest[:2]...), i+1
		case open != 0:
			out = append(out, c)
		case strings.HasPrefix(rest, "None"):
			out, i = append(out, "null"...), i+3
		case strings.HasPrefix(rest, "NaN"), strings.HasPrefix(rest, "nan"):
			out, i = append(out, "null"...), i+2
		case strings.HasPrefix(rest, "Infinity"):
			out, i = append(out, "1e308"...), i+7
		case c == 'T', c == 'F':
			out = append(out, c+'a'-'A')
		case c == '(':
			out = append(out, '[')
		case c == ')':
			out = append(out, ']')
		default:
			out = append(out, c)
		}
	}
	if text = string(out); !Valid(text) {
		return ""
	}
	return text
}
