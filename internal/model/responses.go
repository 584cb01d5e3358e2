package model

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// responses is OpenAI's Responses.
type responses struct{ memory *memory }

func (responses) path() string { return "/responses" }

func (r responses) read(body gjson.Result, t *transcript) (malformed string) {
	if id := body.Get("previous_response_id").Str; id != "" && !r.memory.recall(id, t) {
		t.unseen, malformed = true, fmt.Sprintf("previous response with id %.100q not found; send the whole history as input", id)
	}
	if filled(body.Get("conversation")) {
		t.unseen, malformed = true, "the mock model keeps no conversations; send previous_response_id, or the whole history as input"
	}
	for _, tool := range body.Get("tools").Array() {
		t.offer(tool, "parameters")
	}
	t.choose(body.Get("tool_choice"))
	format := body.Get("text.format")
	t.format, t.forget = answerSchema(format, format.Get("schema")), body.Get("store").Type == gjson.False

	input := body.Get("input")
	if !input.Exists() {
		return "input is missing; send a string or a list of items"
	}
	t.user(input.Str)
	for _, item := range input.Array() {
		switch kind := item.Get("type").Str; cmp.Or(item.Get("role").Str, kind) {
		case "user":
			t.user(textOf(item.Get("content")))
		case "system", "developer":
			t.system(textOf(item.Get("content")))
		case "assistant":
			t.assistant(item.Raw)
		case "function_call":
			t.call(item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").String())
		case "function_call_output":
			t.result(item.Get("call_id").Str, item)
		case "item_reference", "":
			if id := item.Get("id").Str; item.IsObject() && !readItem(id, t) {
				t.unseen, malformed = true, fmt.Sprintf("item with id %.100q not found; send the item itself", id)
			}
		}
	}
	return malformed
}

// itemID holds the whole item, so that a reference to it needs no memory.
func itemID(tail string, m move) string {
	kind, content := "msg", m.text
	if m.tool != "" {
		kind, content = "fc", m.tool+"\n"+m.args
	}
	return kind + "_" + tail + "_" + base64.RawURLEncoding.EncodeToString([]byte(content))
}

func readItem(id string, t *transcript) bool {
	parts := strings.SplitN(id, "_", 3)
	if len(parts) < 3 {
		return false
	}
	content, err := base64.RawURLEncoding.DecodeString(parts[2])
	if tool, args, _ := strings.Cut(string(content), "\n"); parts[0] == "fc" {
		t.call("call_"+parts[1], tool, args)
	} else {
		t.assistant(string(content))
	}
	return err == nil
}

func (r responses) write(req *exchange.Request, t *transcript, m move) []byte {
	// A request that goes on from this one may name its session in no other way.
	tail, u := unique(), req.Usage
	id, item := "resp_"+tail+"."+req.Marker, itemID(tail, m)
	if !t.forget {
		r.memory.keep(id, t, item, u.Input+u.Output)
	}
	out := fmt.Appendf(nil, `{"id":%s,"object":"response","created_at":%d,"model":%s,"status":"completed","error":null,"incomplete_details":null,`+
		`"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"output":[{"id":%q,"status":"completed",`, quote(id), req.Time.Unix(), quote(t.model), item)
	if m.tool == "" {
		out = fmt.Appendf(out, `"type":"message","role":"assistant","content":[{"type":"output_text","text":%s,"annotations":[]}]}],`, quote(m.text))
	} else {
		out = fmt.Appendf(out, `"type":"function_call","call_id":"call_%s","name":%s,"arguments":%s}],`, tail, quote(m.tool), quote(m.args))
	}
	return fmt.Appendf(out, `"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d,"input_tokens_details":{"cached_tokens":0,"cache_write_tokens":0},`+
		`"output_tokens_details":{"reasoning_tokens":0}}}`, u.Input, u.Output, u.Input+u.Output)
}

func (responses) stream(s *events, _ *transcript, reply gjson.Result) {
	sequence := 0
	send := func(name, format string, args ...any) {
		s.send("response."+name, `,"sequence_number":%d,%s`, sequence, fmt.Sprintf(format, args...))
		sequence++
	}
	begun := with(reply.Raw, "status", `"in_progress"`, "output", "[]", "usage", "null")
	send("created", `"response":%s`, begun)
	send("in_progress", `"response":%s`, begun)
	for i, item := range reply.Get("output").Array() {
		at := fmt.Sprintf(`"item_id":%q,"output_index":%d`, item.Get("id").Str, i)
		if args := item.Get("arguments"); args.Exists() {
			send("output_item.added", `"output_index":%d,"item":%s`, i, with(item.Raw, "status", `"in_progress"`, "arguments", `""`))
			for piece := range pieces(args.Str) {
				send("function_call_arguments.delta", `%s,"delta":%s`, at, piece)
			}
			send("function_call_arguments.done", `%s,"name":%s,"arguments":%s`, at, quote(item.Get("name").Str), args.Raw)
		} else {
			send("output_item.added", `"output_index":%d,"item":%s`, i, with(item.Raw, "status", `"in_progress"`, "content", "[]"))
		}
		for j, part := range item.Get("content").Array() {
			at, text := fmt.Sprintf(`%s,"content_index":%d`, at, j), part.Get("text").Str
			send("content_part.added", `%s,"part":%s`, at, with(part.Raw, "text", `""`))
			for piece := range pieces(text) {
				send("output_text.delta", `%s,"logprobs":[],"delta":%s`, at, piece)
			}
			send("output_text.done", `%s,"logprobs":[],"text":%s`, at, quote(text))
			send("content_part.done", `%s,"part":%s`, at, part.Raw)
		}
		send("output_item.done", `"output_index":%d,"item":%s`, i, item.Raw)
	}
	send("completed", `"response":%s`, reply.Raw)
}

func (responses) refuse(reply *exchange.Reply) []byte { return chat{}.refuse(reply) }

func (responses) meter(reply gjson.Result, u *results.Usage) {
	if whole := reply.Get("response"); whole.IsObject() {
		reply = whole
	}
	if usage := reply.Get("usage"); usage.IsObject() {
		u.Input, u.Output = int(usage.Get("input_tokens").Int()), int(usage.Get("output_tokens").Int())
		requested(u, reply.Get(`output.#(type=="function_call")#.name`))
	}
}
