package model

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A toolbox is the tools that a request lets the model call.
type toolbox struct {
	offers []offer
	choice string // anyTool, noTool, the one tool that must be called, or empty
}

const (
	anyTool = "*"
	noTool  = "-"
)

// An offer is one tool, as any of the protocols gives it.
type offer struct {
	Name, Description string
	Parameters        raw
	InputSchema       raw `json:"input_schema"`
}

// choiceIn reads tool_choice, in any provider's form.
func choiceIn(toolChoice raw) string {
	switch choice := gjson.ParseBytes(toolChoice); choice.Str + choice.Get("type").Str {
	case "required", "any":
		return anyTool
	case "none":
		return noTool
	case "function", "tool":
		return choice.Get("name").Str + choice.Get("function.name").Str
	}
	return ""
}

func (t *toolbox) repeatedOffers() (repeated int) {
	seen := make(map[string]bool, len(t.offers))
	for _, o := range t.offers {
		if seen[o.Name] && o.Name != "" { // a provider's own tools may have no name
			repeated++
		}
		seen[o.Name] = true
	}
	return repeated
}

// find gives the offer of a plan's tool, or nil.
func (t *toolbox) find(tool string) *offer {
	at := slices.IndexFunc(t.offers, func(o offer) bool { return o.Name == tool })
	if at < 0 {
		at = slices.IndexFunc(t.offers, func(o offer) bool { return names(o.Name, tool) })
	}
	if at < 0 || t.choice == noTool {
		return nil
	}
	return &t.offers[at]
}

// names reports whether an agent's name for a tool, such as mcp__ops__createTicket, means the plan's.
func names(given, tool string) bool {
	prefix, ok := strings.CutSuffix(snake(given), snake(tool))
	return ok && (prefix == "" || strings.HasSuffix(prefix, "_"))
}

// snake writes a name in lower case, with an underscore between its words.
func snake(name string) string {
	out, wasLower := make([]byte, 0, 64), false
	for _, r := range name {
		if unicode.IsUpper(r) && wasLower {
			out = append(out, '_')
		}
		if wasLower = unicode.IsLower(r); !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = '_'
		}
		out = utf8.AppendRune(out, unicode.ToLower(r))
	}
	return string(out)
}
