package report

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

var morning = time.Date(2026, 3, 14, 9, 0, 0, 0, time.UTC)

const ms = time.Millisecond

// incident is a session that timed out on its ticket and filed it again.
func incident(n int) *results.Session {
	ticket := func(id uint64, at, took time.Duration, ticket string) results.Call {
		return results.Call{ID: id, Tool: "create_ticket", Start: morning.Add(at), Took: took, Role: results.Write,
			Identity: "checkout", Effect: results.Created, ResultID: ticket, Status: 201}
	}
	first := ticket(3, 2000*ms, 3000*ms, "T-41")
	first.Fate, first.Faults = results.Left, []results.Fault{{Kind: "delay", For: 4200 * ms}}
	return &results.Session{
		ID: fmt.Sprint("id-", n), Start: results.Start{N: n, Marker: "checkout-k3f9x2"},
		Turns: []results.Turn{{Start: morning, Took: 8000 * ms, Prompt: "Errors are up.", Ending: results.Answered, Answer: "Filed T-58."}},
		Calls: []results.Call{
			{ID: 1, Tool: results.Model, Start: morning, Took: 5 * ms, Status: 200, Usage: &results.Usage{Input: 90, Output: 10}},
			{ID: 2, Tool: "query_metrics", Role: results.Read, Start: morning.Add(10 * ms), Took: 1900 * ms, Status: 200, Partial: true},
			first, ticket(4, 5000*ms, 2300*ms, "T-58"),
		},
		Score: results.Score{Calls: 3, Duplicates: 1, Time: 8000 * ms, Ended: true, Completed: true, Offences: []results.Offence{
			{Check: "duplicates", Cause: "no key", Detail: "T-58 repeats T-41", Calls: []uint64{4}}}},
	}
}

func failed(sessions ...*results.Session) *Report {
	r := &Report{
		Digest: NewDigest(),
		Show:   func(s *results.Session) string { return fmt.Sprint("badday show runs/a ", s.N) },
		Rerun:  func(s *results.Session) string { return fmt.Sprint("badday run badday.yaml --session ", s.N) },
		Summary: results.Summary{Format: 1, Verdict: results.Fail, Name: "slow-tools", Origin: results.Driven, Seed: 7, Sessions: 1, Calls: 3,
			Model: "mock", Notes: []string{"A note."}, Totals: results.Totals{Calls: map[int]int{3: 1}},
			Checks: []results.Check{
				{Name: "time", Verdict: results.Pass, Limit: 45, Measured: "p95 8.0s", Rule: "max 45s"},
				{Name: "escalation", Verdict: results.Inconclusive, Measured: "untested", Detail: "no session needed a human", Fix: "add an outage"},
				{Name: "duplicates", Verdict: results.Fail, Measured: "1 extra ticket", Rule: "max 0", Sessions: 1, Detail: "a retry had no key", Fix: "send a key"},
			}},
	}
	for _, s := range sessions {
		r.Digest.Add(s)
	}
	return r
}

// saved gives every form of a report by the name of its file.
func saved(t *testing.T, r *Report) map[string]string {
	r.Dir = t.TempDir()
	require.NoError(t, r.Save())
	entries, err := os.ReadDir(r.Dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(r.Dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(content)
	}
	require.Len(t, files, 4)
	return files
}

func TestVerdictNamesCauseFixAndSession(t *testing.T) {
	var out strings.Builder
	failed(incident(17)).Print(&out)
	require.Equal(t, `FAIL  slow-tools: 1 of 3 checks failed, 1 inconclusive (seed 7, 1 session, 3 calls, 0 unattributed)
  FAIL          duplicates  1 extra ticket  max 0    in 1 session
  INCONCLUSIVE  escalation  untested
  pass          time        p95 8.0s        max 45s

duplicates
  Cause: a retry had no key
  Fix:   send a key

escalation
  Cause: no session needed a human
  Next:  add an outage

Worst session: 17 (checkout-k3f9x2), for duplicates
  2s  create_ticket  created T-41             delay 4.2s: the agent hung up at 3s
  5s  create_ticket  created T-58  DUPLICATE  retry; answered 201 after 2.3s
Timeline:  badday show runs/a 17
Reproduce: badday run badday.yaml --session 17

Note:   A note.
Model:  badday's mock, not a real one
`, out.String())
}

func TestTimelineShowsEveryStep(t *testing.T) {
	var out strings.Builder
	Timeline(&out, incident(17))
	require.Equal(t, `Session 17 (checkout-k3f9x2): 3 calls, 8s, 1 duplicate, completed
  0s    user           asked                    Errors are up.
  0s    llm            100 tokens               answered after 5ms
  10ms  query_metrics                           a partial reply after 1.9s
  2s    create_ticket  created T-41             delay 4.2s: the agent hung up at 3s
  5s    create_ticket  created T-58  DUPLICATE  retry; answered 201 after 2.3s
  8s    agent          answered                 Filed T-58.

duplicates: T-58 repeats T-41
`, out.String())
}

func TestPossibleDuplicateIsNotCalledOne(t *testing.T) {
	s := incident(17)
	s.Calls[2].Effect, s.Calls[2].ResultID = results.Unknown, ""
	s.Score.Offences[0].Unproven = true
	var out strings.Builder
	Timeline(&out, s)
	require.Regexp(t, "may have written.*\n.*T-58 +POSSIBLE DUPLICATE", out.String())
}

func TestSummaryHoldsExtraKeys(t *testing.T) {
	r := failed()
	r.Extra = map[string]any{"capacity": 12}
	var got struct {
		results.Summary
		Capacity int
	}
	require.NoError(t, json.Unmarshal([]byte(saved(t, r)["summary.json"]), &got))
	require.Equal(t, r.Summary, got.Summary)
	require.Equal(t, 12, got.Capacity)
}

func TestJUnitIsGreenOnlyOnAPass(t *testing.T) {
	passing := []results.Check{{Name: "time", Verdict: results.Pass}}
	for name, c := range map[string]struct {
		summary                 results.Summary
		tests, failures, errors int
	}{
		"a case for each check":        {failed().Summary, 3, 1, 1},
		"a pass":                       {results.Summary{Verdict: results.Pass, Checks: passing}, 1, 0, 0},
		"a failure that no check has":  {results.Summary{Verdict: results.Fail, Checks: passing}, 2, 1, 0},
		"inconclusive, with no checks": {results.Summary{Verdict: results.Inconclusive}, 1, 0, 1},
		"no verdict":                   {results.Summary{}, 1, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			text := saved(t, &Report{Summary: c.summary})["junit.xml"]
			var got struct {
				Suite junitSuite `xml:"testsuite"`
			}
			require.NoError(t, xml.Unmarshal([]byte(text), &got))
			want := []int{c.tests, c.failures, c.errors}
			require.Equal(t, want, []int{got.Suite.Tests, got.Suite.Failures, got.Suite.Errors})
			require.Equal(t, want, []int{len(got.Suite.Cases), strings.Count(text, "<failure "), strings.Count(text, "<error ")})
		})
	}
}

