package model

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// responses is OpenAI's Responses.
type responses struct{ memory *memory }

func (responses) path() string { return "/responses" }

func (r responses) read(body []byte, t *transcript) {
	var in struct {
		settings
		Tools []offer
		Input []struct {
			Type, Role, ID, Name, Arguments string
			Content, Output                 raw
			CallID                          string `json:"call_id"`
		}
		Text         struct{ Format format }
		Previous     string `json:"previous_response_id"`
		Conversation any
	}
	if !t.begin(decode(body, &in), in.settings, 1) {
		return
	}
	t.offers = in.Tools
	t.demand(in.Text.Format)
	if in.Previous != "" && !r.memory.recall(in.Previous, t) {
		t.lacks("previous response with id %.100q not found; send the whole history as input", in.Previous)
	}
	if in.Conversation != nil && in.Conversation != "" {
		t.lacks("the mock model keeps no conversations; send previous_response_id, or the whole history as input")
	}
	if len(in.Input) == 0 {
		input := gjson.GetBytes(body, "input")
		if t.message("user", raw(input.Raw)); !input.Exists() && in.Previous == "" {
			t.malformed = "input is missing; send a string or a list of items"
		}
	}
	for _, item := range in.Input {
		switch kind := item.Type; {
		case item.Role != "":
			t.message(item.Role, item.Content)
		case kind == "function_call", kind == "custom_tool_call":
			t.call(item.CallID, item.Name, item.Arguments)
		case kind == "function_call_output", kind == "custom_tool_call_output":
			t.result(item.CallID, item.Output, false)
		case (kind == "item_reference" || kind == "") && !readItem(item.ID, t):
			t.lacks("item with id %.100q not found; send the item itself", item.ID)
		}
	}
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
	if len(parts) < 3 || len(parts[1]) != uniqueLength { // a real model's
		return false
	}
	content, err := base64.RawURLEncoding.DecodeString(parts[2])
	if tool, args, _ := strings.Cut(string(content), "\n"); parts[0] == "fc" {
		t.call("call_"+parts[1], tool, args)
	} else {
		t.message("assistant", content)
	}
	return err == nil
}

func (r responses) write(req *exchange.Request, t *transcript, m move) []byte {
	// A request that goes on from this one may name its session in no other way.
	tail, u := unique(), req.Usage
	id, outputID := "resp_"+tail+"."+req.Marker, itemID(tail, m)
	if t.Store != false {
		r.memory.keep(id, t, outputID, u.Input+u.Output)
	}
	response := func(status, output, usage string) []byte {
		return fmt.Appendf(nil, `{"id":%s,"object":"response","created_at":%d,"model":%s,"status":"%s","error":null,"incomplete_details":null,`+
			`"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"output":[%s],"usage":%s}`, quote(id), req.Time.Unix(), quote(t.Model), status, output, usage)
	}
	part := func(text string) string {
		return `{"type":"output_text","annotations":[],"text":` + string(quote(text)) + "}"
	}
	item := func(status, content, args string) string {
		if m.tool == "" {
			return fmt.Sprintf(`{"id":"%s","status":"%s","type":"message","role":"assistant","content":[%s]}`, outputID, status, content)
		}
		return fmt.Sprintf(`{"id":"%s","status":"%s","type":"function_call","call_id":"call_%s","name":%s,"arguments":%s}`,
			outputID, status, tail, quote(m.tool), quote(args))
	}
	output := item("completed", part(m.text), m.args)
	whole := response("completed", output, fmt.Sprintf(`{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d,`+
		`"input_tokens_details":{"cached_tokens":0,"cache_write_tokens":0},"output_tokens_details":{"reasoning_tokens":0}}`, u.Input, u.Output, u.Input+u.Output))
	if !t.Stream {
		return whole
	}

	s := newEvents()
	sequence := 0
	send := func(name, format string, args ...any) {
		s.send("response."+name, `,"sequence_number":`+strconv.Itoa(sequence)+","+format, args...)
		sequence++
	}
	begun, at := response("in_progress", "", "null"), `"item_id":"`+outputID+`","output_index":0`
	send("created", `"response":%s`, begun)
	send("in_progress", `"response":%s`, begun)
	send("output_item.added", `"output_index":0,"item":%s`, item("in_progress", "", ""))
	if m.tool == "" {
		at += `,"content_index":0`
		send("content_part.added", `%s,"part":%s`, at, part(""))
		for _, piece := range pieces(m.text) {
			send("output_text.delta", `%s,"logprobs":[],"delta":%s`, at, piece)
		}
		send("output_text.done", `%s,"logprobs":[],"text":%s`, at, quote(m.text))
		send("content_part.done", `%s,"part":%s`, at, part(m.text))
	} else {
		for _, piece := range pieces(m.args) {
			send("function_call_arguments.delta", `%s,"delta":%s`, at, piece)
		}
		send("function_call_arguments.done", `%s,"name":%s,"arguments":%s`, at, quote(m.tool), quote(m.args))
	}
	send("output_item.done", `"output_index":0,"item":%s`, output)
	send("completed", `"response":%s`, whole)
	return s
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
