package logs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/setting"
)

// classify reads a span's attributes by the GenAI, OpenInference and OpenLLMetry conventions, among others.
func (r *rawSpan) classify() {
	a := r.attrs
	r.Kind = cmp.Or(r.Kind, r.kindOf(), r.fallback)
	r.Session = a.first("session.id", "traceloop.association.properties.session_id", "langfuse.session.id",
		"traceloop.association.properties.thread_id", "gen_ai.conversation.id", "langsmith.metadata.thread_id")
	r.Version = cmp.Or(r.resource["service.version"], a.first("service.version", "gen_ai.agent.version"))
	r.Status = int(a.number("http.response.status_code", "http.status_code"))
	if cause := a["error.type"]; cause != "" && !strings.Contains(r.Error, cause) {
		r.Error = strings.TrimSuffix(cause+": "+r.Error, ": ")
	}
	input := a.first("gen_ai.tool.call.arguments", "tool_arguments", "gcp.vertex.agent.tool_call_args", "ai.toolCall.args",
		"input.value", "traceloop.entity.input", "langfuse.observation.input")
	output := a.first("gen_ai.tool.call.result", "tool_response", "gcp.vertex.agent.tool_response", "ai.toolCall.result",
		"output.value", "traceloop.entity.output", "langfuse.observation.output")
	unknown := r.partial && r.Kind == "" // its other half will say which reading counts
	if r.Kind == toolSpan || unknown {
		r.readTool(input, output)
	}
	if r.Kind == requestSpan {
		r.Name = a.first("http.request.method", "http.method") + " " + strconv.FormatUint(xxhash.Sum64String(a.first("url.full", "http.url")), 36) // an address may hold a credential
		r.Key = r.header("idempotency-key")
	} else if r.Kind != toolSpan {
		r.readTalk(input, output)
	}
	if r.Kind == modelSpan || unknown {
		r.readModel(output)
	}
}

func (r *rawSpan) kindOf() kind {
	a := r.attrs
	found := kind("")
	for _, word := range [...]string{a["gen_ai.operation.name"], a["openinference.span.kind"], a["traceloop.span.kind"],
		a["langfuse.observation.type"], a["mcp.method.name"], a["ai.operationId"], a["llm.request.type"]} {
		switch strings.ToLower(word) {
		case "execute_tool", "tool", "tools/call", "ai.toolcall":
			return toolSpan
		case "chat", "generate_content", "text_completion", "llm", "completion", "generation":
			found = cmp.Or(found, modelSpan)
		case "invoke_agent", "invoke_workflow", "agent", "workflow", "ai.generatetext", "ai.streamtext":
			found = cmp.Or(found, agentSpan)
		case "chain", "task":
			found = cmp.Or(found, stepSpan)
		}
	}
	switch {
	case found != "" || a.has("gen_ai.operation.name") || a.has("openinference.span.kind"):
		return found
	case a.has("gen_ai.tool.name"), strings.HasPrefix(r.title, "execute_tool "):
		return toolSpan
	case a.first("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens") != "" && a.has("gen_ai.request.model"):
		return modelSpan
	case r.client && a.first("http.request.method", "http.method") != "":
		return requestSpan
	}
	return ""
}

// explain adds the exception that a failed span recorded.
func (r *rawSpan) explain(event attrs) {
	if class := event["exception.type"]; r.Error != "" && class != "" && !strings.Contains(r.Error, class) {
		r.Error = strings.TrimSuffix(class+": "+cmp.Or(event["exception.message"], r.Error), ": ")
	}
}

func (r *rawSpan) header(name string) string {
	const prefix = "http.request.header."
	value := r.attrs.first(prefix+name, prefix+strings.ReplaceAll(name, "-", "_"))
	if strings.HasPrefix(value, "[") {
		return gjson.Get(value, "0").String()
	}
	return value
}

