package harness

import (
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

// frozen stands still for three seconds in the first read that has a deadline,
// and then reports that deadline, as a socket does whatever came in meanwhile.
type frozen struct {
	net.Conn
	deadlines int
}

func (f *frozen) SetReadDeadline(t time.Time) error {
	f.deadlines++
	return f.Conn.SetReadDeadline(t)
}

func (f *frozen) Read(p []byte) (int, error) {
	if f.deadlines == 1 {
		time.Sleep(3 * time.Second)
		return 0, os.ErrDeadlineExceeded
	}
	return f.Conn.Read(p)
}

func TestACallerWhoLeftWhileBaddayStoodStillIsOnRecordWithThatLag(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s, err := idleStage(t, "faults: [{kind: delay, for: 1s}]", dir)
		require.NoError(t, err)
		near, far := net.Pipe()
		s.server.admit(&frozen{Conn: far})
		_, err = io.WriteString(near, "GET /runbooks/search?q=a HTTP/1.1\r\nHost: a\r\n\r\n")
		require.NoError(t, err)
		time.Sleep(2 * time.Second)
		require.NoError(t, near.Close())
		time.Sleep(time.Minute)
		_, err = s.Close()
		require.NoError(t, err)
	})
	facts, err := results.Open(dir)(func(*results.Session) {})
	require.NoError(t, err)
	call := facts.Strays.Examples[0]
	require.Equal(t, []any{results.Left, 2 * time.Second}, []any{call.Fate, call.Lag})
}

func TestACallerWhoLeftBeforeBaddayReadItsCallIsOnRecordWithThatLag(t *testing.T) {
	for stood, want := range map[time.Duration]results.Fate{0: results.Delivered, 3 * time.Second: results.Left} {
		dir := t.TempDir()
		synctest.Test(t, func(t *testing.T) {
			s, err := idleStage(t, "faults: []", dir)
			require.NoError(t, err)
			s.clock.mu.Lock()
			s.clock.lastBeat = time.Now().Add(-stood)
			s.clock.mu.Unlock()
			near, far := net.Pipe()
			s.server.admit(far)
			_, err = io.WriteString(near, "GET /runbooks/search?q=a HTTP/1.1\r\nHost: a\r\n\r\n")
			require.NoError(t, err)
			require.NoError(t, near.Close())
			synctest.Wait()
			_, err = s.Close()
			require.NoError(t, err)
		})
		facts, err := results.Open(dir)(func(*results.Session) {})
		require.NoError(t, err)
		call := facts.Strays.Examples[0]
		require.Equal(t, []any{want, stood}, []any{call.Fate, call.Lag.Round(time.Second)})
	}
}
