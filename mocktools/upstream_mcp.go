package mocktools

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/sjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
)

type headerTransport http.Header

func (h headerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, http.Header(h))
	response, _, err := once(r.Context(), r)
	return response, err
}

// ConnectMCP opens a session with an MCP server, on which nothing is sent twice.
func ConnectMCP(ctx context.Context, address string, header http.Header) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "badday"}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: address, MaxRetries: -1, DisableStandaloneSSE: true,
		HTTPClient: &http.Client{
			Transport:     headerTransport(header),
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil)
}

// callMCP gives each call a session of its own, with that caller's credentials:
// on a shared one, a single broken reply would fail every other call.
func (t *Tool) callMCP(ctx context.Context, u *upstream, req *exchange.Request) (exchange.Reply, bool) {
	header := passedOn(req.HTTP)
	maps.Copy(header, u.header)
	session, err := ConnectMCP(ctx, u.url.String(), header)
	if err != nil {
		return unreachable(err, false), false
	}
	defer session.Close()

	args := req.Args
	if !req.MCP && t.offersKey() && req.Key != "" && t.keyIn(loose.Parse(args)) == "" { // MCP has no place for a key but the arguments
		args, _ = sjson.SetBytes(args, t.spec.Key[len(t.spec.Key)-1], req.Key)
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: t.Name, Arguments: args})
	if refused, ok := errors.AsType[*jsonrpc.Error](err); ok && (refused.Code == jsonrpc.CodeInvalidParams || refused.Code == jsonrpc.CodeMethodNotFound) {
		return refuse(http.StatusBadRequest, refused.Message), true
	} else if err != nil {
		return unreachable(err, true), true
	}
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	text := strings.Join(texts, "\n")
	r := exchange.Reply{Status: t.spec.Status}
	switch {
	case result.IsError: // it has no status, and does not say whether the work was done
		return refuse(http.StatusInternalServerError, text), true
	case checkJSON(text) == "":
		r.Body = []byte(text)
	case result.StructuredContent != nil:
		r.Body = marshal(result.StructuredContent)
	default:
		r.Body = marshal(text)
	}
	return r, true
}
