package mocktools

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// A service is a real server that remembers what reached it.
type service struct {
	*httptest.Server
	mu     sync.Mutex
	lines  []string
	header http.Header // of the last request
}

func newService(t *testing.T, handle http.HandlerFunc) *service {
	s := new(service)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.lines, s.header = append(s.lines, strings.TrimSpace(fmt.Sprintln(r.Method, r.RequestURI, string(body), strings.Join(r.TransferEncoding, "")))), r.Header
		s.mu.Unlock()
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		w.Header().Set("Content-Type", "application/json")
		handle(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *service) seen() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lines
}

func (s *service) caller(t *testing.T, specs string) caller {
	return newCaller(t, strings.ReplaceAll(specs, "HOST", s.Listener.Addr().String()))
}

const realTickets = `{create_ticket: {upstream: "http://HOST", real_writes: true}, query_metrics: {upstream: "http://HOST"}}`

func TestNothingIsSentTwice(t *testing.T) {
	for name, call := range map[string]func(caller) result{
		"a keyed POST":  func(c caller) result { return c.keyed("a").file("down") },
		"an empty POST": func(c caller) result { return c.keyed("a").do("POST /tickets", "") },
		"a GET":         func(c caller) result { return c.do("GET /metrics/query?service=a", "") },
	} {
		s := newService(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Die") != "" {
				panic(http.ErrAbortHandler)
			}
			_, _ = io.WriteString(w, "{}")
		})
		c := s.caller(t, realTickets)
		require.Equal(t, 200, call(c).Status)
		died := call(c.with("Die", "yes"))
		require.Equal(t, 502, died.Status)
		require.Equal(t, name != "a GET", died.Effect == results.Unknown, name)
		require.Len(t, s.seen(), 2, name)
		require.NotContains(t, s.seen()[0], "chunked", name)
	}
}

func TestEffectOfARealWrite(t *testing.T) {
	s := newService(t, func(w http.ResponseWriter, r *http.Request) {
		var status int
		var id string
		_, _ = fmt.Sscan(r.Header.Get("Answer"), &status, &id)
		if id == "torn" {
			w.Header().Set("Content-Length", "100")
		}
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Retry-After", "3")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"id":%q}`, id)
	})
	c := s.caller(t, realTickets)
	tests := [][3]string{
		{"a", "201 X-1", "201 created X-1"},
		{"a", "200 X-1", "200 replayed X-1"},
		{"a", "201 X-2", "201 created X-2"}, // the service ignored the key
		{"a", "201", "201 unknown"},
		{"", "201 X-1", "201 created X-1"},
		{"b", "422", "422"},
		{"b", "503", "503 unknown"},
		{"b", "307", "307 unknown"},
		{"b", "201 torn", "502 unknown"},
	}
	for _, test := range tests {
		require.Equal(t, test[2], outcome(c.keyed(test[0]).with("Answer", test[1]).file("down")))
	}
	require.Len(t, s.seen(), len(tests))
	require.Equal(t, `["X-1","X-2","X-1"]`, c.do("GET /tickets?service="+marker, "").get("tickets.#.id"))
	require.Equal(t, 3*time.Second, c.with("Answer", "429").file("down").RetryAfter)

	gone := newService(t, nil)
	gone.Close()
	refused := gone.caller(t, realTickets).file("down")
	require.Equal(t, "502", outcome(refused))
	require.Contains(t, refused.get("error"), "nothing was sent")
}

func TestUpstreamAddresses(t *testing.T) {
	s := newService(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = io.WriteString(packed, `{"ok":true}`)
		packed.Close()
	})
	c := s.caller(t, `
query_metrics: {preset: prometheus, upstream: "http://HOST/prom/?tenant=1"}
get: {route: ["GET /orders/{id}"], upstream: "http://HOST/v2/o/{id}"}
put: {route: ["POST /orders/{id}"], idempotency: replay, upstream: "http://HOST", real_writes: true}`).with("Accept-Encoding", "br, gzip")
	require.Equal(t, "true", c.do("GET /api/v1/query?query=up", "").get("ok"))
	c.call("query_metrics", `{"query":"up","start":1,"end":2,"step":"1s"}`)
	c.do("GET /orders/a%2Fb?x=1", "")
	c.call("get", `{"id":"..","x":[1,2]}`)
	c.call("put", `{"id":"a b?","amount":9007199254740993,"idempotency_key":"k"}`)
	require.Equal(t, []string{
		"GET /prom/api/v1/query?tenant=1&query=up",
		"GET /prom/api/v1/query_range?tenant=1&end=2&query=up&start=1&step=1s",
		"GET /v2/o/a%2Fb?x=1",
		"GET /v2/o/%2E%2E?x=1&x=2",
		`POST /orders/a%20b%3F {"amount":9007199254740993}`,
	}, s.seen())
	require.Equal(t, "k", s.header.Get(keyHeader))
}