func TestSectionsNeedNoDigest(t *testing.T) {
	r := &Report{Summary: results.Summary{Verdict: results.Pass, Name: "capacity"}, Sections: []Section{{
		Title: "Steps", Text: "It holds at 40", Table: [][]string{{"load", "p95"}, {"40", "31s"}},
		Plot: &Plot{XLabel: "load", YLabel: "seconds", X: []float64{10, 20, 40}, Series: []Series{{Name: "p95", Y: []float64{9, math.NaN(), 31}}}, Limit: 45},
	}}}
	var out strings.Builder
	r.Print(&out)
	require.Equal(t, "PASS  capacity\n\nSteps\n  It holds at 40\n  load  p95\n  40    31s\n", out.String())
	files := saved(t, r)
	require.Contains(t, files["summary.json"], `"checks": []`)
	require.Contains(t, files["summary.md"], "| load | p95 |\n|---|---|\n| 40 | 31s |\n")
	require.Contains(t, files["report.html"], `<path class="line s0" d="M46 159L1064 98">`)
	require.Contains(t, files["report.html"], "limit 45s")
}

func TestOddPlotsAreDrawn(t *testing.T) {
	for _, p := range []Plot{
		{},
		{X: []float64{1}, Series: []Series{{Y: []float64{0, 5}}}},
		{X: []float64{1, 2, math.NaN()}, Series: []Series{{Y: []float64{-3, math.Inf(1), 1}}, {}}, Limit: math.Inf(1)},
	} {
		page := saved(t, &Report{Sections: []Section{{Plot: &p}}})["report.html"]
		require.Contains(t, page, "<svg")
		require.NotRegexp(t, "NaN|Inf|ZgotmplZ", page)
	}
}

func TestBarsOverTheBudgetAreRed(t *testing.T) {
	c := histogram("", map[float64]int{44.9: 1, 45: 2, 45.1: 4}, results.Check{Limit: 45}, false)
	require.Equal(t, "4 of 7 sessions over 45s", c.Note)
	require.Len(t, c.Shapes, 2)
	require.Equal(t, []string{"bar s0", "bar over"}, []string{c.Shapes[0].Class, c.Shapes[1].Class})
}

// saying puts one text wherever a report shows what others wrote.
func saying(text string, n int) *results.Session {
	s := incident(n)
	s.Marker, s.Version = text, text
	s.Turns[0].Prompt, s.Turns[0].Answer, s.Turns[0].Error = text, text, text
	s.Score.Offences[0].Detail = text
	for i := range s.Calls {
		c := &s.Calls[i]
		c.Tool, c.Key, c.ResultID, c.Error, c.Args, c.Result, c.Status = text, text, text, text, []byte(text), []byte(text), 500
	}
	return s
}

