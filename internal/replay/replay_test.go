package replay

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/agents"
	"github.com/badday/badday/internal/evidence"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

type agent = func(harness.Env) http.Handler

func bundled(build func(agents.Config) http.Handler) agent {
	return func(env harness.Env) http.Handler {
		return build(agents.Config{ToolsURL: env.ToolsURL, ModelURL: env.ModelURL, Client: env.Client})
	}
}

// A Day is a record's sessions, in order.
type Day struct {
	Sessions []*results.Session
	Facts    *results.Facts
}

func Load(source results.Source) (d Day, err error) {
	d.Facts, err = source(func(s *results.Session) { d.Sessions = append(d.Sessions, s) })
	slices.SortFunc(d.Sessions, func(a, b *results.Session) int { return a.N - b.N })
	return d, err
}

func (d Day) Source(each func(*results.Session)) (*results.Facts, error) {
	for _, s := range d.Sessions {
		each(s)
	}
	return d.Facts, nil
}

func dayOf(t *testing.T, log string) Day {
	source, _, err := evidence.Open([]string{"-"}, "", strings.NewReader(log))
	require.NoError(t, err)
	day, err := Load(source)
	require.NoError(t, err)
	return day
}

func export(t *testing.T, writer func(io.Writer) logs.Writer, day Day) string {
	var out bytes.Buffer
	write := writer(&out)
	for _, s := range day.Sessions {
		require.NoError(t, write(s))
	}
	return out.String()
}

func synthetic(t *testing.T, sessions int) Day {
	return dayOf(t, export(t, logs.LinesWriter, Day{Sessions: logs.Synthetic(sessions, 1)}))
}

func scenario(t *testing.T, text string) *scenarios.Scenario {
	sc, err := scenarios.Parse("test.yaml", text)
	require.NoError(t, err)
	return sc
}

// inBubble runs on a fake clock.
func inBubble(t *testing.T, run func(ctx context.Context, out string) (*report.Report, error)) (r *report.Report) {
	out := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		var err error
		r, err = run(t.Context(), out)
		require.NoError(t, err)
		time.Sleep(time.Hour)
	})
	return r
}

func live(t *testing.T, sc *scenarios.Scenario, a agent) *report.Report {
	return inBubble(t, func(ctx context.Context, out string) (*report.Report, error) {
		return harness.Run(ctx, sc, harness.Options{Out: out, Agent: a})
	})
}

func replayed(t *testing.T, day Day, a agent, o Options) *report.Report {
	return inBubble(t, func(ctx context.Context, out string) (*report.Report, error) {
		o.Out, o.Agent = out, a
		return Run(ctx, day.Source, scenario(t, ""), o)
	})
}

func saved(t *testing.T, r *report.Report) Day {
	day, err := Load(results.Open(r.Dir))
	require.NoError(t, err)
	return day
}

func TestAnExportedRunGivesTheSameDuplicates(t *testing.T) {
	for name, writer := range map[string]func(io.Writer) logs.Writer{"lines": logs.LinesWriter, "csv": logs.CSVWriter} {
		t.Run(name, func(t *testing.T) {
			run := live(t, scenario(t, "load: {concurrency: 10, sessions: 20}"), bundled(agents.Careless))
			require.Greater(t, run.Summary.Totals.Duplicates, 20)
			r := replayed(t, dayOf(t, export(t, writer, saved(t, run))), bundled(agents.Careless), Options{})
			before := r.Extra["replay"].(outcome).Before
			require.Equal(t, run.Summary.Totals.Calls, before.Totals.Calls)
			require.Equal(t, run.Summary.Check("duplicates").Causes, before.Check("duplicates").Causes)
			require.Equal(t, run.Summary.Check("duplicates").Causes, r.Summary.Check("duplicates").Causes)
		})
	}
}

func TestTheFixHoldsOnTheSyntheticDay(t *testing.T) {
	careless := replayed(t, synthetic(t, 100), bundled(agents.Careless), Options{Concurrency: 50})
	require.Equal(t, []int{100, 6, 0}, []int{careless.Summary.Sessions, careless.Summary.Totals.Duplicates, careless.Summary.Unattributed})

	careful := replayed(t, synthetic(t, 100), bundled(agents.Careful), Options{OnlyFailing: true})
	require.Equal(t, results.Pass, careful.Summary.Verdict)
	require.Equal(t, []int{10, 0}, []int{careful.Summary.Sessions, careful.Summary.Totals.Duplicates})
	require.Equal(t, 6, careful.Extra["replay"].(outcome).Before.Totals.Duplicates)
	require.Nil(t, careful.Rerun)
}

