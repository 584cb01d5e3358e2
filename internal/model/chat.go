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

func (chat) read(body gjson.Result, t *transcript) string {
	malformed := "messages is missing; send a list of at least one"
	body.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "tools":
			for _, tool := range value.Array() {
				t.offer(tool.Get("function"), "parameters")
			}
		case "tool_choice":
			t.choose(value)
		case "response_format":
			t.format = answerSchema(value, value.Get("json_schema.schema"))
		case "stream_options":
			t.wantsUsage = value.Get("include_usage").Bool()
		case "messages":
			for message := range value.Values() {
				malformed = ""
				readChatMessage(message, t)
			}
		}
		return true
	})
	return malformed
}

func readChatMessage(message gjson.Result, t *transcript) {
	switch message.Get("role").Str {
	case "user":
		t.user(textOf(message.Get("content")))
	case "system", "developer":
		t.system(textOf(message.Get("content")))
	case "tool":
		t.result(message.Get("tool_call_id").Str, message)
	case "assistant":
		t.assistant(message.Raw)
		for _, c := range message.Get("tool_calls").Array() {
			t.call(c.Get("id").Str, c.Get("function.name").Str, c.Get("function.arguments").String())
		}
	}
}

// answerSchema gives the schema that a format demands of the answer, if any.
func answerSchema(format, schema gjson.Result) gjson.Result {
	if format.Get("type").Str == "json_object" {
		return gjson.Parse(`{"properties":{"answer":{}}}`)
	}
	return schema
}

func (chat) write(req *exchange.Request, t *transcript, m move) []byte {
	out := fmt.Appendf(make([]byte, 0, 768), `{"id":"chatcmpl-%s","object":"chat.completion","created":%d,"model":%s,`+
		`"choices":[{"index":0,"logprobs":null,"message":{"role":"assistant","refusal":null,`, unique(), req.Time.Unix(), quote(t.model))
	if m.tool == "" {
		out = fmt.Appendf(out, `"content":%s},"finish_reason":"stop"}],`, quote(m.text))
	} else {
		out = fmt.Appendf(out, `"content":null,"tool_calls":[{"id":"call_%s","type":"function","function":{"name":%s,"arguments":%s}}]},`+
			`"finish_reason":"tool_calls"}],`, unique(), quote(m.tool), quote(m.args))
	}
	u := req.Usage
	return fmt.Appendf(out, `"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}}`, u.Input, u.Output, u.Input+u.Output)
}

func (chat) stream(s *events, t *transcript, reply gjson.Result) {
	head := fmt.Sprintf(`{"id":%q,"object":"chat.completion.chunk","created":%d,"model":%s,`, reply.Get("id").Str, reply.Get("created").Int(), quote(t.model))
	delta := func(format string, args ...any) {
		s.send("", `%s"choices":[{"index":0,"finish_reason":null,"delta":{%s}}]}`, head, fmt.Sprintf(format, args...))
	}
	for _, choice := range reply.Get("choices").Array() {
		delta(`"role":"assistant"`)
		if text := choice.Get("message.content"); text.Type == gjson.String {
			for piece := range pieces(text.Str) {
				delta(`"content":%s`, piece)
			}
		}
		for i, c := range choice.Get("message.tool_calls").Array() {
			delta(`"tool_calls":[{"index":%d,"id":%q,"type":"function","function":{"name":%s,"arguments":""}}]`, i, c.Get("id").Str, quote(c.Get("function.name").Str))
			for piece := range pieces(c.Get("function.arguments").Str) {
				delta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, piece)
			}
		}
		s.send("", `%s"choices":[{"index":0,"finish_reason":%q,"delta":{}}]}`, head, choice.Get("finish_reason").Str)
	}
	if t.wantsUsage {
		s.send("", `%s"choices":[],"usage":%s}`, head, cmp.Or(reply.Get("usage").Raw, "null"))
	}
	s.send("", "[DONE]")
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
	requested(u, reply.Get("choices.0.message.tool_calls.#.function.name"), reply.Get("choices.0.delta.tool_calls.#.function.name"))
}
