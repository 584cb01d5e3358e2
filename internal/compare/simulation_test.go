package compare

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

// The figures in docs/statistics.md come from -trials 1000.
var trials = flag.Int("trials", 2, "trials for each simulated case")

const horizon = 2000 // sessions of the candidate in a trial

// An agent is a simulated version: how it differs from the usual one.
type agent struct {
	calls, time, tokens            float64 // added shares
	duplicates, unfinished, missed float64 // added chances
	loops, loopCost                float64 // the chance of a loop, and its cost in usual sessions
}

// luck is what a session meets. Paired sessions share most of it.
type luck [7]float64

func draw(r *rand.Rand) (l luck) {
	for i := range l {
		l[i] = r.Float64()
	}
	return l
}

func normal(u float64) float64 { return math.Sqrt2 * math.Erfinv(2*u-1) }

var aWrite = []results.Call{{Role: results.Write}}

// session plays one session. The usual agent makes 3 calls and a geometric
// number of retries, 4 in all; time and tokens are log-normal; 1% of its
// sessions write twice, 10% end unfinished and 1% miss an escalation.
func (a agent) session(n int, l luck, r *rand.Rand) *results.Session {
	scale := 1.0
	if r.Float64() < a.loops {
		scale = a.loopCost
	}
	calls := 3 + math.Floor(-math.Log2(1-l[0]))
	tokens := 500 * calls * math.Exp(0.3*normal(l[1])) * (1 + a.tokens) * scale
	return &results.Session{Start: results.Start{N: n}, Calls: aWrite, Score: results.Score{
		Calls:      int(calls*(1+a.calls)*scale + r.Float64()),
		Time:       time.Duration(8e9 * math.Exp(0.4*normal(l[2])+0.05*r.NormFloat64()) * (1 + a.time) * scale),
		Tokens:     int(tokens),
		Cost:       tokens * 5e-6,
		Duplicates: int(one(l[3] < 0.01+a.duplicates)),
		Ended:      true,
		Completed:  l[4] >= 0.10+a.unfinished,
		Missed:     l[5] < 0.01+a.missed,
	}}
}

// A design is how the traffic reaches the two versions.
type design struct {
	name   string
	paired bool
	ratio  int // the baseline's sessions for each of the candidate's
}

var designs = []design{{"paired", true, 1}, {"unpaired", false, 1}, {"90/10", false, 9}}

// step gives one more session of the candidate, after the baseline's.
func (d design) step(n int, candidate agent, r *rand.Rand, add func(Side, *results.Session)) {
	var l luck
	for range d.ratio {
		l = draw(r)
		add(Baseline, agent{}.session(n, l, r))
	}
	if !d.paired || r.Float64() < 0.2 { // a model does not always repeat itself
		l = draw(r)
	}
	add(Candidate, candidate.session(n, l, r))
}

// An outcome holds, for the trials that passed and those that failed, the
// candidate's sessions when they first did.
type outcome struct{ passed, failed []int }

// simulate looks after every session of the candidate. A trial ends at its first
// fail; after a pass it goes on looking for one, as a live gate does.
func simulate(d design, candidate agent) (o outcome) {
	for trial := range *trials {
		r := rand.New(rand.NewPCG(uint64(trial), 1))
		c, passed := options{Paired: d.paired}.comparison(), false
		for n := 1; n <= horizon; n++ {
			d.step(n, candidate, r, c.Add)
			contrasts, _ := c.contrasts(&Evidence{})
			if anyWorse(contrasts) {
				o.failed = append(o.failed, n)
				break
			}
			if !passed && allWithin(contrasts, 1) {
				o.passed, passed = append(o.passed, n), true
			}
		}
	}
	return o
}

func average(ns []int) float64 {
	sum := 0
	for _, n := range ns {
		sum += n
	}
	return float64(sum) / float64(max(len(ns), 1))
}

func describe(ns []int) string {
	if len(ns) == 0 {
		return "0"
	}
	slices.Sort(ns)
	return fmt.Sprintf("%d (sessions: mean %.0f, median %d, p99 %d)", len(ns), average(ns), ns[len(ns)/2], ns[len(ns)*99/100])
}

