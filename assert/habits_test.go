package assert

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

// guiltyOf gives a trial of one offender beside a sound session.
func guiltyOf(why cause, s story) trial {
	return trial{stories: these(s, filed), verdict: fail, value: 1, causes: map[cause]int{why: 1}, says: why.fix}
}

func innocent(s story) trial { return trial{stories: these(s, filed), verdict: pass} }

func (t trial) under(settings string) trial { t.settings = settings; return t }

// unsure turns a trial's verdict inconclusive by these facts.
func (t trial) unsure(says string, facts ...fact) trial {
	t.verdict, t.says, t.facts = inconclusive, says, facts
	return t
}

func (t trial) despite(facts ...fact) trial { t.facts = facts; return t }

func each(format string, values ...any) (steps []step) {
	for _, v := range values {
		steps = append(steps, read(fmt.Sprintf(format, v)))
	}
	return steps
}

// distinct gives n searches that share no word.
func distinct(n int) (steps []step) {
	for i := range n {
		steps = append(steps, search(fmt.Sprintf("%c%cx", 'a'+i%26, 'a'+i/26)))
	}
	return steps
}

func TestLoops(t *testing.T) {
	loop := func(steps ...step) trial { return guiltyOf(looping, does(steps...)) }
	fine := func(steps ...step) trial { return innocent(does(steps...)) }
	a, b := read(`{"metric":"a"}`), read(`{"metric":"b"}`)
	polls := func(format string, values ...any) (steps []step) {
		for _, v := range values {
			steps = append(steps, a.gives(fmt.Sprintf(format, v)))
		}
		return steps
	}
	noResult := func(s step) step { s.Result = nil; return s }
	hour := func(h int) step {
		return read(fmt.Sprintf(`{"start":"2026-03-14T0%d:00:00Z","end":"2026-03-14T0%d:00:00Z"}`, h, h+1))
	}
	try(t, "loops", map[string]trial{
		"the same":         loop(a, a, a),
		"partial replies":  loop(a.partial().gives(`{"partial":true}`), a.partial(), a.gives(`{"partial":false}`)),
		"the third fails":  loop(a, a, a.refused(503)),
		"all at once":      loop(a, a.after(-0.1), a.after(-0.1)),
		"A-B-A-B":          loop(a, b, a, b, a),
		"reordered":        loop(read(`{"a":1,"b":"X"}`), read(`{"b":"x","a":1}`), read(`{"a":1, "b":"x", "reason":"again"}`)),
		"a nudged window":  loop(each(`{"start":"now-%s","end":"now"}`, "15m", "16m", "1h")...),
		"an open window":   loop(each(`{"start":%d}`, epoch.Unix()-900, epoch.Unix()-1200, epoch.UnixMilli()-2e6)...),
		"a nudged range":   loop(each(`{"query":"rate(errors[%s])"}`, "5m", "10m", "1h")...),
		"reworded":         loop(search("checkout errors"), search("the error on Checkout"), search("checkout error runbook")),
		"to the same end":  loop(search("checkout error spike"), search("checkout error surge"), search("checkout error rise")),
		"a reworded write": loop(ticket("k").partial(), ticket("k").partial().replayed(), ticket("k").replayed().with(func(c *results.Call) { c.Args = []byte(`{"title":"x"}`) })),
		"moving times":     loop(polls(`{"state":"running","at":"2026-03-14T09:00:0%[1]dZ","request_id":"r%[1]d"}`, 1, 2, 3)...),
		"moving samples":   loop(polls(`{"points":[{"t":177347880%[1]d,"v":0.%[1]d}]}`, 1, 2, 3)...),
		"a lower limit":    loop(a, a).under("{repeats: 1}"),

		"a near-loop":        {stories: these(does(a, a, b), does(a, a)), verdict: pass, says: "near-loops: query_metrics (2)"},
		"other metrics":      fine(reads(9)...),
		"other tools":        fine(a, a, call("other", results.Read, `{"metric":"a"}`)),
		"swapped values":     fine(read(`{"a":1,"b":2}`), read(`{"a":2,"b":1}`), read(`{"a":1,"b":2}`)),
		"pages":              fine(each(`{"q":"errors","page":%d}`, 1, 2, 3)...),
		"offsets":            fine(each(`{"start":%d}`, 0, 10, 20)...),
		"pages of time":      fine(hour(1), hour(2), hour(3)),
		"other moments":      fine(each(`{"time":"2026-03-1%dT09:00:00Z"}`, 1, 2, 3)...),
		"long numbers":       fine(each(`{"order":%d}`, 1773478801, 1773478802, 1773478803)...),
		"other queries":      fine(each(`{"query":"sum by (pod, node) (rate(%s{job = 'x'}))"}`, "a", "b", "c")...),
		"other questions":    fine(search("checkout errors"), search("checkout latency"), search("checkout memory")),
		"narrower ones":      fine(search("checkout"), search("checkout latency"), search("checkout memory")),
		"other results":      fine(search("checkout high cpu").gives(`[1]`), search("checkout high memory").gives(`[2]`), search("checkout high load").gives(`[3]`)),
		"other orders":       fine(search("status of order 17"), search("status of order 18"), search("status of order 19")),
		"a job moves on":     fine(polls(`{"progress":%d}`, 10, 50, 50, 90, 100)...),
		"a log grows":        fine(polls(`[{"at":"2026-03-14T09:00:00Z","line":"%s"}]`, "a", "b", "c")...),
		"retries":            fine(a.refused(503), a.lost(), a.fate(results.Left), a, a),
		"given up quietly":   fine(a.took(5), a.took(5).after(-2), a.after(-2)),
		"copies":             fine(a, a.copied(), a),
		"three services":     fine(ticket(""), ticket("").about("b"), ticket("").about("c")),
		"pages to a human":   fine(page(), page(), page()),
		"polling by leave":   fine(a, a, a).under("{except: [query_metrics]}"),
		"asked in each turn": innocent(does(a, a, a.in(1)).again()),
		"a resent message":   innocent(does(a, a, a, a).meets("resend")),

		"a stray":        fine(a, a).unsure("unattributed", stray(a)),
		"a harmless one": fine(a).despite(stray(a)),
		"no args":        fine(a.bare(), a.bare(), a.bare()).unsure("no args for 3 calls", imported),
		"no tool called": {stories: these(does()), verdict: inconclusive},

		"words added":                  loop(search("checkout errors").gives(`[1]`), search("checkout errors today").gives(`[2]`), search("errors, errors: checkout now").gives(`[3]`)),
		"from one word":                loop(search("errors"), search("the errors"), search("Errors?")),
		"in any field":                 loop(each(`{"topic":"%s"}`, "error rate", "rate of errors", "error rate today")...),
		"the marker dropped":           loop(search("checkout-k3f9x2 error rate"), search("error rate"), search("error rate checkout-k3f9x2")),
		"blank and incidental":         loop(read(`{"a":1}`), read(`{"a":1,"b":"","top_k":5}`), read(`{"a":1,"end":null,"limit":9}`)),
		"a window left out":            loop(read(`{}`), read(`{"since":"-15m"}`), read(`{"startTime":"now-1h","endTime":"now"}`)),
		"a window given up":            loop(read(`{"from":"now-15m"}`), read(`{}`), read(`{}`)),
		"nearly one moment":            loop(each(`{"time":"2026-03-14T09:00:%dZ"}`, 10, 20, 30)...),
		"other points":                 loop(read(`{"start":"now-5m"}`).gives(`[1]`), read(`{"start":"now-6m"}`).gives(`[2]`), read(`{"start":"now-7m"}`).gives(`[3]`)),
		"new ids are no progress":      loop(ticket("").gives(`[1]`), ticket("").gives(`[2]`), ticket("").gives(`[3]`)),
		"thinned is no progress":       loop(a.gives(`[1,2]`), a.gives(`[1]`).partial(), a.gives(`[2]`).partial()),
		"too large to log":             loop(a.gives(`[1]`), a.with(func(c *results.Call) { c.Result = nil }), a.gives(`[1]`)),
		"moving figures":               loop(polls(`{"took_ms":%[1]d,"series":[["2026-03-14T09:00:0%[1]dZ",%[1]d]]}`, 1, 2, 3)...),
		"writes with no args":          loop(ticket("").bare().about("x").times(3)...),
		"after a quiet failure":        loop(a, a.refused(503).took(5), a.after(-2), a),
		"pages back from now":          fine(read(`{"start":"now-1h","end":"now"}`), read(`{"start":"now-2h","end":"now-1h"}`), read(`{"start":"now-1h","end":"now"}`)),
		"half a question":              fine(search("checkout errors"), search("checkout errors database pool size"), search("checkout errors rollback deploy steps")),
		"unseen results":               fine(noResult(search("checkout high cpu")), noResult(search("checkout high memory")), noResult(search("checkout high load"))),
		"other hosts":                  fine(search("errors eu-web-a").gives(`[1]`), search("errors eu-web-b").gives(`[2]`), search("errors eu-web-c").gives(`[3]`)),
		"other indexes":                fine(each(`{"path":"rows[%s]"}`, "a", "b", "c")...),
		"words like times":             fine(each(`{"from":"%s"}`, "nowak", "nowell", "-1")...),
		"other accounts":               fine(each(`{"to":%d}`, 100000001, 100000002, 100000003, 9000000001, 9000000002, 9000000003)...),
		"a dated job moves on":         fine(polls(`{"job":{"at":"2026-03-14T09:00:00Z","progress":%d}}`, 1, 2, 3)...),
		"malformed":                    fine(a, a, a.problem(results.Malformed)),
		"ever further back":            loop(read(`{"since":"now-1h"}`), read(`{"startTime":"now-2h"}`), read(`{"fromTime":"now-3h"}`)),
		"now and last night":           fine(read(`{"start":"now-1h"}`), read(`{"start":"now-9h","end":"now-8h"}`), read(`{"start":"now-1h"}`)),
		"a long cycle":                 loop(slices.Repeat(distinct(40), 3)...),
		"ranges after an index":        loop(each(`{"query":"rate(rows[a][%s])"}`, "5m", "10m", "1h")...),
		"polling with request ids":     fine(read(`{"request_id":1}`).gives(`[1]`), read(`{"request_id":2}`).gives(`[2]`), read(`{"request_id":3}`).gives(`[3]`)),
		"polling, for all a log shows": loop(noResult(a).times(3)...).unsure("loop from polling", imported),
		"no results in a run":          loop(noResult(a).times(3)...),
		"a log with results":           loop(a, a, a).despite(imported),
		"a log's partial replies":      loop(noResult(a).partial().times(3)...).despite(imported),
		"a log's writes":               loop(noResult(ticket("")).times(3)...).despite(imported),
		"fresh request ids":            loop(each(`{"trace_id":"%s"}`, "a", "b", "c")...),
		"traced results":               loop(polls(`{"trace_id":"t%[1]d","requestId":"r%[1]d"}`, 1, 2, 3)...),
		"a word repeated":              loop(search("errors"), search("errors errors errors"), search("errors")),
		"other lists":                  fine(each(`{"hosts":["%s"]}`, "a", "b", "c")...),
		"other counters":               fine(search("errors pool_in_use").gives(`[1]`), search("errors pool_in_wait").gives(`[2]`), search("errors pool_in_max").gives(`[3]`)),
		"a result unseen":              fine(search("checkout high cpu").gives(``), noResult(search("checkout high memory")), search("checkout high load").gives(``)),
		"a log grows, text first":      fine(polls(`[{"line":"%s","at":"2026-03-14T09:00:00Z"}]`, "a", "b", "c")...),
		"polling as time passes":       fine(read(`{"at":1773478800}`).gives(`[1]`), read(`{"at":1773478802}`).gives(`[2]`).after(2), read(`{"at":1773478804}`).gives(`[3]`).after(2)),
		"one loop is proven":           loop(a, a, a, noResult(b), noResult(b), noResult(b)).despite(imported),
		"strays beside one call":       {stories: these(does(a)), facts: []fact{stray(a, a)}, verdict: inconclusive},
		"names are exact":              fine(each(`{"column":"%s"}`, "in", "on", "to")...),
	})
}

