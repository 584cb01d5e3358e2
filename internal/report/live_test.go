package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

func TestLogGetsALineNowAndThen(t *testing.T) {
	var out strings.Builder
	live := NewLive(&out)
	p := Progress{InFlight: 40, Ended: 3, Summary: results.Summary{Name: "soak"}}
	for p.Elapsed = time.Second; p.Elapsed <= 8*time.Hour; p.Elapsed += time.Second {
		if p.Left = 8*time.Hour - p.Elapsed; p.Elapsed == 13*time.Second {
			p.Summary.Checks = failed().Summary.Checks
		}
		live.Update(p)
	}
	live.Close()
	lines := strings.Split(out.String(), "\n")
	require.Equal(t, []string{
		"soak: 10s elapsed, 7h59m50s left; 3 sessions ended, 40 in flight; nothing has failed so far",
		"soak: 13s elapsed, 7h59m47s left; 3 sessions ended, 40 in flight; failing: duplicates (1 extra ticket)",
	}, lines[:2])
	require.InDelta(t, 130, len(lines), 10)
}

func TestTerminalIsRedrawnAndCleared(t *testing.T) {
	var out strings.Builder
	live := &Live{look: func() screen { return screen{Writer: &out, width: 100, height: 5} }}
	p := Progress{Elapsed: 9 * time.Second, InFlight: 1, Ended: 999, Planned: 1000, Summary: failed().Summary}
	live.Update(p)
	live.Update(p)
	live.Close()
	live.Update(p)

	const up, begin, end = "\x1b[4F", "\x1b[?7l", "\x1b[?7h\x1b[J"
	frame := begin + strings.ReplaceAll(`slow-tools  ███████████████████████░ 99%  9s elapsed
  999 of 1000 sessions ended, 1 in flight
  pass  time        p95 8.0s        max 45s
  open  escalation  untested
`, "\n", "\x1b[K\n") + end
	require.Equal(t, frame+up+frame+up+begin+end, out.String())
}

func TestSentencesWrapOnATerminal(t *testing.T) {
	var out strings.Builder
	screen{Writer: &out, width: 20}.say("Cause:", "one two three four five")
	require.Equal(t, "Cause: one two three\n       four five\n", out.String())

	out.Reset()
	screen{Writer: &out, width: 68}.steps(tell(incident(1)).excerpt("duplicates", saidBytes)[:1])
	require.Equal(t, "  2s  create_ticket  created T-41  delay 4.2s: the agent hung up at\n"+strings.Repeat(" ", 35)+"3s\n", out.String())
}
