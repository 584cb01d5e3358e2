package assert

import (
	"slices"
	"testing"

	"github.com/badday/badday/results"
)

func TestRecovery(t *testing.T) {
	outage := rule(results.Rule{From: sec(20), Until: sec(30)}, 9)
	// steady gives a session each second, of which some fail.
	steady := func(seconds int, fails func(at int) bool) (all []story) {
		for at := range seconds {
			all = append(all, []story{filed, gaveUp}[oneIf(fails(at))].at(float64(at)))
		}
		return all
	}
	between := func(from, until int) func(int) bool { return func(at int) bool { return at >= from && at < until } }
	stuckForGood := trial{stories: steady(60, between(20, 60)), facts: []fact{outage}, verdict: fail, value: 20, causes: map[cause]int{stuck: 20}}
	try(t, "recovery", map[string]trial{
		"never recovers":     stuckForGood,
		"half recover":       {stories: steady(100, func(at int) bool { return at >= 20 && at%2 == 0 }), facts: []fact{outage}, verdict: fail, value: 30},
		"with no before":     {stories: steady(45, between(0, 45)), facts: []fact{rule(results.Rule{Until: sec(30)}, 9)}, verdict: fail, value: 5},
		"recovers":           {stories: steady(60, between(20, 30)), facts: []fact{outage}, verdict: pass},
		"a breaker closes":   {stories: steady(60, between(20, 40)), facts: []fact{outage}, verdict: pass},
		"too late":           {settings: "{grace: 0s}", stories: steady(42, between(20, 40)), facts: []fact{outage}, verdict: fail, value: 10},
		"as often as before": {stories: steady(80, func(at int) bool { return at%4 == 0 }), facts: []fact{outage}, verdict: pass},
		"each window":        {stories: steady(150, func(at int) bool { return at%50 >= 20 && at%50 < 40 }), facts: []fact{rule(results.Rule{From: sec(20), Until: sec(30), Every: sec(50)}, 9)}, verdict: pass},
		"into the window":    {stories: append(steady(60, between(20, 60)), gaveUp.lasts(25).times(50)...), facts: []fact{outage}, verdict: fail, value: 20},
		"unseen ends":        {stories: append(steady(45, between(20, 30)), gaveUp.ends(results.Unseen).at(50).times(9)...), facts: []fact{outage}, verdict: pass},

		"maybe chance":  {stories: steady(60, between(20, 44)), facts: []fact{outage}, verdict: inconclusive, says: "chance"},
		"never worked":  {stories: steady(60, between(0, 60)), facts: []fact{outage}, verdict: inconclusive},
		"too short":     {stories: steady(40, between(20, 40)), facts: []fact{outage}, verdict: inconclusive, says: "Run longer"},
		"no window":     {stories: these(filed), facts: []fact{rule(results.Rule{}, 1)}, verdict: inconclusive, says: "during"},
		"a log":         {stories: these(filed), facts: []fact{imported}, verdict: inconclusive, says: "a log"},
		"trouble":       stuckForGood.unsure("own trouble", outage, troubled),
		"stray tickets": stuckForGood.unsure("unattributed", outage, stray(ticket("").times(20)...)),

		"two of two":           {stories: steady(42, between(20, 42)), facts: []fact{rule(results.Rule{Until: sec(30)}, 9)}, verdict: inconclusive},
		"three of three":       {stories: steady(43, between(0, 43)), facts: []fact{rule(results.Rule{Until: sec(30)}, 9)}, verdict: fail, value: 3},
		"half, with no before": {stories: steady(46, between(0, 43)), facts: []fact{rule(results.Rule{Until: sec(30)}, 9)}, verdict: inconclusive},
		"hardly ever worked":   {stories: steady(60, between(1, 60)), facts: []fact{outage}, verdict: inconclusive},
		"only unseen after":    {stories: append(steady(30, between(20, 30)), filed.ends(results.Unseen).at(50)), facts: []fact{outage}, verdict: inconclusive},
		"late by lag":          {stories: append(steady(45, between(20, 30)), gaveUp.ends(results.TimedOut).lasts(60).lags(30).at(50).times(9)...), facts: []fact{outage}, verdict: pass},
		"late by a call's lag": {stories: append(steady(45, between(20, 30)), does(read("{}").fate(results.Left).with(func(c *results.Call) { c.Lag = sec(0.5) })).at(50).times(9)...), facts: []fact{outage}, verdict: pass},
		"only stalled after":   {stories: append(steady(30, between(20, 30)), filed.lags(2).at(50)), facts: []fact{outage}, verdict: inconclusive},
		"a second astride":     {settings: "{grace: 500ms}", stories: slices.Concat(steady(30, between(20, 30)), these(filed.at(30.9), filed.at(31)), gaveUp.at(30.1).times(9)), facts: []fact{outage}, verdict: pass},
		"no tool called":       {stories: does().at(50).times(9), facts: []fact{outage}, verdict: inconclusive, value: 9, says: "TOOLS_URL"},
	})
}

