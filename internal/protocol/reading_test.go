package protocol

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func stream(events ...string) (body string) {
	for _, e := range events {
		if !strings.HasPrefix(e, "event:") {
			e = "data: " + e
		}
		body += e + "\n\n"
	}
	return body
}

func read(d dialect, body string) (Answer, error) {
	reply := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
	if strings.HasPrefix(body, "data:") || strings.HasPrefix(body, "event:") {
		reply.Header.Set("Content-Type", "text/event-stream; charset=utf-8")
	} else if strings.Contains(body, "}\n{") {
		reply.Header.Set("Content-Type", "application/x-ndjson")
	}
	var r reading
	err := r.reply(&d, reply)
	return r.answer(), err
}

const (
	chat, responses = `{"preset":"openai-chat"}`, `{"preset":"openai-responses"}`
	toAgent, agui   = `{"preset":"a2a"}`, `{"preset":"ag-ui"}`
	graph           = `{"preset":"langgraph"}`
)

var answers = []struct{ spec, body, want string }{
	{`{}`, "\ufeff" + `{"answer":"ab","error":"a remark"}`, "ab"},
	{`{}`, `{"answer":null}`, ""},
	{`{}`, stream(`{"answer":"a"}`, `{"ping":1}`, `{"answer":"b"}`, `[DONE]`), "ab"},
	{`{}`, "data: {\"answer\":\"ab\"}\r\n", "ab"},
	{`{}`, "{\"answer\":\"a\"}\n{\"answer\":\"b\"}\n", "ab"},
	{`{"answer":"$.messages[-1].content"}`, `{"messages":[{"content":"x"},{"content":[{"text":"a"},{"text":"b"}]}]}`, "ab"},
	{`{"answer":"."}`, `plain words`, "plain words"},
	{`{"answer":".","done":"end"}`, stream("a", " 1", "event: end\ndata: bye"), "a 1"},
	{`{"answer":"delta","event":"text-delta","done":"finish"}`, stream(`{"type":"reasoning-delta","delta":"x"}`, `{"type":"text-delta","delta":"ab"}`, `{"type":"finish"}`), "ab"},
	{`{"whole":true}`, stream(`{"answer":"a"}`, `{"answer":"ab"}`), "ab"},
	{`{}`, stream(`{"tool":"search","error":"timed out"}`, `{"answer":"ab"}`), "ab"},
	{chat, stream(`{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`, `{"choices":[{"delta":{"content":"ab"}}]}`, `[DONE]`), "ab"},
	{chat, `{"choices":[{"message":{"content":"ab"}}]}`, "ab"},
	{chat, stream(`{"choices":[]}`, `{"choices":[{"delta":{"content":"a"}}]}`, `{"choices":[{"delta":{"content":"b"},"finish_reason":"stop"}]}`), "ab"},
	{responses, `{"status":"completed","error":null,"output":[{"type":"reasoning"},{"type":"message","content":[{"text":"ab"}]}]}`, "ab"},
	{responses, stream(`{"type":"response.output_text.delta","delta":"ab"}`, `{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"ab"}]}]}}`), "ab"},
	{toAgent, `{"result":{"message":{"parts":[{"text":"ab"}]}}}`, "ab"},
	{toAgent, `{"result":{"kind":"task","status":{"state":"completed","message":{"parts":[{"text":"b"}]}},"artifacts":[{"parts":[{"text":"a"}]}]}}`, "a\nb"},
	{toAgent, stream(`{"result":{"statusUpdate":{"status":{"state":"TASK_STATE_WORKING","message":{"parts":[{"text":"wait"}]}}}}}`,
		`{"result":{"statusUpdate":{"status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"parts":[{"text":"Which?"}]}}}}}`), "Which?"},
	{agui, stream(`{"type":"TEXT_MESSAGE_CHUNK","delta":"a"}`, `{"type":"TEXT_MESSAGE_START"}`, `{"type":"TEXT_MESSAGE_CONTENT","delta":"b"}`, `{"type":"RUN_FINISHED"}`), "a\nb"},
	{agui, stream(`{"type":"TEXT_MESSAGE_CHUNK","messageId":"1","delta":"a"}`, `{"type":"TEXT_MESSAGE_CHUNK","delta":"b"}`,
		`{"type":"TEXT_MESSAGE_CHUNK","messageId":"2","delta":"c"}`, `{"type":"RUN_FINISHED"}`), "ab\nc"},
	{agui, stream(`{"type":"MESSAGES_SNAPSHOT","messages":[{"role":"assistant","content":"Let me look."}]}`,
		`{"type":"MESSAGES_SNAPSHOT","messages":[{"role":"assistant","content":"ab"}]}`, `{"type":"RUN_FINISHED"}`), "ab"},
	{toAgent, stream(`{"result":{"artifactUpdate":{"artifact":{"artifactId":"1","parts":[{"text":"draft"}]}}}}`,
		`{"result":{"artifactUpdate":{"artifact":{"artifactId":"1","parts":[{"text":"ab"}]}}}}`,
		`{"result":{"statusUpdate":{"status":{"state":"TASK_STATE_COMPLETED"}}}}`), "ab"},
	{chat, stream(`{"choices":[{"delta":{"refusal":"No."}}]}`, `[DONE]`), "No."},
	{responses, `{"status":"completed","output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]}`, "No."},
	{graph, `{"messages":[{"type":"human","content":"x"},{"type":"ai","content":"ab"}]}`, "ab"},
	{graph, `{"messages":[{"type":"human","content":"x"}]}`, ""},
	{`{"preset":"langgraph","answer":"report"}`, `{"report":"ab"}`, "ab"},
	{`{"preset":"langgraph","answer":"report","stream":true}`, stream("event: values\ndata: {\"report\":\"a\"}", "event: values\ndata: {\"report\":\"ab\"}"), "ab"},
}

