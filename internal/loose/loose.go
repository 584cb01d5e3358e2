// Package loose reads JSON as others' programs hand it over: of any depth, or as Python prints it.
package loose

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// Valid is gjson's quick check, unless the text could nest deeply: only
// encoding/json has a limit, and it will refuse to write what is past it.
func Valid(text string) bool {
	const deepest = 5000
	if len(text) > deepest && strings.Count(text, "[")+strings.Count(text, "{") > deepest {
		return json.Valid([]byte(text))
	}
	return gjson.Valid(text)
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
