package harness

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/scenarios"
)

// Each request gets its own reply, whichever envelopes the server holds by then.
func TestAnEarlierMCPCallChangesNoReply(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search_runbooks","arguments":{"q":"errors"}}}`
	const meta = `"_meta":{"progressToken":1,"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}},"arguments"`
	modern := []string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "search_runbooks"}
	cases := []struct {
		from, to string
		header   []string
		want     string
	}{
		{want: `"id":1,"result":{"content":[{"type":"text","text":"{\"partial\":false`},
		{from: `"id":1`, to: `"id":2`, want: `"id":2,"result"`},
		{from: `"id":1`, to: `"id":"a\"b"`, want: `"id":"a\"b","result"`},
		{from: `"id":1`, to: `"id":true`, want: "malformed"},
		{from: `"errors"`, to: `"slow"`, want: "RB-102"},
		{from: `"errors"`, to: `7`, want: `"isError":true`},
		{from: `"errors"`, to: `errors`, want: "malformed"},
		{from: `2.0`, to: `1.0`, want: "malformed"},
		{from: `search_runbooks`, to: `guess`, want: "unknown tool"},
		{header: []string{"Accept", "text/plain"}, want: "Accept must"},
		{header: []string{"Last-Event-ID", "1"}, want: "Last-Event-ID"},
		{header: modern, want: "_meta"},
		{from: `"arguments"`, to: meta, want: "header is required"},
		{from: `"arguments"`, to: meta, header: modern, want: `"resultType":"complete"`},
		{from: `"arguments"`, to: meta, header: append(modern[:4:4], "Mcp-Name", "escalate"), want: "mismatch"},
	}
	sc, err := scenarios.Parse("mcp", "listen: 127.0.0.1:0\ndrain: 1ms\nfaults: []")
	require.NoError(t, err)
	stage, err := Start(t.Context(), sc, Options{Serve: true, Out: t.TempDir()})
	require.NoError(t, err)
	defer stage.Close()
	for range 2 {
		for _, c := range cases {
			req, err := http.NewRequest(http.MethodPost, stage.URL()+mcpPath, strings.NewReader(strings.Replace(call, c.from, c.to, 1)))
			require.NoError(t, err)
			req.Header = http.Header{"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"}}
			for i := 0; i < len(c.header); i += 2 {
				req.Header.Set(c.header[i], c.header[i+1])
			}
			reply, err := http.DefaultClient.Do(req)
			require.NoError(t, err)
			body, err := io.ReadAll(reply.Body)
			require.NoError(t, err)
			require.Contains(t, string(body), c.want, "%+v", c)
		}
	}
}
