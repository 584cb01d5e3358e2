package integration

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

type mcpCall struct {
	Tool    string
	Args    map[string]string
	Seconds int    // how long the client waits
	want    string // a pattern for the outcome
}

var mcpTicket = map[string]string{"service": "checkout", "title": "Errors are up", "body": "Since 09:00."}

// The tickets meet the faults of testdata/mcp.yaml in turn.
var mcpCalls = []mcpCall{
	{"query_metrics", map[string]string{"service": "checkout", "metric": "error_rate"}, 60, `^result .*"points"`},
	{"no_such_tool", map[string]string{}, 60, `^invalid params$`},
	{"create_ticket", mcpTicket, 60, `^result .*"id": ?"T-`},
	{"create_ticket", mcpTicket, 60, `^tool error .*503`},
	{"create_ticket", mcpTicket, 60, `^result .*"partial": ?true`},
	{"create_ticket", mcpTicket, 60, `^broken$`}, // drop
	{"create_ticket", mcpTicket, 60, `^broken$`}, // cut
	{"create_ticket", mcpTicket, 3, `^timeout$`}, // hang
}

// An mcpClient makes mcpCalls, each on a new connection since a torn reply
// closes the old one. target is a URL, or a program and its arguments.
type mcpClient func(t *testing.T, target []string) (outcomes []string)

func TestOfficialMCPClients(t *testing.T) {
	clients := map[string]mcpClient{"go": goMCPClient, "python": pythonMCPClient("auto"), "python-legacy": pythonMCPClient("legacy")}
	for name, client := range clients {
		for _, transport := range []string{"http", "stdio"} {
			t.Run(name+"/"+transport, func(t *testing.T) {
				t.Parallel()
				addr := freePort(t)
				server := startBadday(t, "", "serve", "testdata/mcp.yaml", "--listen", addr, "--json", "--out", t.TempDir())
				awaitPort(t, addr)
				target := []string{"http://" + addr + "/s/" + uuid.NewString() + "/mcp"}
				if transport == "stdio" {
					target = []string{binary, "mcp", "--url", target[0]}
				}

				outcomes := client(t, target)
				require.Len(t, outcomes, len(mcpCalls))
				for i, call := range mcpCalls {
					require.Regexp(t, call.want, outcomes[i], "call %d of %q", i+1, outcomes)
				}

				require.NoError(t, server.Process.Signal(os.Interrupt))
				s := summary(t, server)
				require.Equal(t, len(mcpCalls), s.Calls, "nothing is sent twice, and listing tools is no call")
				require.Equal(t, 1, s.Sessions)
				require.Equal(t, 4, s.Totals.Duplicates, "every ticket but the 503 is committed")
			})
		}
	}
}

func pythonMCPClient(mode string) mcpClient {
	return func(t *testing.T, target []string) (outcomes []string) {
		calls, err := json.Marshal(mcpCalls)
		require.NoError(t, err)
		stdout, _, exit := await(start(t, "testdata", nil, python(t), append([]string{"mcp_client.py", mode, string(calls)}, target...)...))
		require.Zero(t, exit)
		require.NoError(t, json.Unmarshal([]byte(stdout), &outcomes))
		return outcomes
	}
}

func goMCPClient(t *testing.T, target []string) (outcomes []string) {
	for _, call := range mcpCalls {
		var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: target[0]}
		if len(target) > 1 {
			transport = &mcp.CommandTransport{Command: exec.CommandContext(t.Context(), target[0], target[1:]...)}
		}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		require.NoError(t, err)
		listed, err := session.ListTools(t.Context(), nil)
		require.NoError(t, err)
		require.True(t, slices.ContainsFunc(listed.Tools, func(tool *mcp.Tool) bool { return tool.Name == "create_ticket" }))

		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(call.Seconds)*time.Second)
		outcomes = append(outcomes, goMCPOutcome(session.CallTool(ctx, &mcp.CallToolParams{Name: call.Tool, Arguments: call.Args})))
		cancel()
		_ = session.Close() // a torn reply has closed it already
	}
	return outcomes
}

func goMCPOutcome(result *mcp.CallToolResult, err error) string {
	rpc, _ := errors.AsType[*jsonrpc.Error](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	case rpc != nil && rpc.Code == jsonrpc.CodeInvalidParams:
		return "invalid params"
	case err != nil:
		return "broken"
	case result.IsError:
		return "tool error " + result.Content[0].(*mcp.TextContent).Text
	}
	return "result " + result.Content[0].(*mcp.TextContent).Text
}
