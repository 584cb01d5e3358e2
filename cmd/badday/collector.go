package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// paceCollector spends memory to save CPU only while garbage comes quickly. A
// run that mostly waits makes little, and can afford to collect it early, though
// not much earlier: each collection keeps held calls waiting some 10 ms too long.
func paceCollector() {
	const (
		interval   = 250 * time.Millisecond
		quickly    = 12 << 20 // bytes in one interval
		lasting    = 4        // intervals; catching up after a stall must not double the heap
		busy, calm = 100, 50  // as GOGC
	)
	// Never touched, this takes no memory. It counts as live, which keeps the
	// collector from running all the time while the real heap is small.
	defer runtime.KeepAlive(make([]byte, 24<<20))
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	percent, streak, before := busy, lasting, uint64(0)
	for range time.Tick(interval) {
		metrics.Read(allocated)
		now, want := allocated[0].Value.Uint64(), calm
		if streak++; now-before <= quickly {
			streak = 0
		} else if streak >= lasting {
			want = busy
		}
		if before = now; want != percent { // a change stops the world
			percent = want
			debug.SetGCPercent(percent)
		}
	}
}