func TestConnections(t *testing.T) {
	// open gives 100 sessions, two at a time, and the connections after each tenth of them.
	open := func(verdict results.Verdict, connections func(ended int) int) trial {
		t := trial{verdict: verdict, value: float64(connections(100)), facts: []fact{func(f *results.Facts) {
			for ended := 0; ended <= 100; ended += 10 {
				f.Samples = append(f.Samples, results.Sample{Sessions: 2, Ended: ended, Connections: connections(ended)})
			}
		}}}
		t.stories = filed.times(100)
		return t
	}
	burst := func(n int) fact {
		return func(f *results.Facts) { f.Samples = []results.Sample{{Peak: 40, Ended: 40, Connections: n}} }
	}
	leak := open(fail, func(ended int) int { return ended })
	leak.causes = map[cause]int{leaked: 100}
	try(t, "connections", map[string]trial{
		"one for each session": leak,
		"one on each error":    open(fail, func(ended int) int { return 3 + ended/10 }),
		"a small pool":         open(pass, func(ended int) int { return 2 + ended/10 }),
		"a large, level pool":  open(pass, func(ended int) int { return min(ended, 30) }),
		"over the own limit":   open(fail, func(ended int) int { return min(ended, 30) }).under("{max: 29}"),
		"closed at the drain":  open(pass, func(ended int) int { return ended % 100 }),
		"trouble":              leak.unsure("own trouble", leak.facts[0], troubled),
		"one burst":            {stories: filed.times(40), facts: []fact{burst(80)}, verdict: inconclusive, value: 80, says: "so few sessions"},
		"no tool called":       {stories: does().times(40), facts: []fact{burst(0)}, verdict: inconclusive},
		"never counted":        {stories: these(filed), verdict: inconclusive},
		"a log":                {stories: these(filed), facts: []fact{imported}, verdict: inconclusive, says: "a log"},

		"a pool that shrank midway":   open(pass, func(ended int) int { return min(ended, 30) * oneIf(ended != 50) }),
		"level, but one for each":     open(fail, func(ended int) int { return min(2*ended, 60) }),
		"within the own limit":        {settings: "{max: 80}", stories: filed.times(40), facts: []fact{burst(80)}, verdict: pass, value: 80},
		"one for one session":         {stories: these(filed), facts: []fact{func(f *results.Facts) { f.Samples = []results.Sample{{Peak: 1, Ended: 1, Connections: 1}} }}, verdict: pass, value: 1},
		"one for every other session": open(fail, func(ended int) int { return min(ended, 50) }),
		"a pool a quarter larger":     open(pass, func(ended int) int { return min(ended*2/5, 25) }),
		"only the model":              {stories: does(think(9)).times(40), facts: []fact{burst(0)}, verdict: pass},
	})
}