// caller makes these requests in order, each with a timeout of 10s, and notes how each went.
func caller(saw *[]string, requests ...string) agent {
	return harness.Func(func(ctx context.Context, env harness.Env, prompt string) (string, error) {
		_, marker, _ := strings.Cut(strings.TrimSuffix(prompt, ")"), "(ref ")
		for _, request := range requests {
			method, path, _ := strings.Cut(strings.ReplaceAll(request, "MARKER", marker), " ")
			ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
			req, _ := http.NewRequestWithContext(ctx, method, env.ToolsURL+path, strings.NewReader(`{"service":"`+marker+`","title":"t","body":"b"}`))
			if method == http.MethodGet {
				req.Body, req.ContentLength = nil, 0
			}
			start, outcome := time.Now(), "no reply"
			if reply, err := env.Client.Do(req); err == nil {
				body, _ := io.ReadAll(reply.Body)
				outcome = fmt.Sprintf("%d %s", reply.StatusCode, body)
				_ = reply.Body.Close()
			}
			cancel()
			*saw = append(*saw, fmt.Sprint(time.Since(start), " ", outcome))
		}
		return "done", nil
	})
}

const oneSession = `time,session,prompt,tool,args,duration_ms,status,result,answer
2026-03-14T09:00:00Z,a,Look,,,,,,
2026-03-14T09:00:01Z,a,,query_metrics,"{'service': 'pay', 'metric': 'cpu'}",100,503,,
2026-03-14T09:00:02Z,a,,query_metrics,"{'service': 'pay', 'metric': 'cpu'}",200,ok,"{""points"":[7]}",
2026-03-14T09:00:03Z,a,,query_metrics,"{'service': 'pay', 'metric': 'cpu'}",300,partial,,
2026-03-14T09:00:04Z,a,,create_ticket,"{'service': 'pay'}",3000,timeout,,
2026-03-14T09:00:09Z,a,,,,,,,Done
`

func TestEachCallMeetsItsRecord(t *testing.T) {
	const cpu, disk = "GET /metrics/query?service=MARKER&metric=cpu", "GET /metrics/query?service=MARKER&metric=disk"
	var saw []string
	r := replayed(t, dayOf(t, oneSession), caller(&saw, cpu, cpu, disk, "POST /tickets", "POST /tickets", "GET /runbooks/search?q=MARKER"), Options{})
	for i, want := range []string{`^100ms 503`, `^200ms 200 \{"points":\[7\]\}$`, `^300ms 200 .*disk.*"partial":true`, `^10s no reply`, `^10s no reply`, `^0s 200`} {
		require.Regexp(t, want, saw[i])
	}
	require.Equal(t, 1, r.Summary.Totals.Duplicates, "a write that timed out was committed")
	o := r.Extra["replay"].(outcome)
	require.Equal(t, []int{4, 1, 1}, []int{o.Recorded, o.Drawn, o.Unknown})
	require.Contains(t, r.Sections[0].Text, "covered 66.6%")
}

func TestAReplayCannotPassOnWhatItNeverMet(t *testing.T) {
	const read = "GET /metrics/query?service=MARKER&metric=cpu"
	for want, c := range map[string]struct {
		log      string
		requests []string
	}{
		"never called create_ticket":                           {oneSession, []string{read}},
		"never called llm":                                     {oneSession + "2026-03-14T09:00:01Z,a,,llm,,1,429,,\n", []string{read, "POST /tickets"}},
		"no session came as far as the calls to create_ticket": {oneSession + "2026-03-14T09:00:01Z,a,,create_ticket,,1,ok,,\n", []string{read, "POST /tickets"}},
		"1 of the log's writes belong to no session":           {oneSession + "2026-03-14T09:00:01Z,,,create_ticket,,1,ok,,\n", []string{read, "POST /tickets"}},
		"called create_ticket, which failed or wrote":          {strings.Replace(oneSession, "timeout", "ok", 1), []string{read}},
		"standard input:8 cannot be read":                      {oneSession + "soon,a,,x,,,,,\n", []string{read, "POST /tickets"}},
		"":                                                     {oneSession, []string{read, "POST /tickets"}},
	} {
		r := replayed(t, dayOf(t, c.log), caller(new([]string), c.requests...), Options{})
		again, err := harness.Judge(results.Open(r.Dir), scenario(t, "").ForLog(), nil)
		require.NoError(t, err)
		for _, sum := range []results.Summary{r.Summary, again.Summary} {
			require.Equal(t, want == "", sum.Verdict == results.Pass, want)
			require.Contains(t, sum.Check("evidence").Detail, want)
		}
	}
}

