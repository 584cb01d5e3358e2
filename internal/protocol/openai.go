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
	body := object{"model": "agent", "messages": "{{messages}}", "stream": stream}
	return dialect{Spec: Spec{Body: body}, endpoint: underV1("/chat/completions"), read: readChat, ends: true}
}

func readChat(r *reading, e event) error {
	if problem := e.Get("error"); truthy(problem) {
		return failure(problem)
	}
	r.done = e.data == "[DONE]"
	choice := e.Get("choices.0")
	if !choice.Exists() {
		return nil
	}
	for _, said := range []string{"message.content", "message.refusal", "delta.content", "delta.refusal"} {
		r.add(textOf(choice.Get(said)))
	}
	switch reason := choice.Get("finish_reason").Str; reason {
	case "length", "content_filter", "error":
		return unfinished("incomplete", reason)
	case "", "tool_calls", "function_call": // an agent may pass on its own model's steps
	default:
		r.done = true
	}
	return nil
}

func openAIResponses(stream bool) dialect {
	body := object{"model": "agent", "input": "{{messages}}", "stream": stream}
	return dialect{Spec: Spec{Body: body}, endpoint: underV1("/responses"), read: readResponses, ends: true}
}

func readResponses(r *reading, e event) error {
	response, status := e.Result, ""
	switch kind := e.Get("type").Str; kind {
	case "error":
		return failure(e.Result)
	case "response.created":
		r.found = true
	case "response.output_item.added":
		r.next()
	case "response.output_text.delta", "response.refusal.delta":
		r.add(e.Get("delta").Str)
	case "response.completed", "response.failed", "response.incomplete":
		response, status, r.done = e.Get("response"), strings.TrimPrefix(kind, "response."), true
	}
	if problem := response.Get("error"); truthy(problem) {
		return failure(problem)
	}
	if r.streamed && !r.done {
		return nil
	}
	if output := response.Get("output"); output.IsArray() && r.silent() {
		r.found = true
		for _, message := range output.Get(`#(type=="message")#`).Array() {
			r.next()
			r.add(textOf(message.Get("content")))
		}
	}
	if status = cmp.Or(response.Get("status").Str, status); r.found && status != "" && status != "completed" {
		return unfinished(status, response.Get("incomplete_details.reason").Str)
	}
	return nil
}