func TestAnswers(t *testing.T) {
	for _, c := range answers {
		answer, err := read(spec(t, c.spec).dialect(), c.body)
		require.NoError(t, err, c.body)
		require.Equal(t, c.want, answer.Text, c.body)
		require.False(t, answer.Escalated)
	}
}

func TestEscalations(t *testing.T) {
	for _, c := range [][2]string{
		{`{}`, `{"answer":"a","escalated":true}`},
		{`{"escalated":"meta.human"}`, stream(`{"answer":"a"}`, `{"meta":{"human":true}}`)},
		{agui, stream(`{"type":"RUN_FINISHED","outcome":{"type":"interrupt"}}`)},
		{graph, `{"__interrupt__":[{"value":"approve?"}]}`},
	} {
		answer, err := read(spec(t, c[0]).dialect(), c[1])
		require.NoError(t, err)
		require.True(t, answer.Escalated, c[1])
	}
}

func TestBadRepliesGiveTheirReason(t *testing.T) {
	for _, c := range []struct {
		spec, body string
		kind       error
		want       string
	}{
		{`{}`, "<!doctype html>\n<p>hi", ErrShape, "a web page"},
		{`{}`, `{"data":{"reply":"hi"}}`, ErrShape, "try agent.protocol: {answer: data.reply}"},
		{`{}`, `{"choices":[{}]}`, ErrShape, "try agent.protocol: openai-chat"},
		{`{}`, stream(`{"start":1}`, `{"token":"hi"}`, `{"end":1}`), ErrShape, "{answer: token}"},
		{`{}`, `hello`, ErrShape, `answer to "."`},
		{`{}`, ``, ErrShape, "(nothing)"},
		{`{}`, strings.Repeat("[", 1<<20), ErrShape, "no answer"},
		{`{}`, `{"answer":"a`, ErrTorn, "not whole"},
		{`{}`, stream(`{"answer":"a"}`) + `data: {"ans`, ErrTorn, "middle of an event"},
		{`{}`, `{"error":"no key"}`, nil, "reported an error: no key"},
		{`{}`, stream(`{"answer":"a"}`, "event: error\ndata: boom"), nil, "boom"},
		{`{"done":"[DONE]"}`, stream(`{"answer":"a"}`), ErrTorn, "before its last event"},
		{`{"error":"failed"}`, `{"answer":"sorry","failed":true}`, nil, "reported an error"},
		{chat, stream(`{"choices":[{"delta":{"content":"a"}}]}`), ErrTorn, "before its last event"},
		{chat, stream(`{"error":{"message":"boom"}}`), nil, "boom"},
		{chat, stream(`{"choices":[{"delta":{"content":"a"}}]}`, "event: error\ndata: boom", `[DONE]`), nil, "boom"},
		{chat, stream(`{"choices":[{"delta":{"content":"a"},"finish_reason":"error"}]}`), nil, "incomplete: error"},
		{chat, `{"choices":[{"message":{"content":"a"},"finish_reason":"length"}]}`, nil, "incomplete: length"},
		{responses, stream(`{"type":"response.created"}`, `{"type":"response.failed","response":{}}`), nil, "failed"},
		{responses, `{"status":"ok","answer":"a"}`, ErrShape, "{answer: answer}"},
		{responses, `{"status":"incomplete","output":[],"incomplete_details":{"reason":"max_output_tokens"}}`, nil, "incomplete: max_output_tokens"},
		{toAgent, `{"error":{"code":-32601,"message":"Method not found"}}`, ErrShape, "other version"},
		{toAgent, `{"result":{"task":{"status":{"state":"TASK_STATE_FAILED"}}}}`, nil, "failed"},
		{toAgent, `{"result":{"task":{"status":{"state":"TASK_STATE_WORKING"}}}}`, nil, "did not wait"},
		{toAgent, stream(`{"result":{"task":{"status":{"state":"TASK_STATE_WORKING"}}}}`), ErrTorn, "before its last event"},
		{agui, stream(`{"type":"RUN_STARTED"}`), ErrTorn, "before its last event"},
		{agui, stream(`{"type":"RUN_ERROR","message":"boom"}`), nil, "boom"},
		{graph, `{"__error__":{"error":"ValueError","message":"boom"}}`, nil, "boom"},
		{`{"preset":"langgraph","answer":"report"}`, `{"messages":[{"type":"ai","content":"x"}]}`, ErrShape, "no answer"},
	} {
		_, err := read(spec(t, c.spec).dialect(), c.body)
		require.ErrorContains(t, err, c.want, c.spec)
		for _, kind := range []error{ErrShape, ErrTorn} {
			require.Equal(t, errors.Is(c.kind, kind), errors.Is(err, kind), err)
		}
	}
}

