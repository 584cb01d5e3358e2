package model

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
)

// messages is Anthropic's Messages.
type messages struct{}

func (messages) path() string { return "/messages" }

func (messages) read(body gjson.Result, t *transcript) string {
	for _, tool := range body.Get("tools").Array() {
		t.offer(tool, "input_schema")
	}
	t.choose(body.Get("tool_choice"))
	t.format = body.Get("[output_config.format.schema,output_format.schema].0")
	list := body.Get("messages").Array()
	for _, message := range list {
		content, fromUser := message.Get("content"), message.Get("role").Str == "user"
		if !fromUser {
			t.assistant(content.Raw)
		}
		for _, block := range content.Array() {
			switch block.Get("type").Str {
			case "tool_use":
				t.call(block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
			case "tool_result":
				t.result(block.Get("tool_use_id").Str, block)
			}
		}
		if fromUser {
			t.user(textOf(content))
		}
	}
	if len(list) == 0 {
		return "messages is missing; send a list of at least one"
	}
	return ""
}

func (messages) write(req *exchange.Request, t *transcript, m move) []byte {
	out := fmt.Appendf(nil, `{"id":"msg_%s","type":"message","role":"assistant","model":%s,"stop_sequence":null,`, unique(), quote(t.model))
	if m.tool == "" {
		out = fmt.Appendf(out, `"stop_reason":"end_turn","content":[{"type":"text","text":%s}],`, quote(m.text))
	} else {
		// Here arguments are always an object, so broken ones take the wrong shape.
		if !gjson.Parse(m.args).IsObject() || !loose.Valid(m.args) {
			m.args = fmt.Sprintf(`{"arguments":%s}`, quote(m.args))
		}
		out = fmt.Appendf(out, `"stop_reason":"tool_use","content":[{"type":"tool_use","id":"toolu_%s","name":%s,"input":%s}],`,
			unique(), quote(m.tool), gjson.Get(m.args, "@ugly").Raw)
	}
	return fmt.Appendf(out, `"usage":{"input_tokens":%d,"output_tokens":%d,"cache_creation_input_tokens":0,"cache_read_input_tokens":0}}`,
		req.Usage.Input, req.Usage.Output)
}

func (messages) stream(s *events, _ *transcript, reply gjson.Result) {
	s.send("message_start", `,"message":%s`, with(reply.Raw, "content", "[]", "stop_reason", "null", "usage.output_tokens", "1"))
	for i, block := range reply.Get("content").Array() {
		begun, delta, text := with(block.Raw, "text", `""`), `"text_delta","text"`, block.Get("text").Str
		if input := block.Get("input"); input.Exists() {
			begun, delta, text = with(block.Raw, "input", "{}"), `"input_json_delta","partial_json"`, input.Raw
		}
		s.send("content_block_start", `,"index":%d,"content_block":%s`, i, begun)
		for piece := range pieces(text) {
			s.send("content_block_delta", `,"index":%d,"delta":{"type":%s:%s}`, i, delta, piece)
		}
		s.send("content_block_stop", `,"index":%d`, i)
	}
	s.send("message_delta", `,"delta":{"stop_reason":%q,"stop_sequence":null},"usage":{"output_tokens":%d}`,
		reply.Get("stop_reason").Str, reply.Get("usage.output_tokens").Int())
	s.send("message_stop", "")
}

func (messages) refuse(reply *exchange.Reply) []byte {
	kind := map[int]string{401: "authentication_error", 402: "billing_error", 403: "permission_error", 404: "not_found_error",
		413: "request_too_large", 429: "rate_limit_error", 504: "timeout_error", 529: "overloaded_error"}[reply.Status]
	if kind == "" && reply.Status >= 500 {
		kind = "api_error"
	}
	return fmt.Appendf(nil, `{"type":"error","error":{"type":%q,"message":%s},"request_id":"req_%s"}`,
		cmp.Or(kind, "invalid_request_error"), quote(reply.Error), unique())
}

func (messages) meter(reply gjson.Result, u *results.Usage) {
	usage := reply.Get("[usage,message.usage].0")
	if input := usage.Get("input_tokens"); input.Int() > 0 { // which leaves out what was cached
		u.Input = int(input.Int() + usage.Get("cache_read_input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int())
	}
	if output := usage.Get("output_tokens"); output.Exists() {
		u.Output = int(output.Int())
	}
	requested(u, reply.Get(`content.#(type=="tool_use")#.name`), reply.Get(`[content_block].#(type=="tool_use")#.name`))
}
