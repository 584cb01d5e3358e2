package protocol

import (
	"cmp"
	"strings"
)

// underV1 completes a base address as OpenAI's clients do.
func underV1(route string) func(string) string {
	return func(path string) string {
		if base := cmp.Or(strings.TrimSuffix(path, "/"), "/v1"); strings.HasSuffix(base, "/v1") {
			return base + route
		}
		return path
	}
}

func openAIChat(stream bool) dialect {
	return dialect{
		Spec:     Spec{Body: object{"model": "agent", "messages": "{{messages}}", "stream": stream}},
		endpoint: underV1("/chat/completions"),
		ends:     true,
		read: func(r *reading, e event) error {
			if problem := e.Get("error"); truthy(problem) {
				return failure(problem)
			}
			if choice := e.Get("choices.0"); choice.Exists() {
				r.add(textOf(choice.Get("message.content")) + choice.Get("message.refusal").Str + textOf(choice.Get("delta.content")))
				reason := choice.Get("finish_reason").Str
				r.done = reason != "" && reason != "tool_calls" // an agent may pass on its own model's steps
			}
			r.done = r.done || e.data == "[DONE]"
			return nil
		},
	}
}

func openAIResponses(stream bool) dialect {
	return dialect{
		Spec:     Spec{Body: object{"model": "agent", "input": "{{messages}}", "stream": stream}},
		endpoint: underV1("/responses"),
		ends:     true,
		read: func(r *reading, e event) error {
			response := e.Result
			switch e.Get("type").Str {
			case "error":
				return failure(e.Result)
			case "response.created":
				r.found = true
			case "response.output_item.added":
				r.next()
			case "response.output_text.delta":
				r.add(e.Get("delta").Str)
			case "response.completed", "response.failed", "response.incomplete":
				response, r.done = e.Get("response"), true
			}
			if problem := response.Get("error"); truthy(problem) {
				return failure(problem)
			}
			if output := response.Get("output"); output.IsArray() && len(r.text) == 0 {
				r.found = true
				for _, message := range output.Get(`#(type=="message")#`).Array() {
					r.next()
					r.add(textOf(message.Get("content")))
				}
			}
			if status := response.Get("status"); status.Str != "" && status.Str != "completed" {
				return unfinished(status.Str, response.Get("incomplete_details.reason").Str)
			}
			return nil
		},
	}
}
