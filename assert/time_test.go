package assert

import (
	"slices"
	"testing"

	"github.com/badday/badday/results"
)

func TestTime(t *testing.T) {
	quick, slow := filed.lasts(1), filed.lasts(50)
	mix := func(n int, s story, rest int) []story { return append(s.times(n), quick.times(rest)...) }
	faulted := does(ticket("").struck("delay")).lasts(30)
	natural := func(change func(*results.Call)) story { return does(ticket("").with(change)).lasts(30) }
	// minutes gives 20 sessions in each minute, each made by the function.
	minutes := func(n int, each func(minute, i int) story) (all []story) {
		for m := range n {
			for i := range 20 {
				all = append(all, each(m, i).at(float64(7+60*m+3*i)))
			}
		}
		slices.Reverse(all)
		return all
	}
	badMinute := func(n int, s story) []story {
		return minutes(8, func(m, i int) story { return []story{quick, s}[oneIf(m == 5 && i < n)] })
	}
	slowing := func(last float64) []story {
		return minutes(5, func(m, _ int) story { return filed.lasts([]float64{2, 9, 9, 9, last}[m]) })
	}
	try(t, "time", map[string]trial{
		"2 of 40 over":     {stories: mix(2, slow, 38), verdict: pass, value: 1},
		"3 of 40 over":     {stories: mix(3, slow, 37), verdict: fail, value: 50, says: "3 of 40 sessions over 45s", causes: map[cause]int{tooSlow: 3}},
		"1 of 19 over":     {stories: mix(1, slow, 18), verdict: fail, value: 50},
		"at the limit":     {stories: these(filed.lasts(45)), verdict: pass, value: 45},
		"just over":        {stories: these(filed.lasts(45.000001)), verdict: fail, value: 45.001, says: "p95 45.1s"},
		"timeouts count":   {stories: these(filed.ends(results.TimedOut).lasts(60)), verdict: fail, value: 60},
		"max":              {settings: "{p95: 45s, max: 49s}", stories: mix(1, slow, 99), verdict: fail, value: 50, says: "max 50s"},
		"max alone":        {settings: "{max: 60s}", stories: mix(9, slow, 1), verdict: pass, value: 50},
		"the median":       {settings: "{p50: 2s}", stories: mix(5, slow, 5), verdict: pass, value: 1},
		"p90":              {settings: "{p90: 2s}", stories: mix(2, slow, 8), verdict: fail, value: 50},
		"p99":              {settings: "{p95: 2s, p99: 2s}", stories: mix(2, slow, 98), verdict: fail, value: 50},
		"the slowest turn": {stories: these(filed.lasts(30).again().lasts(40)), verdict: pass, value: 40},

		"timed out sooner":       {stories: these(filed.ends(results.TimedOut).lasts(30)), verdict: inconclusive, value: 30, says: "agent.timeout"},
		"too few did":            {stories: mix(1, filed.ends(results.TimedOut).lasts(30), 19), verdict: pass, value: 1},
		"timed out at the limit": {stories: these(filed.ends(results.TimedOut).lasts(45)), verdict: fail, value: 45},

		"over by lag":        {stories: these(slow.lags(5)), verdict: inconclusive, value: 50, says: "own lag"},
		"over by calls' lag": {stories: these(does(ticket("").with(func(c *results.Call) { c.Lag = sec(6) })).lasts(50)), verdict: inconclusive, value: 50},
		"over despite lag":   {stories: these(slow.lags(4)), verdict: fail, value: 50},
		"trouble":            {stories: these(slow), facts: []fact{troubled}, verdict: inconclusive, value: 50},
		"strays":             {stories: these(quick), facts: []fact{stray(reads(9)...)}, verdict: pass, value: 1},
		"unseen":             {stories: mix(1, slow.ends(results.Unseen), 1), verdict: inconclusive, value: 1},
		"too few unseen":     {stories: mix(1, slow.ends(results.Unseen), 19), verdict: pass, value: 1},
		"no answer in a log": {stories: these(filed.served()), facts: []fact{imported}, verdict: inconclusive, says: "no answer"},
		"a user left":        {stories: mix(1, slow.ends(results.HungUp), 1), verdict: pass, value: 1},
		"all left":           {stories: these(quick.ends(results.HungUp)), verdict: inconclusive, says: "hung up"},

		"blocked":       {settings: "{p95: 45s, unfaulted: 5s}", stories: these(faulted, filed.lasts(29)), verdict: fail, value: 29, causes: map[cause]int{blocked: 1}, says: blocked.fix},
		"not blocked":   {settings: "{unfaulted: 5s}", stories: these(faulted, slow.meets("resend"), quick), verdict: pass, value: 1},
		"all faulted":   {settings: "{p95: 45s, unfaulted: 5s}", stories: these(faulted), verdict: inconclusive, value: 30, says: "every session met a fault"},
		"a bad minute":  {settings: "{window: 1m}", stories: badMinute(2, slow), verdict: fail, value: 1, says: "in 1 of 8 windows; in the worst, from 5m in, 2 of 20 sessions"},
		"hidden in all": {stories: badMinute(2, slow), verdict: pass, value: 1},
		"a fair minute": {settings: "{window: 1m}", stories: badMinute(1, slow), verdict: pass, value: 1},
		"a late minute": {settings: "{window: 1m}", stories: badMinute(2, slow.lags(9)), verdict: inconclusive, value: 1},
		"a thin window": {settings: "{window: 1m}", stories: append(badMinute(0, slow), slow.at(500)), verdict: pass, value: 1},
		"thin windows":  {settings: "{window: 10s}", stories: badMinute(1, slow), verdict: pass, value: 1},

		"drift":           {settings: "{window: 1m, drift: 50%}", stories: slowing(3.1), verdict: fail, value: 9, causes: map[cause]int{drifting: 1}, says: "from 2s in the first window to 3.1s in the last"},
		"drift in bounds": {settings: "{window: 1m, drift: 50%}", stories: slowing(3), verdict: pass, value: 9},
		"drift, no limit": {settings: "{window: 1m}", stories: slowing(9), verdict: pass, value: 9, says: "to 9s in the last"},
		"drift by lag":    {settings: "{window: 1m, drift: 50%}", stories: append(slowing(3.1), quick.lags(0.5).at(100)), verdict: inconclusive, value: 9},
		"drift in ms":     {settings: "{window: 1m, drift: 50%}", stories: minutes(2, func(m, _ int) story { return does().lasts(0.002 + 0.01*float64(m)) }), verdict: pass, value: 0.012},
		"one window":      {settings: "{window: 4m, drift: 50%}", stories: slowing(2), verdict: inconclusive, value: 9},

		"an unseen turn after a slow one": {stories: these(slow.again().ends(results.Unseen), quick), verdict: inconclusive, value: 1},
		"a log's own faults":              {settings: "{unfaulted: 5s}", stories: these(quick, natural(func(c *results.Call) { c.Partial = true }), natural(func(c *results.Call) { c.Status = 429 }), natural(func(c *results.Call) { c.Status = 500 })), verdict: pass, value: 1},
		"mostly slow by faults":           {settings: "{p50: 45s, unfaulted: 5s}", stories: append(faulted.lasts(50).times(2), mix(1, filed.lasts(9), 3)...), verdict: fail, value: 9, says: blocked.fix},
		"a bad minute's end":              {settings: "{window: 1m}", stories: minutes(8, func(m, i int) story { return []story{quick, slow}[oneIf(m == 5 && i%19 == 0)] }), verdict: fail, value: 1, says: "p95 over in 1 of 8 windows\nmax 45s in each 1m"},
		"a busy bad minute":               {settings: "{window: 1m}", stories: slices.Concat(badMinute(0, slow), badMinute(2, slow)), verdict: pass, value: 1},
		"a bad thin end":                  {settings: "{window: 1m}", stories: append(badMinute(0, slow), slow.at(500).times(3)...), verdict: fail, value: 1},
		"a busy first slot":               {settings: "{window: 1m}", stories: slices.Concat(quick.times(20), slow.at(3).times(2), quick.at(6).times(18), quick.at(60).times(20)), verdict: pass, value: 1},
		"less than a window":              {settings: "{window: 1m}", stories: these(quick), verdict: pass, value: 1},
		"an unseen minute":                {settings: "{window: 1m}", stories: badMinute(2, quick.ends(results.Unseen)), verdict: inconclusive, value: 1},
		"too few for drift":               {settings: "{window: 1m, drift: 50%}", stories: these(quick, filed.lasts(9).at(300)), verdict: inconclusive, value: 9},
		"hours":                           {settings: "{max: 1h}", stories: these(filed.lasts(3600.2)), verdict: fail, value: 3600.2, says: "max 1h0m1s"},
		"drift is the figure":             {settings: "{window: 1m, drift: 50%}", stories: slowing(4), verdict: fail, value: 9, says: "p95 from 2s to 4s\ndrift 50%"},
		"no drift by the unseen":          {settings: "{p50: 45s, window: 1m, drift: 50%}", stories: append(slowing(2), slow.ends(results.Unseen).at(290).times(3)...), verdict: pass, value: 9},
	})
}
