package compare

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/assert"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
	"github.com/badday/badday/setting"
)

// A conduct changes the nth of a side's sessions from the sound one.
type conduct func(n int, s *results.Score)

func sound(int, *results.Score) {}

func one(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

type options struct {
	Margins scenarios.Margins
	Checks  assert.Checks
	Paired  bool
}

func (o options) comparison() *Comparison {
	return New(&scenarios.Scenario{Margins: o.Margins, Checks: o.Checks}, map[bool]Pairing{true: Paired}[o.Paired])
}

func fill(o options, sessions int, sides ...conduct) *Comparison {
	c := o.comparison()
	for side, change := range sides {
		for n := 1; n <= sessions; n++ {
			s := &results.Session{Start: results.Start{N: n}, Calls: aWrite,
				Score: results.Score{Calls: 4, Time: 8 * time.Second, Ended: true, Completed: true}}
			change(n, &s.Score)
			c.Add(Side(side), s)
		}
	}
	return c
}

func (r *Result) measure(name string) Measure {
	for _, m := range r.Measures {
		if m.Name == name {
			return m
		}
	}
	return Measure{}
}

func TestVerdicts(t *testing.T) {
	calls := func(calls int) conduct { return func(_ int, s *results.Score) { s.Calls = calls } }
	takes := func(d time.Duration) conduct { return func(_ int, s *results.Score) { s.Time = d } }
	tokens := func(_ int, s *results.Score) { s.Tokens = 900 }
	unseen := func(n int, s *results.Score) { s.Ended = n%5 > 0 }
	for _, tc := range []struct {
		name                string
		sessions            int
		baseline, candidate conduct
		margins             scenarios.Margins
		want                results.Verdict
		reason              string
	}{
		{"no sessions", 0, sound, sound, scenarios.Margins{}, results.Inconclusive, "nothing to compare"},
		{"ten are too few", 10, sound, sound, scenarios.Margins{}, results.Inconclusive, "it would take about"},
		{"400 equal", 400, sound, sound, scenarios.Margins{}, results.Pass, "within its margin"},
		{"four calls become seven", 40, sound, calls(7), scenarios.Margins{}, results.Fail, "calls went from 4.00 to 7.00"},
		{"seven become four", 400, calls(7), sound, scenarios.Margins{}, results.Pass, ""},
		{"a wider margin", 400, sound, calls(7), scenarios.Margins{Calls: scenarios.Margin{Floor: new(5.0)}}, results.Pass, ""},
		{"right on the margin", 400, sound, calls(5), scenarios.Margins{}, results.Inconclusive, "cannot settle calls"},
		{"milliseconds", 400, takes(3 * time.Millisecond), takes(40 * time.Millisecond), scenarios.Margins{}, results.Pass, ""},
		{"without a floor", 400, takes(3 * time.Millisecond), takes(40 * time.Millisecond),
			scenarios.Margins{Time: scenarios.TimeMargin{Floor: new(setting.Duration)}}, results.Fail, "time went from 3ms to 40ms"},
		{"a slow tenth", 400, sound, func(n int, s *results.Score) { s.Time *= time.Duration(1 + 4*one(n%10 == 0)) }, scenarios.Margins{}, results.Fail, "time"},
		{"giving up", 400, sound, func(n int, s *results.Score) { s.Completed = n%4 > 0 }, scenarios.Margins{}, results.Fail, "completion went from 100.0% to 75.0%"},
		{"tokens on one side", 400, tokens, sound, scenarios.Margins{}, results.Inconclusive, "only one side recorded tokens"},
		{"the candidate's endings go missing", 400, sound, unseen, scenarios.Margins{}, results.Inconclusive, "cannot settle completion, escalation"},
		{"both lack the same endings", 400, unseen, unseen, scenarios.Margins{}, results.Pass, ""},
	} {
		for _, paired := range []bool{false, true} {
			r := fill(options{Margins: tc.margins, Paired: paired}, tc.sessions, tc.baseline, tc.candidate).Result(Evidence{})
			require.Equal(t, tc.want, r.Verdict, "%s, paired %v: %s", tc.name, paired, r.Reason)
			require.Contains(t, r.Reason, tc.reason, tc.name)
			_, err := json.Marshal(r)
			require.NoError(t, err, tc.name)
		}
	}
}

func TestTheEstimateOfSessionsSuffices(t *testing.T) {
	more := fill(options{}, 10, sound, sound).Result(Evidence{}).MoreSessions
	require.Equal(t, results.Pass, fill(options{}, 10+more, sound, sound).Leaning())
	require.Equal(t, results.Inconclusive, fill(options{}, more*3/4, sound, sound).Leaning())
}

func TestPairingCancelsWhatBothSidesMet(t *testing.T) {
	faulted := func(n int, s *results.Score) { s.Completed = n%2 == 0 }
	require.Equal(t, results.Pass, fill(options{Paired: true}, 250, faulted, faulted).Leaning())
	require.Equal(t, results.Inconclusive, fill(options{}, 250, faulted, faulted).Leaning())
}

func TestWhileLiveRatesFailOnlyByTheirInterval(t *testing.T) {
	slow := func(every int) conduct {
		return func(n int, s *results.Score) { s.Time += time.Minute * time.Duration(one(n%every == 0)) }
	}
	for _, tc := range []struct {
		check   string
		conduct conduct
		live    results.Verdict
	}{
		{"time", slow(10), results.Inconclusive},
		{"time", slow(2), results.Fail},
		{"completion", func(n int, s *results.Score) { s.Completed = n > 22 }, results.Inconclusive},
		{"completion", func(n int, s *results.Score) { s.Completed = n > 36 }, results.Fail},
		{"calls", func(_ int, s *results.Score) { s.Offences = []results.Offence{{Check: "calls"}} }, results.Fail},
	} {
		checks := assert.Checks{Time: &assert.Time{P95: setting.Duration(45 * time.Second)}, Completion: &assert.Completion{}}
		c := fill(options{Checks: checks}, 40, tc.conduct, tc.conduct)
		e := Evidence{Summaries: [2]results.Summary{Candidate: {Checks: []results.Check{{Name: tc.check, Verdict: results.Fail}}}}}
		require.Equal(t, results.Fail, c.Result(e).Verdict, tc.check)
		e.Live = true
		require.Equal(t, tc.live, c.Result(e).Verdict, tc.check)
	}
}

func TestWhileLiveEveryLimitOnTimeCanFail(t *testing.T) {
	for _, limit := range []assert.Time{{}, {Unfaulted: setting.Duration(45 * time.Second)}} {
		for every, want := range map[int]results.Verdict{10: results.Inconclusive, 2: results.Fail} {
			checks := assert.Checks{Time: &limit}
			judge, c := assert.NewJudge(checks, results.Goal{}), options{Checks: checks}.comparison()
			for n := range 40 {
				s := &results.Session{Turns: []results.Turn{{Ending: results.Answered, Took: time.Minute * time.Duration(one(n%every == 0))}}}
				judge.Add(s)
				c.Add(Candidate, s)
			}
			require.Equal(t, want, c.Result(Evidence{Live: true, Summaries: [2]results.Summary{Candidate: judge.Summary(nil)}}).Verdict, limit)
		}
	}
}

func TestACallThatNamesTwoSessionsIsNoLuck(t *testing.T) {
	leak := results.Summary{Checks: []results.Check{{Name: "isolation", Verdict: results.Fail}}}
	require.Equal(t, results.Fail, fill(options{}, 40, sound, sound).Result(Evidence{Live: true, Summaries: [2]results.Summary{Candidate: leak}}).Verdict)
}

func TestGapsInTheEvidence(t *testing.T) {
	checked := func(name string, v results.Verdict) results.Summary {
		return results.Summary{Sessions: 400, Checks: []results.Check{{Name: name, Verdict: v, Detail: "why"}}}
	}
	c := fill(options{}, 400, sound, sound)
	for name, e := range map[string]Evidence{
		"a doubt":            {Doubts: []string{"spans were shed"}},
		"open sessions":      {Open: [2]int{Candidate: 100}},
		"unattributed calls": {Summaries: [2]results.Summary{Candidate: {Sessions: 400, Unattributed: 1200}}},
		"the baseline's":     {Summaries: [2]results.Summary{Baseline: checked("evidence", results.Inconclusive)}},
		"the candidate's":    {Summaries: [2]results.Summary{Candidate: checked("duplicates", results.Inconclusive)}},
	} {
		require.Equal(t, results.Inconclusive, c.Result(e).Verdict, name)
	}
	require.Equal(t, results.Pass, c.Result(Evidence{Summaries: [2]results.Summary{Baseline: checked("duplicates", results.Fail)}}).Verdict)

	// Calls that the baseline made but no session owns are no proof against the candidate.
	c = fill(options{}, 400, sound, func(_ int, s *results.Score) { s.Calls = 7 })
	require.Equal(t, results.Inconclusive, c.Result(Evidence{Summaries: [2]results.Summary{Baseline: {Sessions: 400, Unattributed: 1200}}}).Verdict)
}

func TestReport(t *testing.T) {
	r := fill(options{Paired: true}, 400, sound, func(n int, s *results.Score) { s.Completed = n%4 > 0 }).Result(Evidence{})
	require.Equal(t, []string{"tokens", "cost"}, r.LeftOut)
	var text bytes.Buffer
	r.Into(&report.Report{}).Print(&text)
	require.Regexp(t, `completion +100.0% +75.0% +-25.0% +-3\d.\d% to -1\d.\d% +-10.0% +fail`, text.String())
}

func TestIntervalsHoldTheirEstimateInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		calls := rapid.SliceOfN(rapid.IntRange(1, 500), 1, 60).Draw(t, "calls")
		o := options{Paired: rapid.Bool().Draw(t, "paired")}
		read := func(n int, s *results.Score) { s.Calls, s.Time = calls[n-1], time.Duration(calls[n-1])*time.Second }
		before := fill(o, len(calls), sound, read).Result(Evidence{})
		for _, m := range before.Measures {
			require.LessOrEqual(t, m.Low, m.Difference, m.Name)
			require.LessOrEqual(t, m.Difference, m.High, m.Name)
		}
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
		require.InDelta(t, before.measure("calls").Low, fill(o, len(calls), sound, read).Result(Evidence{}).measure("calls").Low, 1e-9)
	})
}

