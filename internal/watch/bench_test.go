package watch

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/results"
)

// BenchmarkGate asks the gate of a watch that holds all it can of two versions.
func BenchmarkGate(b *testing.B) {
	w, err := Open(Options{Dir: b.TempDir(), Stale: time.Hour, Checks: assert.Checks{Calls: &assert.Calls{}}})
	require.NoError(b, err)
	defer w.Close()
	for n := range 2 * limits.WatchTraces {
		root := logs.Span{TraceID: fmt.Sprint(n), SpanID: "root", Kind: "agent", Version: fmt.Sprint("v", 1+n%2), Start: 1e9, End: 9e9}
		spans := []logs.Span{root}
		for i := range int64(4) {
			call := root
			call.SpanID, call.Parent, call.Kind, call.Name, call.Start, call.End = fmt.Sprint(i), "root", "tool", "query_metrics", (2+i)*1e9, (3+i)*1e9
			spans = append(spans, call)
		}
		w.store.take(entry{At: time.Now().Add(-time.Minute), Spans: spans})
	}
	w.store.settle(time.Now())
	for b.Loop() {
		require.Equal(b, results.Pass, w.Gate("v1", "v2", func(*results.Session) {}).Verdict)
	}
}
