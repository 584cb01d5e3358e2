package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
)

const mcpPath = "/mcp"

// mcpServer serves the tools over MCP. The SDK speaks the protocol; to a tool's
// call it gives an envelope, which is filled and delivered like any other reply,
// so that every fault of the transport works here too.
type mcpServer struct {
	stage *Stage
	sdk   func() http.Handler

	mu        sync.Mutex
	pending   map[string][]*flight // by JSON-RPC id, which repeats across clients
	envelopes map[string]*envelope // by the form of the request
}

func newMCP(stage *Stage) *mcpServer {
	m := &mcpServer{stage: stage, pending: map[string][]*flight{}, envelopes: map[string]*envelope{}}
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
			func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				ctx.Value(envelopeKey{}).(*envelope).tool = tool
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{}}}, nil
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
	// The server turns web pages away by their Origin. The SDK's test of Host would
	// also refuse a container that reaches loopback under another name.
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: limits.RequestBytes})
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
	e := m.envelope(r, v.body)
	if e.tool == nil {
		m.refuse(v, &e.Reply)
		return
	}
	call := gjson.Parse(loose.View(v.body))
	id := call.Get("id").Raw
	req := e.tool.Request([]byte(call.Get("params.arguments").Raw), r)
	req.Body = v.body
	m.stage.arrive(v, req)
	m.track(v.flight, strings.Clone(id))
	m.stage.work(v, req, e.tool)
	result := &v.reply
	v.reply = exchange.Reply{Status: e.Status, Header: e.Header, Body: e.fill(id, resultText(result), !result.OK()), Hold: result.Hold, Fate: result.Fate}
}

// refuse logs a call that the SDK would not take, and passes on its reason.
func (m *mcpServer) refuse(v *visit, reply *exchange.Reply) {
	name, problem, status := gjson.GetBytes(v.body, "params.name").Str, results.Malformed, http.StatusBadRequest
	if m.stage.tools.Find(name) == nil {
		problem, status = results.UnknownTool, http.StatusNotFound
	}
	m.stage.refuse(v, name[:min(len(name), 100)], problem, status, cmp.Or(gjson.GetBytes(reply.Body, "error.message").Str, string(reply.Body)))
	v.reply = *reply
}

func resultText(reply *exchange.Reply) string {
	body := reply.Body
	if reply.Stream != nil {
		body, _ = io.ReadAll(io.LimitReader(reply.Stream, limits.RequestBytes))
		_ = reply.Stream.Close()
	}
	if !reply.OK() { // MCP has no field for a status or a wait, so the text carries them
		if !gjson.ParseBytes(body).IsObject() {
			body, _ = json.Marshal(map[string]string{"error": string(body)})
		}
		body, _ = sjson.SetBytes(body, "status", reply.Status)
		if reply.RetryAfter > 0 {
			body, _ = sjson.SetBytes(body, "retry_after", reply.RetryAfter.Seconds())
		}
	}
	return loose.View(body)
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
			f.abandon(results.Cancelled)
			return
		}
	}
}