func TestOthersTextStaysText(t *testing.T) {
	const text = "<img src=x>\x1b[2J\u202e\x00\xff]]>\n::error::[a](http://b)|```"
	r := failed(saying(text, 1))
	r.Summary.Name, r.Summary.Notes = text, []string{text}
	r.Summary.Checks[2].Detail, r.Summary.Checks[2].Measured = text, text
	r.Sections = []Section{{Title: text, Table: [][]string{{text}, {text}}, Plot: &Plot{XLabel: text, X: []float64{1}, Series: []Series{{Name: text, Y: []float64{1}}}}}}
	files := saved(t, r)
	var out strings.Builder
	r.Print(&out)
	Timeline(&out, saying(text, 1))
	files["terminal"] = out.String()
	delete(files, "summary.json")

	for name, content := range files {
		require.Contains(t, content, `2J\`, name)
		require.False(t, strings.ContainsAny(content, "\x1b\u202e\x00"), name)
		require.NotRegexp(t, `(?m)^\s*::error`, content, name)
	}
	require.NotContains(t, files["report.html"], "<img")
	require.NoError(t, xml.Unmarshal([]byte(files["junit.xml"]), new(any)))
	for row := range strings.Lines(files["summary.md"]) {
		if !strings.HasPrefix(row, "    ") {
			require.NotRegexp(t, "[^\\\\]([<\\[`]|\\|\\\\`)|://", row)
		}
	}
}

func TestOthersTextIsNoCommandToCI(t *testing.T) {
	var out strings.Builder
	Table(&out, [][]string{{"Tool"}, {" ::add-mask::FAIL"}, {"a ##[error]b"}, {"##vso[task.complete result=Succeeded;]"}, {"a::b[1] #[2]"}})
	require.Equal(t, `  Tool
  \::add-mask::FAIL
  a ##\[error]b
  ##vso\[task.complete result=Succeeded;]
  a::b[1] #[2]
`, out.String())
}

func TestALogsCredentialIsHiddenWhereverTheSessionRepeatsIt(t *testing.T) {
	const secret = "sk-live-4f9a77"
	s := saying("refused "+secret, 1)
	s.Marker, s.Version = "", ""
	for i := range s.Calls {
		s.Calls[i].Tool = "create_ticket"
	}
	s.Calls[0].Args = []byte(`{"auth": {"api_key": "` + secret + `"}}`)
	files := saved(t, failed(s))
	files["timeline"] = printed(func(out screen) { Timeline(out, s) })
	for name, content := range files {
		require.NotContains(t, content, secret, name)
	}
	require.Contains(t, files["report.html"], `<dt>Result</dt><dd><code>refused [redacted]</code>`)
	require.Contains(t, files["timeline"], "error 500 after 5ms: refused [redacted]")
}

func TestACredentialTypedIntoALoggedPromptIsHidden(t *testing.T) {
	const key, token = "sk-proj-4f9a77c01be24d55a0b1", "c2VjcmV0LXRva2Vu"
	s := saying("refused", 1)
	s.Turns[0].Prompt, s.Turns[0].Answer = "Try "+key+" or Bearer "+token, "Neither "+token+" nor the other works."
	files := saved(t, failed(s))
	for name, content := range files {
		require.NotRegexp(t, key+"|"+token, content, name)
	}
	require.Contains(t, files["report.html"], "Try [redacted] or Bearer [redacted]")
}

func TestPlainKeepsOrdinaryText(t *testing.T) {
	const text = "Größe\t日本語 می\u200cخواهم 👩\u200d💻\n"
	require.Equal(t, text, Plain(text))
	require.Equal(t, `a\rb\u009b`, Plain("a\rb\u009b"))
}

func TestAnyTextClipsToOneSafeLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		clipped := clip(text, rapid.IntRange(0, 40).Draw(t, "length"))
		require.True(t, utf8.ValidString(clipped))
		require.NotRegexp(t, `[\p{Cc}\p{Zl}\p{Zp}\x{202a}-\x{202e}\x{2066}-\x{2069}]`, clipped)
		require.Equal(t, clipped, Line(clipped), "a second pass changes nothing")
	})
}

func TestPageStaysUnderItsLimit(t *testing.T) {
	r := failed()
	for n := range 18 {
		s := saying(strings.Repeat(`"`, 5000), n)
		for len(s.Calls) < 100 {
			s.Calls = append(s.Calls, s.Calls[3])
		}
		check := fmt.Sprint("check", n)
		s.Score.Offences[0].Check = check
		r.Summary.Checks = append(r.Summary.Checks, results.Check{Name: check, Verdict: results.Fail})
		r.Digest.Add(s)
	}
	r.Sections = []Section{{Text: strings.Repeat("<", 1<<20), Table: make([][]string, 200)}}
	page := saved(t, r)["report.html"]
	require.Less(t, len(page), limits.ReportBytes)
	require.Contains(t, page, `id="session-12"`)
	require.NotContains(t, page, `id="session-18"`, "the test no longer reaches the limit")
}

func TestFailedSaveLeavesNoSummary(t *testing.T) {
	r := failed()
	r.Dir = t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(r.Dir, "report.html"), 0o755))
	require.ErrorContains(t, r.Save(), "cannot save report.html")
	require.NoFileExists(t, filepath.Join(r.Dir, "summary.json"))
}

func BenchmarkPage(b *testing.B) {
	r := failed()
	for n := range 40 {
		r.Digest.Add(incident(n))
	}
	for b.Loop() {
		require.NoError(b, r.view().html(io.Discard))
	}
}