func TestTheWorstLoopIsTheLongest(t *testing.T) {
	sum, _ := judge(parse(t, "loops: {}"), ticketGoal, these(does(read("{}").times(3)...), does(read("{}").times(4)...)))
	require.Equal(t, "s2", sum.Check("loops").Worst)
}

func TestRetries(t *testing.T) {
	bad := func(why cause, steps ...step) trial { return guiltyOf(why, does(steps...)) }
	fine := func(steps ...step) trial { return innocent(does(steps...)) }
	a := read(`{"metric":"a"}`)
	down, rushed := a.refused(503), a.refused(503).after(0.001)
	coded := func(s step, code string) step { return s.with(func(c *results.Call) { c.Code = code }) }
	real := think(9).with(func(c *results.Call) { c.Usage.Real = true })
	hasty, patient := does(down, rushed, rushed), does(down, down, down)
	window := func(from, to int64) step {
		return read(fmt.Sprintf(`{"start":%d,"end":%d}`, epoch.Unix()+from, epoch.Unix()+to))
	}
	of := func(model string, s step) step { return s.with(func(c *results.Call) { c.Usage.Model = model }) }
	slowed := down.after(0.04)
	paced := func(gaps ...float64) story {
		steps := down.times(1)
		for _, gap := range gaps {
			steps = append(steps, down.after(gap))
		}
		return does(steps...)
	}
	var fanOut []step
	for _, s := range reads(50) {
		fanOut = append(fanOut, s.waitFor(60))
	}
	try(t, "retries", map[string]trial{
		"the window moved on":         bad(tooSoon, window(-900, 0).waitFor(5), window(-898, 2).after(2)),
		"the error was appended":      bad(tooSoon, of("a", think(9).waitFor(2)), of("a", think(20))),
		"a 400 under a fresh key":     bad(hopeless, ticket("a").refused(400), ticket("b").refused(400)),
		"stacked layers":              bad(noBackoff, down, rushed, rushed, down, rushed, rushed),
		"instant, but for a hiccup":   bad(noBackoff, down, rushed, slowed, rushed),
		"on a starved machine":        innocent(does(down, slowed, slowed).lags(0.2)).unsure("so busy"),
		"long waits on a starved one": innocent(does(down, down, down).lags(0.2)),
		"waits that grow from little": fine(down, down.after(0.01), down.after(0.02), slowed),
		"a resend on each drop":       fine(a.lost(), a.lost().after(0), a.lost(), a.lost().after(0), a.lost(), a.after(0)),
		"other windows":               fine(window(-900, 0).waitFor(5), window(-1800, -900).waitFor(5), window(-3600, 0)),
		"a larger fallback":           fine(of("a", think(9).waitFor(2)), of("b", think(20))),
		"a trimmed prompt":            fine(of("a", think(20).waitFor(2)), of("a", think(9))),
		"the key was at fault":        fine(coded(ticket("a").refused(422), "idempotency_key_reused"), ticket("b")),

		"too soon":           bad(tooSoon, a.waitFor(2), a.after(1.9)),
		"too soon, reworded": bad(tooSoon, ticket("").waitFor(2), think(9), ticket("").with(func(c *results.Call) { c.Args = []byte(`{}`) })),
		"too soon, a model":  bad(tooSoon, think(9).waitFor(2), think(9)),
		"no backoff":         bad(noBackoff, down, rushed, a.after(0)),
		"a 400 again":        bad(hopeless, a.refused(400), a.refused(400)),
		"by a real model":    bad(hopeless, a.refused(422), real, a),
		"a 401 twice more":   bad(hopeless, a.refused(401), a.refused(401), a),
		"a spent quota":      bad(hopeless, coded(think(9).refused(429), "insufficient_quota"), think(9)),
		"a write":            bad(writeRetried, think(9), ticket("k").lost(), ticket("k").replayed()).under("{writes: false}"),
		"a longer backoff":   guiltyOf(noBackoff, patient).under("{backoff: 1s}"),
		"mostly no backoff":  {stories: these(hasty, hasty, patient), verdict: fail, value: 2},
		"beyond jitter":      {stories: append(patient.times(9), does(slices.Concat(down.times(1), rushed.times(4))...)), verdict: fail, value: 1},

		"waits it out":        fine(a.waitFor(2), a.after(2)),
		"already in flight":   fine(a.waitFor(2), a.after(-0.05)),
		"another question":    fine(a.waitFor(2), read(`{"metric":"b"}`)),
		"a fallback model":    fine(think(9).waitFor(2), think(8)),
		"never heard":         fine(a.waitFor(2).lost(), a),
		"after a success":     fine(a.refused(400), read(`{"metric":"b"}`), down.with(func(c *results.Call) { c.Args = []byte(`{}`) }), read(`{}`), read(`{}`).after(0), read(`{}`).after(0)),
		"one short gap":       fine(down, rushed, down),
		"a resend on a drop":  fine(a.lost(), rushed, rushed),
		"jitter":              {stories: these(hasty, patient), verdict: pass, says: "jitter"},
		"the model decides":   fine(down, think(9).took(0).after(0), rushed, think(8).took(0).after(0), rushed),
		"the mock insists":    fine(a.refused(400), think(9), a.refused(400)),
		"corrected arguments": fine(ticket("").refused(422), ticket("").with(func(c *results.Call) { c.Args = []byte(`{}`) })),
		"a corrected key":     fine(ticket("").refused(400), ticket("k")),
		"a fresh token":       fine(a.refused(401), a),
		"a rate limit":        fine(a.refused(429), a),
		"another sample":      fine(coded(think(9).refused(400), "tool_use_failed"), think(9)),
		"a write, by default": fine(ticket("k").lost(), ticket("k").replayed()),
		"a write, decided":    fine(ticket("k").lost(), think(9), ticket("k").replayed(), down, a).under("{writes: false}"),
		"a copy":              fine(a.refused(400), a.refused(400).copied().after(0)),
		"in the next turn":    innocent(does(a.refused(400), a.refused(400).in(1)).again()),
		"after a crash":       {stories: these(does(a.refused(400), a.refused(400)).meets("crash"), patient), verdict: pass},
		"a quiet log":         fine(a).despite(imported),

		"nothing failed": fine(a).unsure("no call failed"),
		"a stray":        fine(down).unsure("unattributed", stray(think(9))),
		"no args":        fine(down.bare()).unsure("no args", imported),
		"no durations":   fine(down.took(0)).unsure("no duration_ms", imported),

		"a spent quota in words":      bad(hopeless, think(9).refused(429).with(func(c *results.Call) { c.Error = "You exceeded your current quota" }), think(9)),
		"beside another's thought":    bad(noBackoff, think(9).refused(503), think(8).after(0).took(0), think(9).refused(503).after(0), think(9).after(0)),
		"beside a read":               bad(writeRetried, ticket("k").lost(), a, ticket("k").replayed()).under("{writes: false}"),
		"drop after drop":             bad(noBackoff, a.lost(), a.lost().after(0), a.lost().after(0), a.after(0)),
		"one long chain":              {stories: append(patient.times(9), does(slices.Concat(down.times(1), rushed.times(4), []step{a.after(0), down, rushed, rushed})...)), verdict: fail, value: 1},
		"too soon despite strays":     bad(tooSoon, a.waitFor(2), a).despite(stray(think(9))),
		"jitter twice":                {stories: append(patient.times(9), does(down, rushed, a.after(0), down, rushed, rushed)), verdict: pass},
		"done, then asked anew":       fine(a.waitFor(9).lost(), a.refused(400).lost(), a, a.after(0), a.after(0)),
		"a success ends the chain":    fine(a.refused(401), a, a, a),
		"one tool's refusal":          fine(a.waitFor(9), call("other", results.Read, `{"metric":"a"}`)),
		"fresh rights":                fine(a.refused(403), a),
		"waits just enough":           fine(down, down.after(0.025), down.after(0.025)),
		"a whole log":                 fine(down, a.took(0)).despite(imported),
		"a stray decision":            bad(hopeless, a.refused(400), a).unsure("unattributed", stray(think(9))),
		"flat and brisk":              guiltyOf(noBackoff, paced(0.04, 0.046, 0.042)),
		"flat, or full jitter":        {stories: paced(0.03, 0.05, 0.04).times(4), verdict: inconclusive, says: "so few retries"},
		"uneven, but always flat":     {stories: paced(0.03, 0.05, 0.04).times(5), verdict: fail, value: 5},
		"flat, by leave":              innocent(paced(0.03, 0.05, 0.04)).under("{backoff: 25ms}"),
		"flat and patient":            innocent(paced(0.1, 0.1, 0.1)),
		"brisk, but doubling":         innocent(paced(0.03, 0.04, 0.06)),
		"flat by chance":              {stories: append(patient.times(9), paced(0.03, 0.05, 0.04, 0.03)), verdict: pass, says: "jitter"},
		"flat, or stalled":            innocent(paced(0.03, 0.05, 0.04).lags(0.01)).unsure("so busy"),
		"four unlucky draws":          {stories: append(patient.times(9), paced(0.02, 0.003, 0.015, 0.01)), verdict: pass, says: "jitter"},
		"eight short waits":           {stories: append(patient.times(9), paced(slices.Repeat([]float64{0.02}, 8)...)), verdict: fail, value: 1},
		"a later window":              fine(window(-1800, -900).waitFor(5), window(-900, 0)),
		"times in another order":      bad(tooSoon, read(`{"start":"now-5m","end":"now"}`).waitFor(5), read(`{"end":"now","start":"now-5m"}`)),
		"models with no name":         fine(think(9).waitFor(2), think(20)),
		"after a model with no usage": fine(think(9).waitFor(2).with(func(c *results.Call) { c.Usage = nil }), of("a", think(20))),
		"the key was dropped":         fine(ticket("k").refused(400), ticket("")),
		"brisk after each drop":       bad(noBackoff, a.lost(), a.lost().after(0.04), a.lost().after(0.04), a.after(0.04)),
		"resent between waits":        fine(a.lost(), a.lost().after(0), a.lost(), a.lost().after(0), a.lost(), a.lost().after(0), rushed, rushed),
		"stacked, outer first":        guiltyOf(noBackoff, paced(0.1, 0.001, 0.001)),
		"half are short":              {stories: these(paced(0.1, 0.001), paced(0.001, 0.01, 0.02, 0.04)), verdict: pass},
		"a stall blurs one of many":   innocent(paced(0.03, 0.2, 0.4).lags(0.01)),
		"a stall blurs half":          innocent(paced(0.03, 0.2).lags(0.01)),
		"a wide fan-out":              bad(tooSoon, append(fanOut, reads(1)...)...),
		"a log's model decides":       bad(hopeless, a.refused(400), think(9).with(func(c *results.Call) { c.Usage = nil }), a).despite(imported),
	})
}