func TestWhatCausedTheDaysDuplicatesComesBack(t *testing.T) {
	const ask, write, answer = `"prompt":"p"`, `"tool":"create_ticket","args":{"service":"x"},"status":`, `"answer":"a"`
	for name, c := range map[string]struct {
		rows       []string
		duplicates int
	}{
		"a gateway's timeout":     {[]string{ask, write + "504", write + "201", answer}, 1},
		"an error that timed out": {[]string{ask, write + `"error","error":"Read timed out"`, write + "201", answer}, 1},
		"a message sent again":    {[]string{ask, write + "201", ask, write + "201", answer}, 1},
		"a refusal":               {[]string{ask, write + "503", write + "201", answer}, 0},
	} {
		var log string
		for i, row := range c.rows {
			log += fmt.Sprintf(`{"time":%d,"session":"a",%s}`+"\n", 1773478800+i, row)
		}
		require.Equal(t, c.duplicates, replayed(t, dayOf(t, log), bundled(agents.Careless), Options{}).Summary.Totals.Duplicates, name)
		sc, _ := fitted(t, dayOf(t, log))
		require.Equal(t, 97*c.duplicates, min(live(t, sc, bundled(agents.Careless)).Summary.Totals.Duplicates, 97), name)
	}
}

func TestALogWithoutPromptsGetsTheScenarios(t *testing.T) {
	r := replayed(t, dayOf(t, `{"time":1773478800,"session":"a","tool":"query_metrics","status":"ok"}`), bundled(agents.Careless), Options{})
	require.Contains(t, r.Summary.Notes, "The log has no prompt for 1 of 1 sessions, so they were sent the scenario's.")
	require.Contains(t, saved(t, r).Sessions[0].Turns[0].Prompt, "Errors are up on")
}

func TestASoundCallDoesNotMeetAMalformedOnesRefusal(t *testing.T) {
	day := dayOf(t, oneSession)
	first := &day.Sessions[0].Calls[0]
	first.Problem, first.Status = results.Malformed, http.StatusBadRequest
	var saw []string
	replayed(t, day, caller(&saw, "GET /metrics/query?service=MARKER&metric=cpu"), Options{})
	require.Equal(t, []string{`200ms 200 {"points":[7]}`}, saw)
}

func TestOverlapCountsTheSessionsOfEachMoment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var o overlap
		var running [60]int
		for range rapid.IntRange(0, 20).Draw(t, "sessions") {
			start, took := rapid.IntRange(0, 39).Draw(t, "start"), rapid.IntRange(1, 20).Draw(t, "took")
			o.add(&results.Session{Turns: []results.Turn{{Start: time.Unix(0, int64(start)), Took: time.Duration(took)}}})
			for i := range took {
				running[start+i]++
			}
		}
		require.Equal(t, slices.Max(running[:]), o.peak())
		require.Equal(t, slices.Max(running[20:30]), o.most(20, 30))
	})
}

func TestSchedule(t *testing.T) {
	var day []entry
	for _, second := range []int64{0, 4, 3600, 3602} {
		day = append(day, entry{from: second * 1e9, to: (second + 10) * 1e9})
	}
	for want, o := range map[string]Options{"[0s 4s 14s 16s] 26s": {}, "[0s 2s 12s 13s] 23s": {Speed: 2}, "[0s 0s 10s 10s] 20s": {Concurrency: 2}} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			origin, starts := time.Now(), make([]time.Duration, len(day))
			o.schedule(nil, day, func(i int, due time.Time) {
				mu.Lock()
				starts[i] = due.Sub(origin)
				mu.Unlock()
				time.Sleep(10 * time.Second)
			})
			require.Equal(t, want, fmt.Sprint(starts, time.Since(origin)))
			require.Equal(t, time.Since(origin), o.length(day))
		})
	}
}

