package logs

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/loose"
)

func quote(text string) string { return loose.View(gjson.AppendJSONString(nil, text)) }

// asJSON gives the value that the text spells in JSON or as Python prints it,
// and else the text as a JSON string. It gives nothing for none or a hidden one.
func asJSON(text string) string {
	for range 3 { // exports quote JSON once or twice
		switch text = strings.TrimSpace(text); {
		case text == "" || text == "null" || text == "__REDACTED__":
			return ""
		case !loose.Valid(text):
			return cmp.Or(loose.FromPython(text), quote(text))
		case text[0] != '"':
			return text
		}
		text = gjson.Parse(text).Str
	}
	return quote(text)
}

// asObject gives arguments, which are JSON or none, as an object.
func asObject(value string) string {
	if value == "" || value[0] == '{' {
		return value
	}
	return `{"input":` + value + "}"
}

// argumentsIn takes a tool's arguments out of the wrappers that frameworks put around them.
func argumentsIn(text string) string {
	text = asObject(asJSON(text))
	switch a := members(gjson.Parse(text)); {
	case a.has("kwargs") && a.has("args"):
		positional := a.json("args").Array()
		if text = a["kwargs"]; text == "{}" && len(positional) == 1 && positional[0].IsObject() {
			text = positional[0].Raw
		} else if text == "{}" && len(positional) > 0 {
			text = "" // without their names they cannot say what a write was about
		}
	case a.has("input_str"):
		text = a.first("inputs", "input_str")
	case a["type"] == "tool_call" && a.has("args"):
		text = a["args"]
	case len(a) == 1 && a.has("input"):
		text = a["input"]
	}
	return asObject(asJSON(text))
}

// resultIn does the same for a tool's result, and gives the failure that a wrapper reports.
func resultIn(text string) (result, failure string) {
	failed := false
	for range 6 {
		result = asJSON(text)
		v := gjson.Parse(result)
		if v.IsArray() && v.Get("#").Int() == 1 && strings.HasSuffix(v.Get("0.type").Str, "text") {
			v = v.Get("0")
		}
		a := members(v)
		failed = failed || a.first("isError", "is_error") == "true" || a["type"] == "tool" && a["status"] == "error"
		switch {
		case a.has("lc") && a.has("kwargs"):
			text = a["kwargs"]
		case a["type"] == "tool", strings.HasSuffix(a["type"], "text") && a.has("text"), strings.HasSuffix(v.Get("content.0.type").Str, "text"):
			text = a.first("structuredContent", "structured_content", "content", "text")
		case len(a) == 1 && a.has("result"), a.has("output") && (len(a) == 1 || a.has("kwargs")):
			text = a.first("output", "result")
		default:
			if failed {
				return result, cmp.Or(v.String(), "error")
			}
			return result, ""
		}
	}
	return result, ""
}