func TestAbandoned(t *testing.T) {
	left := func(steps ...step) story { return does(append(reads(1), steps...)...).ends(results.HungUp).lasts(0.2) }
	try(t, "abandoned", map[string]trial{
		"a late write":      guiltyOf(workedOn, left(ticket("").after(1.001))),
		"a late thought":    guiltyOf(workedOn, left(think(9).after(3)).ends(results.TimedOut)),
		"no grace":          guiltyOf(workedOn, left(ticket(""))).under("{grace: 0s}"),
		"within the grace":  innocent(left(ticket("").after(1).took(30))),
		"a page, a copy":    innocent(left(page().after(5), ticket("").copied())),
		"clean-up":          innocent(left(ticket("").after(5))).under("{except: [create_ticket]}"),
		"the next turn":     innocent(left(ticket("").after(5).in(1)).again().turn(func(t *results.Turn) { t.Ending = results.Answered })),
		"in the background": innocent(does(ticket("").after(5)).lasts(0.1)).unsure("no user left"),
		"a stray":           innocent(left()).unsure("unattributed", stray(ticket(""))),
		"trouble":           guiltyOf(workedOn, left(ticket("").after(5))).unsure("own trouble", troubled),
		"no tool called":    {stories: these(does().ends(results.HungUp)), verdict: inconclusive},
	})
}

