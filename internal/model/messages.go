package model

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
)

// messages is Anthropic's Messages.
type messages struct{}

func (messages) path() string { return "/messages" }

func (messages) read(body []byte, t *transcript) {
	var in struct {
		settings
		Tools    []offer
		Messages []struct {
			Role    string
			Content raw
		}
		Config struct{ Format format } `json:"output_config"`
		Format format                  `json:"output_format"`
	}
	if !t.begin(decode(body, &in), in.settings, len(in.Messages)) {
		return
	}
	t.offers = in.Tools
	t.demand(in.Format, in.Config.Format)
	for i, m := range in.Messages {
		if m.Role == "assistant" && i > 0 && in.Messages[i-1].Role == "user" { // messages of one role in a row count as one
			t.closeCalls()
		}
		if len(m.Content) > 0 && m.Content[0] == '[' {
			readBlocks(m.Role, m.Content, t)
		} else {
			t.message(m.Role, m.Content)
		}
	}
}

func readBlocks(role string, content raw, t *transcript) {
	var blocks []struct {
		Type, ID, Name       string
		Text, Input, Content raw
		ToolUseID            string `json:"tool_use_id"`
		IsError              bool   `json:"is_error"`
	}
	decode(content, &blocks)
	for _, b := range blocks {
		switch b.Type {
		case "text":
			t.message(role, b.Text)
		case "tool_use":
			t.call(b.ID, b.Name, string(b.Input))
		case "tool_result":
			t.result(b.ToolUseID, b.Content, b.IsError)
		}
	}
}

func (messages) write(req *exchange.Request, t *transcript, m move) []byte {
	message := func(content, reason string, output int) []byte {
		return fmt.Appendf(nil, `{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[%s],"stop_reason":%s,"stop_sequence":null,`+
			`"usage":{"input_tokens":%d,"output_tokens":%d,"cache_creation_input_tokens":0,"cache_read_input_tokens":0}}`,
			unique(), quote(t.Model), content, reason, req.Usage.Input, output)
	}
	// The block lacks its last value: whole in a plain reply, and blank in a stream.
	reason, block, whole, blank := `"end_turn"`, `{"type":"text","text":`, string(quote(m.text)), `""`
	delta, text := `"type":"text_delta","text"`, m.text
	if m.tool != "" {
		// Here arguments are always an object, so broken ones take the wrong shape.
		if whole = gjson.Get(m.args, "@ugly").Raw; !strings.HasPrefix(whole, "{") || !loose.Valid(m.args) {
			whole = fmt.Sprintf(`{"arguments":%s}`, quote(m.args))
		}
		reason, block, blank = `"tool_use"`, fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%s,"input":`, unique(), quote(m.tool)), "{}"
		delta, text = `"type":"input_json_delta","partial_json"`, whole
	}
	if !t.Stream {
		return message(block+whole+"}", reason, req.Usage.Output)
	}

	s := newEvents()
	s.send("message_start", `,"message":%s`, message("", "null", 1))
	s.send("content_block_start", `,"index":0,"content_block":%s%s}`, block, blank)
	for _, piece := range pieces(text) {
		s.send("content_block_delta", `,"index":0,"delta":{%s:%s}`, delta, piece)
	}
	s.send("content_block_stop", `,"index":0`)
	s.send("message_delta", `,"delta":{"stop_reason":%s,"stop_sequence":null},"usage":{"output_tokens":%d}`, reason, req.Usage.Output)
	s.send("message_stop", "")
	return s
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
	requested(u, reply.Get(`[content,content_block].@flatten.#(type=="tool_use")#.name`))
}
