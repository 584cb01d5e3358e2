package main

import (
	"cmp"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/bridge"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mcp",
		Short:   "Bridge an MCP client on standard input and output to a run's tools",
		Example: "  badday mcp --url http://127.0.0.1:7380/mcp",
		Args:    arguments(0, 0),
	}
	url := cmd.Flags().String("url", "", "the run's MCP `URL` (default: $MCP_URL, or else http://"+harness.DefaultListen+"/mcp)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return bridge.Run(cmd.Context(), &mcp.StdioTransport{}, cmp.Or(*url, os.Getenv("MCP_URL"), "http://"+harness.DefaultListen))
	}
	return cmd
}
