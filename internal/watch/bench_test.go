package watch

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// batch gives an export of 100 traces, of 5 spans each.
func (r *rig) batch(n int) []byte {
	var spans []*tracepb.Span
	for range 100 {
		spans = append(spans, r.turn(3, "A")...)
	}
	return r.encode(fmt.Sprint("v", 1+n%2), spans...)
}

// BenchmarkExport takes one batch from the request to the metrics.
func BenchmarkExport(b *testing.B) {
	r := newRig(b, nil)
	for n := 0; b.Loop(); n++ {
		b.StopTimer()
		body := r.batch(n)
		b.StartTimer()
		if r.post(body); n%20 == 19 {
			r.store.settle(time.Now().Add(patience))
			require.NoError(b, r.journal.trim(r.store))
		}
	}
}

// BenchmarkGate asks the gate of a watch that holds all it can of two versions.
func BenchmarkGate(b *testing.B) {
	r := newRig(b, nil)
	for n := range 2 * limits.WatchTraces / 100 {
		r.post(r.batch(n))
	}
	r.store.settle(time.Now().Add(patience))
	for b.Loop() {
		r.expect(results.Pass, "")
	}
}
