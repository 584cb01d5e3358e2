package results

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var noon = time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)

// writeLog writes a log of ten sessions, each flushed, in files of three.
func writeLog(t testing.TB) (dir string) {
	dir = t.TempDir()
	w, err := NewWriter(dir)
	require.NoError(t, err)
	require.NoError(t, w.Add(&Event{Run: &Run{Format: Format, Start: noon, Rules: []Rule{{Name: "delay"}}}}))
	for n := 1; n <= 10; n++ {
		id, call := fmt.Sprint("s", n), Call{ID: uint64(n), Tool: "create_ticket", Effect: Created, Faults: []Fault{{Rule: 1}}}
		held := call
		held.Fate = Held
		for _, e := range []Event{{Start: &Start{N: n}}, {Call: &held}, {Call: &call}, {Sealed: true}} {
			e.Session = id
			require.NoError(t, w.Add(&e))
		}
		require.NoError(t, w.Flush())
		if n%3 == 0 {
			w.written = segmentBytes
		}
	}
	for _, e := range []Event{{Session: "s1", Reopened: true}, {Session: "s1", Call: &Call{ID: 11, Turn: -1}}, {Session: "s1", Sealed: true}, {End: &End{Time: noon}}} {
		require.NoError(t, w.Add(&e))
	}
	require.NoError(t, w.Close())
	return dir
}

func callsIn(t testing.TB, dir string) (calls []int, facts *Facts) {
	facts, err := Open(dir)(func(s *Session) { calls = append(calls, len(s.Calls)) })
	require.NoError(t, err)
	return calls, facts
}

func TestALogReadsBackAcrossItsFiles(t *testing.T) {
	dir := writeLog(t)
	calls, facts := callsIn(t, dir)
	require.Len(t, segments(dir), 4)
	require.Equal(t, []int{1, 1, 1, 1, 1, 1, 1, 1, 1, 2}, calls, "a held call counts once, and a late one with its session")
	require.Equal(t, []int{10}, facts.Fired)
	require.Empty(t, facts.Doubts)
}

func TestADamagedLogIsJudgedAndDoubted(t *testing.T) {
	for want, damage := range map[string]func(path string, size int64) error{
		"events-000002.jsonl.zst is missing": func(path string, _ int64) error { return os.Remove(path) },
		"was not judged":                     func(path string, size int64) error { return os.Truncate(path, size/2) },
	} {
		dir := writeLog(t)
		path := filepath.Join(dir, segments(dir)[1])
		info, _ := os.Stat(path)
		require.NoError(t, damage(path, info.Size()))
		calls, facts := callsIn(t, dir)
		require.GreaterOrEqual(t, len(calls), 7)
		require.Contains(t, facts.Doubts[0], want)
	}
}

func TestALogCutAnywhereKeepsWhatCameBefore(t *testing.T) {
	dir := writeLog(t)
	last := filepath.Join(dir, segments(dir)[3])
	info, _ := os.Stat(last)
	const checksum = 4
	for size := info.Size() - checksum - 1; size >= 0; size -= 7 {
		require.NoError(t, os.Truncate(last, size))
		calls, facts := callsIn(t, dir)
		require.GreaterOrEqual(t, len(calls), 9)
		require.Len(t, facts.Doubts, 1)
		require.Contains(t, facts.Doubts[0], "no end")
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	w, _ := NewWriter(dir)
	require.NoError(t, w.Add(&Event{Run: &Run{Format: Format + 1}}))
	require.NoError(t, w.Close())
	_, err := Header(dir)
	require.ErrorContains(t, err, "install a newer badday")
}

func TestSamplesOfALongRunAreEvenAndEndWithTheNewest(t *testing.T) {
	a := NewAssembler(nil)
	for n := range 30_000 {
		a.Add(&Event{Sample: &Sample{Ended: n}})
	}
	last := len(a.Samples) - 1
	require.Equal(t, 29_999, a.Samples[last].Ended)
	require.Len(t, a.Samples, 30_000/16+1)
	for i, s := range a.Samples[:last] {
		require.Equal(t, 16*i, s.Ended)
	}
}

func TestMergedSamplesCountEveryPart(t *testing.T) {
	at := func(second int64, ended, open int) Sample {
		return Sample{Time: time.Unix(second, 0), Ended: ended, Connections: open}
	}
	leaky, sound := []Sample{at(1, 5, 5), at(3, 9, 9)}, []Sample{at(2, 4, 1), at(4, 8, 1)}
	shards := &Facts{Run: Run{Shards: 2}, Samples: leaky}
	shards.merge(&Facts{Samples: sound})
	require.Equal(t, []Sample{at(1, 5, 5), at(2, 9, 6), at(3, 13, 10), at(4, 17, 10)}, shards.Samples)

	runs := &Facts{Samples: sound}
	runs.merge(&Facts{Samples: leaky})
	runs.merge(&Facts{Samples: sound})
	require.Equal(t, leaky, runs.Samples)
}

func TestPercentilesAreExactNearestRanks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times, p := rapid.SliceOfN(rapid.IntRange(0, 500), 1, 200).Draw(t, "ms"), rapid.IntRange(1, 100).Draw(t, "p")
		var d Durations
		for _, ms := range times {
			d.Add(time.Duration(ms) * time.Millisecond)
		}
		slices.Sort(times)
		require.Equal(t, time.Duration(times[(p*len(times)+99)/100-1])*time.Millisecond, d.Percentile(float64(p)))
	})
}

func FuzzReadLog(f *testing.F) {
	f.Add(`{"session":"a","start":{"n":1}}` + "\n" + `{"session":"a","call":{"id":1,"turn":9,"fate":"held","faults":[{"rule":7}]}}` + "\n")
	f.Fuzz(func(t *testing.T, lines string) {
		dir := t.TempDir()
		w, _ := NewWriter(dir)
		require.NoError(t, w.Add(&Event{Run: &Run{Format: Format}}))
		_, _ = w.packer.Write([]byte(lines))
		require.NoError(t, w.Close())
		_, err := Open(dir)(func(s *Session) {
			for _, c := range s.Calls {
				require.Less(t, c.Turn, max(len(s.Turns), 1))
			}
		})
		require.NoError(t, err)
	})
}
