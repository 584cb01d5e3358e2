package scaffold

import (
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
)

// MCP gives a tool for each that a server lists, or for those named, and notes
// on what it had to assume. It calls none of them.
func MCP(ctx context.Context, address string, header http.Header, only []string) (tools []Tool, notes []string, err error) {
	// Not the address, which may hold a credential.
	failed := func(err error) error {
		return fmt.Errorf("the MCP server did not list its tools (%s); give the URL of a running Streamable HTTP server, "+
			"which usually ends in /mcp, and any credential with --header", quotedURL.ReplaceAllString(err.Error(), ""))
	}
	session, err := mocktools.ConnectMCP(ctx, address, header)
	if err != nil {
		return nil, nil, failed(err)
	}
	defer session.Close()
	unannotated := 0
	for listed, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, nil, failed(err)
		} else if len(tools) == limits.Tools {
			return nil, nil, fmt.Errorf("the MCP server lists more than %d tools, which is the limit", limits.Tools)
		}
		if listed.Annotations == nil {
			unannotated++
		}
		tools = append(tools, fromMCP(listed, tools))
	}
	if unannotated > 0 {
		notes = append(notes, fmt.Sprintf("%d of the server's tools do not say whether they write, so they are taken to; set `role: read` on those that do not", unannotated))
	}
	tools, err = choose(tools, only, "the MCP server")
	return tools, notes, err
}

var (
	quotedURL = regexp.MustCompile(` "https?://[^"]*"`)
	mcpName   = regexp.MustCompile(`^[\w.-]{1,128}$`)
)

func fromMCP(listed *mcp.Tool, before []Tool) Tool {
	t := Tool{Name: listed.Name, Spec: mocktools.Spec{Description: listed.Description, Role: results.Write}}
	if !mcpName.MatchString(t.Name) || t.Name == results.Model {
		t.Name = toolName(t.Name, "tool", before)
	}
	// An unannotated tool must be taken for a write.
	if hints := listed.Annotations; hints != nil && hints.ReadOnlyHint {
		t.Spec.Role = results.Read
	} else if hints != nil && hints.IdempotentHint {
		t.Spec.Idempotency = "natural"
	}
	t.Spec.Route = []string{"POST /tools/" + t.Name}
	read := func(schema any) *shape {
		lib := &library{files: map[string]any{"": schema}, sealed: true}
		return shapeOf(lib.open("").follow())
	}
	// The model should see the schema that it sees in production, unless that cannot be checked.
	args := read(listed.InputSchema)
	if t.Spec.Arguments, _ = listed.InputSchema.(object); mocktools.Validate(map[string]mocktools.Spec{"tool": {Arguments: t.Spec.Arguments}}) != nil {
		args.kind, args.open = "object", false
		t.Spec.Arguments = args.schema()
	}
	reply := read(listed.OutputSchema)
	if wrapped := reply.properties["result"]; len(reply.properties) == 0 || len(reply.properties) == 1 && wrapped != nil && wrapped.kind == "string" {
		// It says nothing, or only that it gives text.
		text := &shape{kind: "string"}
		if reply = (&shape{kind: "object", properties: map[string]*shape{"id": text}}); t.Spec.Role == results.Read {
			reply.properties = map[string]*shape{"results": {kind: "array", items: text}}
		}
	}
	t.describe(args, reply)
	return t
}