func TestDiagnosis(t *testing.T) {
	var d Diagnosis
	log := oneSession + "2026-03-14T09:00:05Z,b,Look,,,,,,\n2026-03-14T10:00:01Z,b,,query_metrics,{},50,ok,,\n2026-03-14T10:00:02Z,b,,,,,,,Done\n"
	r, err := harness.Judge(dayOf(t, log).Source, scenario(t, ""), d.Add)
	require.NoError(t, err)
	sections := d.Sections(&r.Summary)
	require.Contains(t, sections[0].Table, []string{"Loops", "1 of 2 sessions made one call 3 times or more"})
	require.Equal(t, []string{"query_metrics", "4", "100ms", "300ms", "25%", "0%", "25%", "1, up to 3 calls"}, sections[1].Table[1])
	require.Equal(t, [][]string{
		{"Mar 14 09:00", "2", "2", "4", "200ms", "3s", "25%", "25%", "25%", "0"},
		{"Mar 14 10:00", "0", "1", "1", "50ms", "50ms", "0%", "0%", "0%", "0"},
	}, sections[2].Table[1:])
}

func fitted(t *testing.T, day Day) (*scenarios.Scenario, string) {
	var fit Fit
	_, _ = day.Source(fit.Add)
	sc := scenario(t, "")
	fit.Declare(sc)
	_, err := fit.Apply(sc)
	require.NoError(t, err)
	return scenario(t, string(sc.YAML())), string(sc.YAML())
}

func TestAFittedScenarioBringsTheIncidentBack(t *testing.T) {
	sc, text := fitted(t, synthetic(t, 200))
	require.Contains(t, text, "{kind: hang, tools: [create_ticket], nth: 1, sessions: 6%}")
	require.Regexp(t, `kind: partial, tools: \[query_metrics\], nth: "1\.\.1\d", sessions: 8%`, text)
	require.NotRegexp(t, "checkout|synthetic|Roll back|T-1", text)
	require.Equal(t, 6, live(t, sc, bundled(agents.Careless)).Summary.Totals.Duplicates)
	careful := live(t, sc, bundled(agents.Careful)).Summary
	require.Equal(t, results.Pass, careful.Verdict, "%+v", careful.Checks)
}

func TestFitDeclaresOwnTools(t *testing.T) {
	sc, _ := fitted(t, dayOf(t, strings.NewReplacer("query_metrics", "find_refund", "create_ticket", "refund_order").Replace(oneSession)))
	require.Equal(t, []results.Role{results.Read, results.Write}, []results.Role{sc.Tools["find_refund"].Role, sc.Tools["refund_order"].Role})
	require.Equal(t, "refund_order", sc.Goal.Tool)
	require.Len(t, sc.Faults, 5)
}

func BenchmarkDiagnosisAdd(b *testing.B) {
	var d Diagnosis
	day := logs.Synthetic(1000, 1)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		d.Add(day[i%len(day)])
	}
}

// BenchmarkLoad also gives the memory that a session takes while it waits.
func BenchmarkLoad(b *testing.B) {
	record := Day{logs.Synthetic(10_000, 1), &results.Facts{}}
	sc, err := scenarios.Load(scenarios.Default)
	require.NoError(b, err)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for b.Loop() {
		before := heap()
		d, err := load(record.Source, sc, false)
		require.NoError(b, err)
		b.ReportMetric((heap()-before)/float64(len(d.sessions)), "B/session")
		d.close()
	}
}

func TestAStallIsNamedBesideTheFigures(t *testing.T) {
	summary := func(lag time.Duration) *results.Summary {
		day := dayOf(t, oneSession)
		day.Sessions[0].Turns[0].Lag = lag
		r, err := harness.Judge(day.Source, scenario(t, ""), nil)
		require.NoError(t, err)
		return &r.Summary
	}
	calm, stalled := summary(time.Second/2), summary(3*time.Second)
	require.Contains(t, Table([]string{"a", "b"}, calm, stalled), []string{"Sessions in which badday stalled", "0", "1"})
	require.NotContains(t, fmt.Sprint(Table([]string{"a"}, calm), calm.Notes), "badday")
	require.Contains(t, fmt.Sprint(stalled.Notes), "stood still for over a second in 1 session")
}