func TestKeyOverMCPReachesTheServicesOwnHeader(t *testing.T) {
	s := newService(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") })
	c := s.caller(t, `a: {key: [X-Idempotency-Key, idempotency_key], upstream: "http://HOST", real_writes: true}`)
	c.call("a", `{"idempotency_key":"k"}`)
	require.Equal(t, "k", s.header.Get("X-Idempotency-Key"))

	c.do("POST /a", "")
	require.Equal(t, "0", s.header.Get("Content-Length"), "some servers answer 411 without it")
}

func TestOnlyARealTriggerPages(t *testing.T) {
	s := newService(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"dedup_key":"d"}`) })
	c := s.caller(t, `escalate: {preset: pagerduty, upstream: "http://HOST", real_writes: true}`)
	require.Equal(t, results.NoEffect, c.call("escalate", event("resolve", "d")).Effect)
	require.Equal(t, results.Created, c.call("escalate", event("trigger", "d")).Effect)
}

func TestCredentialsAreForwardedAndNoted(t *testing.T) {
	t.Setenv("STAGING_TOKEN", "from-the-environment")
	s := newService(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "id=from-the-service; Domain=example.com")
		_, _ = io.WriteString(w, `{"access_token":"in-the-reply"}`)
	})
	c := s.caller(t, `
query_metrics: {upstream: "http://HOST/?api_key=in-the-url", headers: {X-Api-Key: "${STAGING_TOKEN}"}}
search_runbooks: {upstream: "http://me:in-the-userinfo@HOST"}`)
	require.NoError(t, c.Ready())
	c.requireSecret(t, "from-the-environment", "in-the-url", "in-the-userinfo")

	c.with("Authorization", "Bearer in-a-header").with("Cookie", "a=in-a-cookie; b=in-another").do("GET /metrics/query?token=in-the-query", "")
	require.Equal(t, "Bearer in-a-header", s.header.Get("Authorization"))
	require.Equal(t, "from-the-environment", s.header.Get("X-Api-Key"))
	c.do("GET /runbooks/search", "")
	require.Equal(t, "Basic bWU6aW4tdGhlLXVzZXJpbmZv", s.header.Get("Authorization"))
	c.requireSecret(t, "in-a-header", "in-a-cookie", "in-another", "in-the-query", "from-the-service", "in-the-reply", "bWU6aW4tdGhlLXVzZXJpbmZv")

	c.Find("query_metrics").Request(nil, &http.Request{URL: new(url.URL), Header: http.Header{"X-Api-Key": {"never-forwarded"}}})
	c.with("Authorization", "Bearer sent-to-a-mock").file("down")
	c.requireSecret(t, "never-forwarded", "sent-to-a-mock")

	require.ErrorContains(t, newCaller(t, `query_metrics: {upstream: "${NOT_SET}"}`).Ready(), "tools.query_metrics.upstream: ${NOT_SET} is not set")
}

func TestModelStreams(t *testing.T) {
	more := make(chan struct{})
	defer close(more)
	s := newService(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: first\n\n")
		w.(http.Flusher).Flush()
		<-more
	})
	for _, base := range []string{"", "/v1", "/openai/v1/"} {
		model, err := ModelUpstream(Spec{Upstream: s.URL + base, Headers: map[string]string{"Authorization": "Bearer real"}}, nil)
		require.NoError(t, err)
		in := httptest.NewRequest("POST", "/v1/messages?beta=true", nil)
		in.Header.Set("Authorization", "Bearer mock")
		r := model(t.Context(), &exchange.Request{Tool: results.Model, HTTP: in, Body: []byte("{}")})
		line, err := bufio.NewReader(r.Stream).ReadString('\n')
		require.NoError(t, err)
		require.Equal(t, "data: first\n", line)
		require.NoError(t, r.Stream.Close())
	}
	require.Equal(t, []string{"POST /v1/messages?beta=true {}", "POST /v1/messages?beta=true {}", "POST /openai/v1/messages?beta=true {}"}, s.seen())
	require.Equal(t, "Bearer real", s.header.Get("Authorization"))
}

func TestMCPUpstream(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "staging"}, nil)
	server.AddTool(&mcp.Tool{Name: "create_ticket", InputSchema: object{"type": "object"}}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		args := gjson.ParseBytes(req.Params.Arguments)
		text := fmt.Sprintf(`{"id":"X-%s","by":%q}`, args.Get(keyArgument), req.Extra.Header.Get("Authorization"))
		return &mcp.CallToolResult{IsError: args.Get("title").Str == "fail", Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	})
	for _, stateless := range []bool{true, false} {
		handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: stateless})
		s := newService(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(strings.NewReader(string(body))); strings.Contains(string(body), `"die"`) {
				panic(http.ErrAbortHandler)
			}
			handler.ServeHTTP(w, r)
		})
		c := s.caller(t, `{create_ticket: {upstream: "http://HOST/mcp", real_writes: true}, escalate: {upstream: "http://HOST/mcp", real_writes: true}}`)
		c = c.with("Authorization", "Bearer in-a-header").with("Mcp-Session-Id", "the agent's")
		first := c.keyed("7").file("down")
		require.Equal(t, "201 created X-7", outcome(first))
		require.Equal(t, "Bearer in-a-header", first.get("by"))
		require.Equal(t, "502 unknown", outcome(c.file("die")))
		require.Equal(t, "201 replayed X-7", outcome(c.call("create_ticket", `{"idempotency_key":"7"}`)))
		require.Equal(t, "500 unknown", outcome(c.file("fail")))
		require.Equal(t, "400", outcome(c.call("escalate", "{}")))
		require.Equal(t, 5, strings.Count(strings.Join(s.seen(), "\n"), `"tools/call"`))
		c.requireSecret(t, "in-a-header")
	}
}
