package model

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// chat is OpenAI's Chat Completions.
type chat struct{}

func (chat) path() string { return "/chat/completions" }

func (chat) read(body []byte, t *transcript) {
	var in struct {
		settings
		Tools    []struct{ Function offer }
		Messages []struct {
			Role       string
			Content    raw
			ToolCallID string `json:"tool_call_id"`
			ToolCalls  []struct {
				ID       string
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
		Format struct {
			format
			Inner format `json:"json_schema"`
		} `json:"response_format"`
	}
	if !t.begin(decode(body, &in), in.settings, len(in.Messages)) {
		return
	}
	for _, tool := range in.Tools {
		t.offers = append(t.offers, tool.Function)
	}
	t.demand(in.Format.format, in.Format.Inner)
	for _, m := range in.Messages {
		if m.Role == "tool" {
			t.result(m.ToolCallID, m.Content, false)
			continue
		}
		t.closeCalls()
		t.message(m.Role, m.Content)
		for _, c := range m.ToolCalls {
			t.call(c.ID, c.Function.Name, c.Function.Arguments)
		}
	}
}

func (chat) write(req *exchange.Request, t *transcript, m move) []byte {
	u := req.Usage
	head := fmt.Sprintf(`"id":"chatcmpl-%s","created":%d,"model":%s`, unique(), req.Time.Unix(), quote(t.Model))
	usage := fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`, u.Input, u.Output, u.Input+u.Output)
	call := func(args string) string {
		return fmt.Sprintf(`"id":"call_%s","type":"function","function":{"name":%s,"arguments":%s}`, unique(), quote(m.tool), quote(args))
	}
	reason := "stop"
	if m.tool != "" {
		reason = "tool_calls"
	}
	if !t.Stream {
		said := `"content":` + string(quote(m.text))
		if m.tool != "" {
			said = `"content":null,"tool_calls":[{` + call(m.args) + `}]`
		}
		return fmt.Appendf(nil, `{%s,"object":"chat.completion","choices":[{"index":0,"logprobs":null,`+
			`"message":{"role":"assistant","refusal":null,%s},"finish_reason":%q}],%s}`, head, said, reason, usage)
	}

	s := newEvents()
	head += `,"object":"chat.completion.chunk"`
	delta := func(fields string) {
		s.send("", `{%s,"choices":[{"index":0,"finish_reason":null,"delta":{%s}}]}`, head, fields)
	}
	delta(`"role":"assistant"`)
	if m.tool == "" {
		for _, piece := range pieces(m.text) {
			delta(`"content":` + string(piece))
		}
	} else {
		delta(`"tool_calls":[{"index":0,` + call("") + `}]`)
		for _, piece := range pieces(m.args) {
			delta(`"tool_calls":[{"index":0,"function":{"arguments":` + string(piece) + `}}]`)
		}
	}
	s.send("", `{%s,"choices":[{"index":0,"finish_reason":%q,"delta":{}}]}`, head, reason)
	if t.StreamOptions.IncludeUsage == true {
		s.send("", `{%s,"choices":[],%s}`, head, usage)
	}
	s.send("", "[DONE]")
	return s
}

func (chat) refuse(reply *exchange.Reply) []byte {
	kind, code, more := "invalid_request_error", reply.Code, `"param":null`
	switch {
	case code == "insufficient_quota":
		kind = code
	case code == "context_length_exceeded":
		more = `"param":"messages"`
	case code == "tool_use_failed": // as Groq sends it
		more += `,"failed_generation":"<function=unknown>{}</function>"`
	case code == "rate_limit_exceeded":
		kind = "tokens"
	case reply.Status == http.StatusTooManyRequests:
		kind, code = "requests", cmp.Or(code, "rate_limit_exceeded")
	case reply.Status >= 500:
		kind = "server_error"
	}
	quoted := []byte("null")
	if code != "" {
		quoted = quote(code)
	}
	return fmt.Appendf(nil, `{"error":{"message":%s,"type":%q,"code":%s,%s}}`, quote(reply.Error), kind, quoted, more)
}

func (chat) meter(reply gjson.Result, u *results.Usage) {
	// Without include_usage a stream has no counts, and its chunks are about a token each.
	if reply.Get("choices.0.delta").Exists() {
		u.Output++
	}
	if usage := reply.Get("[usage.prompt_tokens,usage.completion_tokens,x_groq.usage.prompt_tokens,x_groq.usage.completion_tokens]").Array(); len(usage) > 1 {
		u.Input, u.Output = int(usage[0].Int()), int(usage[1].Int())
	}
	requested(u, reply.Get("choices.0.[message,delta].0.tool_calls.#.function.name"))
}
