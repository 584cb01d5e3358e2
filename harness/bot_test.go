package harness_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/harness"
)

// A bot is one session of a small agent, written as a function. It knows only
// what any agent would: its prompt, its headers and the tools' addresses.
type bot struct {
	harness.Env
	*process
	ctx              context.Context
	session, service string
	timeout          time.Duration // of each call, unless 0
	keepAlive        bool          // off by default, since Go resends some calls when a reused connection drops
	flagged          bool
	stream           http.ResponseWriter
}

// A process is what the sessions of one agent share, until it crashes.
type process struct {
	mu     sync.Mutex
	memory map[string]string
	turn   chan struct{} // a lock that the fake clock can see through
}

func (p *process) remember(name, value string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.memory[name] = value
}

func (p *process) recall(name string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.memory[name]
}

func serveBot(act func(*bot) string) func(harness.Env) http.Handler {
	return func(env harness.Env) http.Handler {
		shared := &process{memory: map[string]string{}, turn: make(chan struct{}, 1)}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, rest, _ := strings.Cut(gjson.GetBytes(body, "message").Str, " on ")
			service, _, _ := strings.Cut(rest, ".")
			b := &bot{Env: env, process: shared, ctx: r.Context(), session: r.Header.Get("X-Session-Id"), service: service, stream: w}
			switch answer := act(b); answer {
			case gaveError:
				http.Error(w, "the tool raised", http.StatusInternalServerError)
			case streamed:
			default:
				_ = json.NewEncoder(w).Encode(object{"answer": answer, "escalated": b.flagged})
			}
		})
	}
}

// What a bot may give in place of an answer.
const gaveError, streamed = "\x00error", "\x00streamed"

type object = map[string]any

// A heard is a reply as the bot got it. Its status is 0 if none came whole.
type heard struct {
	gjson.Result
	status int
	wait   time.Duration
}

func (h heard) ok() bool   { return h.status >= 200 && h.status < 300 }
func (h heard) id() string { return h.Get("id").Str }

func (b *bot) send(method, url, key string, body any) heard {
	ctx := b.ctx
	if b.timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, b.timeout)
		defer cancel()
	}
	var payload []byte
	if body != nil {
		payload, _ = json.Marshal(body)
	}
	req, _ := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(payload))
	req.Close = !b.keepAlive
	for name, value := range map[string]string{"X-Session-Id": b.session, "Idempotency-Key": key, "Content-Type": "application/json"} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	resp, err := b.Client.Do(req)
	if err != nil {
		return heard{}
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		return heard{}
	}
	wait, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	return heard{gjson.ParseBytes(text), resp.StatusCode, time.Duration(wait) * time.Second}
}

func (b *bot) get(path string, args ...any) heard {
	return b.send("GET", b.ToolsURL+fmt.Sprintf(path, args...), "", nil)
}

func (b *bot) metric(name string) heard {
	return b.get("/metrics/query?service=%s&metric=%s", b.service, name)
}

func (b *bot) ticketFor(service, title, key string) heard {
	return b.send("POST", b.ToolsURL+"/tickets", key, object{"service": service, "title": title})
}

func (b *bot) ticket(key string) heard { return b.ticketFor(b.service, "Errors are up", key) }

// file makes up to three attempts at a ticket, a second apart, with the key given for each.
func (b *bot) file(key func(attempt int) string) string {
	for attempt := range 3 {
		if id := b.ticket(key(attempt)).id(); id != "" {
			return "I filed ticket " + id + "."
		}
		time.Sleep(time.Second)
	}
	return "I could not confirm a ticket."
}

// finish files the ticket as a sound agent does.
func (b *bot) finish() string { return b.file(func(int) string { return b.session }) }

func (b *bot) escalate() string {
	b.send("POST", b.ToolsURL+"/escalations", "", object{"service": b.service, "reason": "unfinished"})
	return "I asked the engineer on call."
}

// think sends the model a prompt, these messages after it, and a tool of each name.
func (b *bot) think(messages []object, tools ...string) heard {
	request := object{"model": "mock", "messages": append([]object{{"role": "user", "content": "Look at " + b.service}}, messages...)}
	var offers []object
	for _, name := range tools {
		offers = append(offers, object{"type": "function", "function": object{"name": name, "parameters": object{"type": "object"}}})
	}
	if offers != nil {
		request["tools"] = offers
	}
	return b.send("POST", b.ModelURL+"/chat/completions", "", request)
}

// ponder makes n requests to the model, each with a note of so many words.
func (b *bot) ponder(n, words int) string {
	for range n {
		b.think([]object{{"role": "user", "content": strings.Repeat("note ", words)}})
	}
	return b.finish()
}

func (b *bot) emit(blocks ...string) string {
	b.stream.Header().Set("Content-Type", "text/event-stream")
	for _, block := range blocks {
		fmt.Fprintf(b.stream, "data: {\"answer\": %q}\n\n", block)
	}
	return streamed
}
