package protocol

import "strings"

// langGraph runs each session in a thread of its own, which holds its history.
func langGraph(stream bool) dialect {
	body := object{
		"assistant_id":  "agent",
		"input":         object{"messages": []any{object{"role": "user", "content": "{{prompt}}"}}},
		"if_not_exists": "create",
		"on_disconnect": "cancel",
	}
	route := "/threads/{{session}}/runs/wait"
	if stream {
		route, body["stream_mode"] = "/threads/{{session}}/runs/stream", []any{"values"}
	}
	endpoint := func(path string) string {
		if strings.Contains(path, "/runs/") {
			return path
		}
		return strings.TrimSuffix(path, "/") + route
	}
	return dialect{Spec: Spec{Body: body}, endpoint: endpoint, read: readLangGraph}
}

func readLangGraph(r *reading, e event) error {
	if problem := e.Get("__error__"); problem.Exists() {
		return failure(problem)
	}
	switch e.name {
	case "error":
		return failure(e.Result)
	case "", "values":
		if last := e.Get("messages.@reverse.0"); last.Get("type").Str == "ai" || last.Get("role").Str == "assistant" {
			r.set(textOf(last.Get("content")))
		} else if last.Exists() {
			r.set("")
		}
		if truthy(e.Get("__interrupt__")) {
			r.found, r.Escalated = true, true
		}
	}
	return nil
}