func TestSimulatedErrorRates(t *testing.T) {
	cases := []struct {
		name string
		agent
	}{
		{"equal", agent{}},
		{"duplicates +10 points", agent{duplicates: 0.10}},
		{"calls +50%", agent{calls: 0.5}},
		{"p95 +100%", agent{time: 1}},
		{"tokens and cost +50%", agent{tokens: 0.5}},
		{"completion -20 points", agent{unfinished: 0.20}},
		{"missed escalations +10 points", agent{missed: 0.10}},
	}
	for _, d := range designs {
		for _, tc := range cases {
			t.Run(d.name+" "+tc.name, func(t *testing.T) {
				o := simulate(d, tc.agent)
				in400, _ := slices.BinarySearch(slices.Sorted(slices.Values(o.passed)), 401)
				t.Logf("passed %s, %d of them by 400; failed %s", describe(o.passed), in400, describe(o.failed))
				right, wrong := o.failed, o.passed
				if tc.agent == (agent{}) {
					right, wrong = wrong, right
				}
				require.LessOrEqual(t, len(wrong), *trials/100)
				require.GreaterOrEqual(t, len(right), *trials*3/4, "a gate that never decides makes no errors")
			})
		}
	}
}

// No sample shows what none of its sessions did. This measures how often a
// cost that is 50% higher passes when all the excess is in a few sessions.
func TestSimulatedRareLoops(t *testing.T) {
	for _, d := range designs {
		for _, chance := range []float64{0.03, 0.02, 0.01} {
			candidate, passed, stopped := agent{loops: chance, loopCost: 1 + 0.5/chance}, 0.0, 0.0
			for trial := range *trials {
				r := rand.New(rand.NewPCG(uint64(trial), 3))
				c, passes, stops := options{Paired: d.paired}.comparison(), false, false
				for n := 1; n <= horizon && !stops; n++ {
					d.step(n, candidate, r, c.Add)
					if contrasts, _ := c.contrasts(&Evidence{}); allWithin(contrasts, 1) {
						passes, stops = true, c.Leaning() == results.Pass
					}
				}
				passed, stopped = passed+one(passes), stopped+one(stops)
			}
			t.Logf("%s, loops in %.0f%% of sessions: passed at some look %v, stopped a canary %v", d.name, 100*chance, passed, stopped)
			require.LessOrEqual(t, stopped, risk*float64(*trials))
			if chance >= 0.02 {
				require.LessOrEqual(t, passed, risk*float64(*trials))
			}
		}
	}
}

// fixedSample gives the size at which one-look tests at the 1% level catch the
// candidate in 99% of trials. One is a z-test of cost against its margin. The
// other is told what a loop is, and is an exact test of the loops on each side.
func fixedSample(d design, candidate agent) (byCost, byLoops int) {
	const trials, most = 1000, 400
	var missed [2][most + 1]int
	for trial := range trials {
		r := rand.New(rand.NewPCG(uint64(trial), 2))
		var count, sum, squares, loops [2]float64
		for n := 1; n <= most; n++ {
			d.step(n, candidate, r, func(side Side, s *results.Session) {
				count[side]++
				sum[side] += s.Score.Cost
				squares[side] += s.Score.Cost * s.Score.Cost
				loops[side] += one(s.Score.Calls > 50)
			})
			mean := func(s Side) float64 { return sum[s] / count[s] }
			variance := func(s Side) float64 { return (squares[s]/count[s] - mean(s)*mean(s)) / (count[s] - 1) }
			z := (mean(Candidate) - 1.25*mean(Baseline)) / math.Sqrt(variance(Candidate)+1.25*1.25*variance(Baseline))
			missed[0][n] += int(one(!(z > normal(1-risk))))
			missed[1][n] += int(one(loops[Baseline] > 0 || math.Pow(1/float64(1+d.ratio), loops[Candidate]) > risk))
		}
	}
	enough := func(misses int) bool { return misses <= trials/100 }
	return 1 + slices.IndexFunc(missed[0][1:], enough), 1 + slices.IndexFunc(missed[1][1:], enough)
}

// In the incident 8% of sessions loop, which triples the mean cost. No budget is
// set here; a budget on calls would fail the first loop.
func TestSimulatedIncident(t *testing.T) {
	incident := agent{loops: 0.08, loopCost: 26}
	for _, d := range designs {
		o := simulate(d, incident)
		t.Logf("%s: passed %s; failed %s", d.name, describe(o.passed), describe(o.failed))
		require.Empty(t, o.passed)
		require.Len(t, o.failed, *trials)
		if *trials >= 1000 {
			byCost, byLoops := fixedSample(d, incident)
			t.Logf("%s: a fixed sample needs %d by cost, %d by loops", d.name, byCost, byLoops)
			require.LessOrEqual(t, average(o.failed), float64(byCost)/2)
		}
	}
}