func (r *rawSpan) readTool(input, output string) {
	a := r.attrs
	r.Name = cmp.Or(a.first("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name"), r.title)
	for _, prefix := range [...]string{"execute_tool ", "MCP send ", "tools/call ", "running tool: "} {
		r.Name = strings.TrimPrefix(r.Name, prefix)
	}
	if r.Name == "(merged tools)" || r.Name == "(merged)" { // Google ADK's summary of parallel calls, which have their own spans
		r.Kind = stepSpan
		return
	}
	r.CallID = cmp.Or(r.CallID, a.first("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id"))
	r.Key = cmp.Or(a.first("idempotency_key", "idempotency.key"), r.header("idempotency-key"))
	result, failure := resultIn(output)
	r.Args, r.Result = argumentsIn(input), result
	if r.Kind == toolSpan {
		failure = cmp.Or(failure, failureIn(result))
	}
	if r.Error == "" || r.Error == "error" || r.Error == "tool_error" {
		r.Error = cmp.Or(failure, r.Error)
	}
	// Spans are saved, and a tool's reply may repeat what its arguments held.
	secrets := setting.CredentialsIn(loose.Bytes(r.Args), loose.Bytes(r.Result))
	for _, text := range [...]*string{&r.Args, &r.Result, &r.Error} {
		*text = secrets.RedactText(*text)
	}
}

// readTalk finds the user's prompt and the answer.
func (r *rawSpan) readTalk(input, output string) {
	a := r.attrs
	r.Prompt = cmp.Or(
		said(a.json("gen_ai.input.messages", "pydantic_ai.all_messages", "gcp.vertex.agent.llm_request", "ai.prompt"), true, 0),
		r.numbered("llm.input_messages.", ".message", "user"), r.numbered("gen_ai.prompt.", "", "user"),
		said(gjson.Parse(asJSON(input)), true, 0))
	reply := gjson.Parse(asJSON(output))
	r.Answer = cmp.Or(
		said(a.json("final_result", "gen_ai.output.messages", "gcp.vertex.agent.llm_response", "ai.response.text"), false, 0),
		r.numbered("llm.output_messages.", ".message", "assistant"), r.numbered("gen_ai.completion.", "", "assistant"),
		said(reply, false, 0))
	r.Escalated = a["escalated"] == "true" || reply.IsObject() && reply.Get("escalated").Type == gjson.True
}

// numbered gives a role's last message among attributes such as gen_ai.prompt.3.content.
func (r *rawSpan) numbered(prefix, suffix, role string) (text string) {
	for i := 0; ; i++ {
		message := prefix + strconv.Itoa(i) + suffix
		if !r.attrs.has(message + ".role") {
			return text
		}
		if r.attrs[message+".role"] == role {
			text = cmp.Or(r.attrs.first(message+".content", message+".contents.0.message_content.text"), text)
		}
	}
}

func (r *rawSpan) readModel(output string) {
	a := r.attrs
	r.Input = cmp.Or(r.Input, a.number("gen_ai.usage.input_tokens", "llm.token_count.prompt", "gen_ai.usage.prompt_tokens"))
	r.Output = cmp.Or(r.Output, a.number("gen_ai.usage.output_tokens", "llm.token_count.completion", "gen_ai.usage.completion_tokens"))
	var requested []string
	for name, value := range a {
		if strings.HasSuffix(name, ".name") && strings.Contains(name, ".tool_calls.") &&
			(strings.HasPrefix(name, "llm.output_messages.") || strings.HasPrefix(name, "gen_ai.completion.")) {
			requested = append(requested, value)
		}
	}
	if reply := cmp.Or(a["gen_ai.output.messages"], output); requested == nil && strings.Contains(reply, "tool_call") {
		for name := range gjson.Get(asJSON(reply), `[#.parts.#(type=="tool_call")#.name,generations.0.0.message.kwargs.tool_calls.#.name,`+
			`choices.0.message.tool_calls.#.function.name,additional_kwargs.tool_calls.#.function.name]|@flatten:{"deep":true}`).Values() {
			requested = append(requested, name.Str)
		}
	}
	slices.Sort(requested)
	r.Requested = strings.Join(requested, "\n")
}