// The bound alone, with the truth right on it and a look after every value.
func TestABoundIsSeldomEverCrossed(t *testing.T) {
	const runs = 1000
	r, crossed := rand.New(rand.NewPCG(7, 7)), 0
	for range runs {
		for k, n := 0.0, 1.0; n <= 300; n++ {
			if k += one(r.Float64() < 0.1); exceeds(k, n, 0.1) {
				crossed++
				break
			}
		}
	}
	require.Positive(t, crossed, "a bound that is never crossed wastes sessions")
	require.LessOrEqual(t, float64(crossed), risk*runs)
}

func TestPercentileIsTheNearestRank(t *testing.T) {
	var h histogram
	for n := 1; n <= 40; n++ {
		h.add(float64(n), fine)
	}
	require.Equal(t, 38.0, h.percentile(0.95))
}

func TestAlike(t *testing.T) {
	const baseline = `{"agent":{"url":"a"},"seed":1,"prompts":["x"],"tools":{},"faults":[{"kind":"drop","chance":"25%"}]}`
	for candidate, want := range map[string]string{
		`{"agent":{"url":"b"},"seed":2,"prompts":["x"],"tools":null,"faults":[{"chance":"25%","kind":"drop"}]}`: "",
		`{"prompts":["x"],"faults":[{"kind":"drop","chance":"30%"}]}`:                                           `faults.0.chance is "25%" in the baseline and "30%" in the candidate`,
		`{"prompts":["x"],"faults":[{"kind":"drop","chance":"25%"}],"load":{"concurrency":1}}`:                  "load.concurrency is absent",
		`{"prompts":["x"],"faults":[]}`:                                                                                `faults.0.chance is "25%" in the baseline and absent`,
		`{"prompts":["x","y"],"faults":[{"kind":"drop","chance":"25%"}]}`:                                              `prompts.1 is absent in the baseline and "y" in the candidate`,
		`{"prompts":["x"],"faults":[{"kind":"drop","chance":"25%"}],"tools":{"create_ticket":{"idempotency":"none"}}}`: "tools.create_ticket.idempotency is absent",
	} {
		if err := alike([]byte(baseline), []byte(candidate)); want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}

func TestInOrderWaitsForTheSlowSession(t *testing.T) {
	c := New(&scenarios.Scenario{}, InOrder)
	counted := func(ordinals ...int) int {
		for _, n := range ordinals {
			c.Add(Candidate, &results.Session{Start: results.Start{N: n}})
			c.Add(Baseline, &results.Session{Start: results.Start{N: n}})
		}
		return c.Result(Evidence{}).Candidate.Sessions
	}
	require.Equal(t, 1, counted(1, 3, 4))
	require.Equal(t, 4, counted(2))
}

// A rate that is over its limit dips under it now and then, and a gate that is
// asked after every session must not take that for a pass.
func TestWhileLiveRatesPassOnlyByTheirInterval(t *testing.T) {
	const trials = 100
	checks := assert.Checks{Completion: &assert.Completion{Min: new(setting.Share(0.95))}}
	passes := func(unfinished float64) (passed int) {
		for trial := range trials {
			r, judge, c := rand.New(rand.NewPCG(uint64(trial), 4)), assert.NewJudge(checks, results.Goal{}), options{Checks: checks, Paired: true}.comparison()
			for n := 1; n <= 600; n++ {
				s := &results.Session{Start: results.Start{N: n}, Calls: aWrite, Turns: []results.Turn{{Ending: results.Answered, Answer: "Done."}}}
				if r.Float64() < unfinished {
					s.Turns[0].Ending = results.TimedOut
				}
				judge.Add(s)
				c.Add(Baseline, s)
				c.Add(Candidate, s)
				if n%50 == 0 && c.Result(Evidence{Live: true, Summaries: [2]results.Summary{Candidate: judge.Summary(nil)}}).Verdict == results.Pass {
					passed++
					break
				}
			}
		}
		return passed
	}
	require.Zero(t, passes(0.07))
	require.Equal(t, trials, passes(0.005))
}

func TestTokensThatWentUnreportedAreNoSaving(t *testing.T) {
	gate := func(tokens int, reportsEvery [2]int) *Result {
		c := options{}.comparison()
		for side, every := range reportsEvery {
			for n := range 2000 {
				s := &results.Session{Calls: []results.Call{{Tool: results.Model, Status: 200, Fate: results.Delivered}}, Score: results.Score{Calls: 4}}
				if n%every == 0 {
					s.Score.Tokens = []int{1000, tokens}[side]
					s.Calls[0].Usage = &results.Usage{Input: s.Score.Tokens}
				}
				c.Add(Side(side), s)
			}
		}
		return c.Result(Evidence{})
	}
	require.Contains(t, gate(2000, [2]int{1, 2}).Reason, "cannot settle tokens")
	require.Equal(t, results.Fail, gate(4000, [2]int{1, 2}).Verdict)
	require.Equal(t, results.Inconclusive, gate(1000, [2]int{2, 1}).Verdict)
	require.Equal(t, results.Pass, gate(1000, [2]int{2, 2}).Verdict)
}

func TestTokensThatNamedNoSessionAreNoSaving(t *testing.T) {
	tokens := func(_ int, s *results.Score) { s.Tokens = 900 }
	c := fill(options{Paired: true}, 400, tokens, tokens)
	gate := func(unowned ...int) *Result {
		var e Evidence
		for side, n := range unowned {
			judge := assert.NewJudge(assert.Checks{}, results.Goal{})
			e.Summaries[side].Totals = judge.Summary(&results.Facts{Strays: results.Strays{Tokens: 400 * n}}).Totals
			e.Summaries[side].Sessions, e.Summaries[side].Totals.Tokens = 400, 400*900
		}
		return c.Result(e)
	}
	require.Contains(t, gate(0, 900).Reason, "cannot settle tokens")
	require.Equal(t, results.Pass, gate(900, 900).Verdict)
}

// BenchmarkAdd folds in one pair of sessions.
func BenchmarkAdd(b *testing.B) {
	r, c := rand.New(rand.NewPCG(1, 1)), options{Paired: true}.comparison()
	for n := 1; b.Loop(); n++ {
		designs[0].step(n, agent{}, r, c.Add)
	}
}

func TestABillPassesNoSoonerThanARareLoopWouldShow(t *testing.T) {
	tokens := func(_ int, s *results.Score) { s.Tokens = 900 }
	wide := scenarios.Margins{Tokens: scenarios.Margin{Share: new(setting.Share(0.5))}}
	for fewest, o := range map[int]options{400: {Paired: true}, 200: {Paired: true, Margins: wide}} {
		require.Equal(t, results.Inconclusive, fill(o, fewest-1, tokens, tokens).Result(Evidence{}).Verdict)
		require.Equal(t, results.Pass, fill(o, fewest, tokens, tokens).Result(Evidence{}).Verdict)
		require.Equal(t, results.Inconclusive, fill(o, fewest*5/4-1, tokens, tokens).Leaning(), "a canary has more sessions to wait for")
		require.Equal(t, results.Pass, fill(o, fewest*5/4, tokens, tokens).Leaning())
	}
	require.Contains(t, fill(options{}, 400, tokens, tokens).Result(Evidence{}).Reason, "what strikes under 1 session in 87 may not have shown")
}

func TestPossibleDuplicatesWidenTheInterval(t *testing.T) {
	c := fill(options{}, 400, sound, sound)
	some := results.Summary{Sessions: 400, Totals: results.Totals{Possible: 80}}
	require.Contains(t, c.Result(Evidence{Summaries: [2]results.Summary{Candidate: some}}).Reason, "cannot settle duplicates")
	require.Equal(t, results.Pass, c.Result(Evidence{Summaries: [2]results.Summary{some, some}}).Verdict)
}
