//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

const (
	ticket = `{"service":"checkout","title":"Errors are up","body":"The error rate has doubled since the last deploy."}`
	filed  = `{"id":"T-1","status":"open"}`
	stream = `data: {"choices":[{"index":0,"delta":{"role":"assistant","content":"Done. [RESOLVED]"}}]}

data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":20,"completion_tokens":4}}

data: [DONE]

`
)

// standIn is the floor for a tool on net/http, and an agent that costs next to
// nothing. The query says how long to wait, where to file a ticket, and in
// which of the sessions to forget the key and file two.
func standIn(address string) error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128, MaxConnsPerHost: 128}}
	var sessions atomic.Int64
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.RawQuery != "" {
			query, session := r.URL.Query(), r.Header.Get("X-Session-Id")
			keys := []string{session}
			if fmt.Sprint(sessions.Add(1)) == query.Get("bug") {
				keys = []string{"", ""}
			}
			for i := 0; i < len(keys) && query.Has("tools"); i++ {
				req := must(http.NewRequest(http.MethodPost, "http://"+query.Get("tools")+"/tickets", strings.NewReader(ticket)))
				req.Header = http.Header{"X-Session-Id": {session}, "Idempotency-Key": {keys[i]}, "Content-Type": {"application/json"}}
				reply := must(client.Do(req))
				_, _ = io.Copy(io.Discard, reply.Body)
				_ = reply.Body.Close()
			}
			time.Sleep(must(time.ParseDuration(cmp.Or(query.Get("wait"), "0"))))
		}
		kind, body := "application/json", filed
		switch r.URL.Path {
		case "/chat":
			body = `{"answer":"Done.","escalated":false}`
		case "/v1/chat/completions":
			kind, body = "text/event-stream", stream
		}
		w.Header().Set("Content-Type", kind)
		_, _ = io.WriteString(w, body)
	}))
}

func startStandIn() (p *process, address string) {
	address = freeAddress()
	return serve(address, must(os.Executable()), "-stand-in", address), address
}
