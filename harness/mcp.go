package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
)

const mcpPath = "/mcp"

// mcpServer serves the tools over MCP. The SDK speaks the protocol into a
// buffer, and the reply is then delivered like any other, so that every fault
// of the transport works here too.
type mcpServer struct {
	stage *Stage
	sdk   func() http.Handler

	mu      sync.Mutex
	pending map[string][]*flight // by JSON-RPC id, which repeats across clients
}

// An mcpCall carries one POST into the SDK, and what its tool did back out.
type mcpCall struct {
	visit   *visit
	request *http.Request
	flight  *flight
	reply   exchange.Reply
}

type mcpCallKey struct{}

func newMCP(stage *Stage) *mcpServer {
	m := &mcpServer{stage: stage, pending: map[string][]*flight{}}
	m.sdk = sync.OnceValue(m.build)
	return m
}

func (m *mcpServer) build() http.Handler {
	tools := m.stage.tools
	server := mcp.NewServer(&mcp.Implementation{Name: "badday", Version: m.stage.options.Version},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	for _, tool := range tools.Tools() {
		reads := tool.Role == results.Read
		upstream := m.stage.scenario.Tools[tool.Name].Upstream != ""
		// A write is idempotent only under a key, which a client that retries on this hint may not send.
		hints := &mcp.ToolAnnotations{ReadOnlyHint: reads, IdempotentHint: reads, DestructiveHint: new(upstream && !reads), OpenWorldHint: new(upstream)}
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema, Annotations: hints},
			func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return m.call(ctx.Value(mcpCallKey{}).(*mcpCall), tool, req.Params.Arguments), nil
			})
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, req)
			if list, ok := result.(*mcp.ListToolsResult); ok && list != nil {
				list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), func(t *mcp.Tool) bool { return !tools.Find(t.Name).Listed })
			}
			return result, err
		}
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: limits.RequestBytes})
}

func (m *mcpServer) answer(v *visit, r *http.Request) {
	r.Body = io.NopCloser(bytes.NewReader(v.body))
	switch gjson.GetBytes(v.body, "method").Str {
	case "tools/call":
		m.answerCall(v, r)
		return
	case "notifications/cancelled": // the stateless SDK would hand it to nobody
		m.cancel(v, gjson.GetBytes(v.body, "params.requestId").Raw)
	}
	if bytes.HasPrefix(bytes.TrimSpace(v.body), []byte("[")) {
		http.Error(v, "batches are not supported; send one message in each POST", http.StatusBadRequest)
		return
	}
	m.sdk().ServeHTTP(v, r)
}

func (m *mcpServer) answerCall(v *visit, r *http.Request) {
	call, buffer := &mcpCall{visit: v, request: r}, httptest.NewRecorder()
	m.sdk().ServeHTTP(buffer, r.WithContext(context.WithValue(context.WithoutCancel(r.Context()), mcpCallKey{}, call)))
	reply := exchange.Reply{Status: buffer.Code, Header: buffer.Header(), Body: buffer.Body.Bytes(), Hold: call.reply.Hold, Fate: call.reply.Fate}
	if call.flight != nil {
		call.flight.deliver(v, r, &reply)
		return
	}
	name, problem, status := gjson.GetBytes(v.body, "params.name").Str, results.Malformed, http.StatusBadRequest
	if m.stage.tools.Find(name) == nil {
		problem, status = results.UnknownTool, http.StatusNotFound
	}
	m.stage.refuse(v, name[:min(len(name), 100)], problem, status, cmp.Or(gjson.GetBytes(reply.Body, "error.message").Str, string(reply.Body)))
	setHeader(v.Header(), &reply)
	v.WriteHeader(reply.Status)
	_, _ = v.Write(reply.Body)
}

func (m *mcpServer) call(c *mcpCall, tool *mocktools.Tool, args json.RawMessage) *mcp.CallToolResult {
	req := tool.Request(args, c.request)
	req.MCP, req.HTTP, req.Body = true, c.request, c.visit.body
	c.flight = m.stage.arrive(c.visit, req)
	m.track(c.flight, gjson.GetBytes(c.visit.body, "id").Raw)
	c.reply = c.flight.work(req, tool)
	body := c.reply.Body
	if stream := c.reply.Stream; stream != nil {
		body, _ = io.ReadAll(io.LimitReader(stream, limits.RequestBytes))
		_ = stream.Close()
	}
	if !c.reply.OK() { // MCP has no field for a status or a wait, so the text carries them
		if !gjson.ParseBytes(body).IsObject() {
			body, _ = json.Marshal(map[string]string{"error": string(body)})
		}
		body, _ = sjson.SetBytes(body, "status", c.reply.Status)
		if wait := c.reply.RetryAfter; wait > 0 {
			body, _ = sjson.SetBytes(body, "retry_after", wait.Seconds())
		}
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(body)}}, IsError: !c.reply.OK()}
}

// track keeps a call within reach of a cancellation until it is over.
func (m *mcpServer) track(f *flight, id string) {
	f.after = func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.pending[id] = slices.DeleteFunc(m.pending[id], func(other *flight) bool { return other == f }); len(m.pending[id]) == 0 {
			delete(m.pending, id)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending[id] = append(m.pending[id], f)
}

// cancel marks the call that a notification names. Where clients share an id and
// name no session, it is the oldest, whose timeout comes first.
func (m *mcpServer) cancel(v *visit, id string) {
	m.mu.Lock()
	calls := slices.Clone(m.pending[id])
	m.mu.Unlock()
	for _, f := range calls {
		if (len(v.claims) == 0 || v.claims[0] == f.session.n) && (v.given == "" || v.given == f.session.id) {
			f.cancel()
			return
		}
	}
}
