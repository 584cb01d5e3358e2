package logs

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// The official Python client names the tool only in its span's title.
func TestPythonMCPClientSpanIsTheFrameworksCall(t *testing.T) {
	const trace = `"traceId": "0af7651916cd43dd8448eb211c80319c", "startTimeUnixNano": "1773478800000000000", "endTimeUnixNano": "1773478801000000000"`
	spans, err := DecodeOTLP([]byte(`{"resourceSpans": [{"scopeSpans": [{"spans": [
		{`+trace+`, "spanId": "0000000000000001", "name": "execute_tool create_ticket"},
		{`+trace+`, "spanId": "0000000000000002", "parentSpanId": "0000000000000001", "name": "MCP send tools/call create_ticket",
		 "kind": 3, "attributes": [{"key": "mcp.method.name", "value": {"stringValue": "tools/call"}}]}]}]}]}`), false)
	require.NoError(t, err)
	require.Equal(t, map[string]int{"create_ticket": 1}, Traces([][]Span{spans}, Options{}, nil).Strays.ByTool)
}