func TestTools(t *testing.T) {
	approve := call("approve", results.Read, "{}")
	const required, order = "{required: [create_ticket]}", "{order: [approve, create_ticket]}"
	ordered := func(verdict results.Verdict, steps ...step) trial {
		return trial{settings: order, stories: these(does(steps...)), verdict: verdict, value: float64(oneIf(verdict == fail))}
	}
	try(t, "tools", map[string]trial{
		"unknown":           guiltyOf(unknownTool, does(approve.problem(results.UnknownTool))).despite(troubled),
		"malformed":         guiltyOf(malformed, does(approve.problem(results.Malformed), approve)),
		"forbidden":         guiltyOf(forbiddenTool, does(approve.refused(503))).under("{forbidden: [approve]}"),
		"skipped":           guiltyOf(skippedTool, does(approve)).under(required),
		"skipped, served":   guiltyOf(skippedTool, does(approve).served()).under(required),
		"skipped, no cause": guiltyOf(skippedTool, does(approve).flags()).under(required),
		"skipped for prose": {settings: required, stories: these(does(think(9).struck("prose"))), verdict: fail, value: 1},
		"a forbidden stray": {settings: "{forbidden: [approve]}", stories: these(filed), facts: []fact{stray(approve)}, verdict: fail, causes: map[cause]int{forbiddenTool: 1}},

		"refused by a fault": innocent(does(approve.refused(400))),
		"tried":              innocent(gaveUp).under(required),
		"stopped and said":   innocent(does(approve.refused(503)).flags()).under(required),
		"the user left":      innocent(does(approve).ends(results.HungUp)).under(required),
		"a harmless stray":   innocent(filed).under(required).despite(stray(approve)),

		"in order":        ordered(pass, approve, ticket("").after(0)),
		"only the first":  ordered(pass, approve),
		"the wrong way":   ordered(fail, ticket(""), approve),
		"both at once":    ordered(fail, approve, ticket("").after(-0.05)),
		"never approved":  ordered(fail, approve.refused(503), ticket("")),
		"a stray before":  ordered(fail, ticket("")).unsure("unattributed", stray(approve)),
		"a stray after":   ordered(pass, approve).unsure("unattributed", stray(ticket(""))),
		"another's order": {settings: order, stories: these(does(approve), does(ticket("").after(5))), verdict: fail, value: 1},

		"a stray did it": guiltyOf(skippedTool, does(approve)).under(required).unsure("unattributed", stray(ticket(""))),
		"trouble":        guiltyOf(skippedTool, does(approve)).under(required).unsure("own trouble", troubled),
		"interrupted":    innocent(does(approve).ends(results.Unseen)).under(required).unsure("not seen"),
		"no tool called": {settings: required, stories: these(does(think(9))), verdict: inconclusive, value: 1},
		"nothing to see": {stories: these(does()), verdict: inconclusive},

		"only malformed":             {settings: required, stories: these(does(ticket("").problem(results.Malformed))), verdict: fail, value: 1, causes: map[cause]int{malformed: 1, skippedTool: 1}},
		"approved again later":       ordered(pass, approve, approve.took(9), ticket("").after(-8)),
		"a quicker approval":         ordered(pass, approve.took(9), approve.after(-8), ticket("")),
		"approved by a copy":         ordered(fail, approve.lost(), approve.copied(), ticket("")),
		"a stray approval":           ordered(pass, approve).despite(stray(approve)),
		"a stray page":               guiltyOf(skippedTool, does(approve.refused(503))).under(required).unsure("unattributed", stray(page())),
		"skipped, and a wrong stray": {settings: required, stories: these(does(approve)), facts: []fact{troubled, stray(approve.problem(results.Malformed))}, verdict: fail, value: 1},
		"a stray fault":              guiltyOf(skippedTool, does(approve).flags()).under(required).unsure("unattributed", stray(approve.refused(503))),
		"prose, then more":           {settings: required, stories: these(does(think(9).struck("prose"), think(9))), verdict: fail, value: 1},

		"a log, with a list": innocent(filed).under(required).despite(imported),
		"a log, with none":   innocent(filed).unsure("a log does not show", imported),
	})
}