func TestBadRepliesOverASocket(t *testing.T) {
	for want, h := range map[string]http.HandlerFunc{
		"HTTP 500: it broke": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "it\x1b\nbroke", 500) },
		"agent.url to /new/": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/new/", http.StatusTemporaryRedirect)
		},
		"with no reply": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		ErrTorn.Error(): func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, stream(`{"answer":"a"}`))
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		},
		"limit of 16 MiB": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for err := error(nil); err == nil; {
				_, err = fmt.Fprint(w, stream(`{"answer":"`+strings.Repeat("a", 1<<16)+`"}`))
			}
		},
	} {
		_, err := reach(t, `{}`, "/", h).Send(t.Context(), Message{})
		require.ErrorContains(t, err, want)
	}
}

func TestRepeatedBlocks(t *testing.T) {
	const card = `{"answer":"Here is the card for your order."}`
	message := stream(`{"type":"TEXT_MESSAGE_START"}`, `{"type":"TEXT_MESSAGE_CONTENT","delta":"Here is the card "}`, `{"type":"TEXT_MESSAGE_CONTENT","delta":"for you."}`)
	for _, c := range []struct {
		spec, body string
		want       int
	}{
		{`{}`, strings.Repeat(stream(card), 10), 10},
		{agui, strings.Repeat(message, 4) + stream(`{"type":"RUN_FINISHED"}`), 4},
		{`{}`, strings.Repeat(stream(`{"answer":" the"}`, `{"answer":"| ---------- | ---------- |"}`, `{"status":"still working on your request"}`), 10), 1},
		{`{"whole":true}`, strings.Repeat(stream(card), 10), 0},
	} {
		answer, err := read(spec(t, c.spec).dialect(), c.body)
		require.NoError(t, err)
		require.Equal(t, c.want, answer.Repeats, c.body)
	}
}

// Each of these streams stays open after its events.
func TestFirstOutputAndHangingUp(t *testing.T) {
	for _, c := range []struct {
		events string
		err    error
		hangUp time.Duration
		waited time.Duration // which is no part of the agent's time
	}{
		{stream(`{"answer":"a"}`), context.DeadlineExceeded, time.Minute, 0},
		{stream(`{"answer":"a"}`, `[DONE]`), nil, 2*time.Second + linger, linger},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, hungUp := time.Now(), make(chan time.Time, 1)
			agent, err := New(Spec{}, Target{URL: "http://agent", Dial: func(context.Context, string, string) (net.Conn, error) {
				ours, theirs := net.Pipe()
				go func() { _, _ = io.Copy(io.Discard, theirs); hungUp <- time.Now() }()
				go func() {
					fmt.Fprint(theirs, "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n: ping\n\n")
					time.Sleep(2 * time.Second)
					fmt.Fprint(theirs, c.events)
				}()
				return ours, nil
			}})
			require.NoError(t, err)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			answer, err := agent.Send(ctx, Message{})
			require.ErrorIs(t, err, c.err)
			require.Equal(t, Answer{Text: "a", FirstOutput: 2 * time.Second, Lingered: c.waited}, answer)
			require.Equal(t, c.hangUp, (<-hungUp).Sub(start))
		})
	}
}

func BenchmarkStream(b *testing.B) {
	for name, c := range map[string][3]string{
		"chat":      {chat, `{"id":"chatcmpl-1","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":" word"}}]}`, `[DONE]`},
		"responses": {responses, `{"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"delta":" word"}`, `{"type":"response.completed"}`},
		"text":      {`{"answer":"."}`, " word", `[DONE]`},
	} {
		d, body := spec(b, c[0]).dialect(), strings.Repeat(stream(c[1]), 1000)+stream(c[2])
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := read(d, body)
				require.NoError(b, err)
			}
		})
	}
}

func FuzzReplies(f *testing.F) {
	var dialects []dialect
	for _, c := range answers {
		dialects = append(dialects, spec(f, c.spec).dialect())
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, d := range dialects {
			if _, err := read(d, body); err != nil {
				require.Less(t, len(err.Error()), 1500)
				require.NotContains(t, err.Error(), "\x1b")
			}
		}
	})
}
