package logs

import (
	"cmp"
	"maps"

	"github.com/tidwall/gjson"
)

// said gives the last thing that the user, or else the assistant, says in a
// value, which may be text, a message, a list of them or an object around one.
func said(v gjson.Result, user bool, depth int) string {
	const deepest = 10
	switch {
	case depth > deepest:
		return ""
	case v.Type == gjson.String:
		return v.Str
	case v.IsArray():
		items := v.Array()
		for i := len(items) - 1; i >= 0; i-- {
			if text := said(items[i], user, depth+1); text != "" {
				return text
			}
		}
		return ""
	}
	raw := attrs{}
	if v.IsObject() {
		maps.Insert(raw, v.AllRaw())
	}
	switch role := cmp.Or(gjson.Parse(raw["role"]).Str, gjson.Parse(raw["type"]).Str); role {
	case "user", "human", "assistant", "ai", "model":
		if user != (role == "user" || role == "human") {
			return ""
		}
	case "system", "developer", "tool", "tool_result", "tool_call", "tool_call_response", "thinking", "reasoning":
		return ""
	}
	names := []string{"answer", "final_output", "messages", "message", "choices", "generations", "content", "parts", "text", "output", "outputs", "result", "response", "data", "kwargs"}
	if user {
		names = []string{"messages", "new_message", "message", "prompt", "question", "query", "task", "contents", "content", "parts", "text", "input", "inputs", "data", "args", "kwargs"}
	}
	for _, name := range names {
		if raw.has(name) {
			if text := said(gjson.Parse(raw[name]), user, depth+1); text != "" {
				return text
			}
		}
	}
	return ""
}
