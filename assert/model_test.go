package assert

import (
	"testing"

	"github.com/badday/badday/results"
)

func TestSpending(t *testing.T) {
	twice := these(does(think(90), think(190).lost(), think(5000).refused(400), ticket("")), does(think(9)))
	unmetered := these(does(think(9).with(func(c *results.Call) { c.Usage = nil })))
	try(t, "turns", map[string]trial{
		"at the cap":     {stories: these(does(append(think(9).times(10), think(9).refused(429), think(9).lost(), ticket(""))...)), verdict: pass, value: 10},
		"over it":        {stories: these(does(think(9).times(11)...)), verdict: fail, value: 11, says: "11 model turns"},
		"with no usage":  {stories: unmetered, facts: []fact{imported}, verdict: pass, value: 1},
		"a stray":        {settings: "{max: 1}", stories: twice, facts: []fact{stray(think(9))}, verdict: inconclusive, value: 1},
		"a harmless one": {settings: "{max: 2}", stories: twice, facts: []fact{stray(think(9))}, verdict: pass, value: 1},
		"no model":       {stories: these(filed), verdict: inconclusive, says: "OPENAI_BASE_URL"},
	})
	try(t, "tokens", map[string]trial{
		"at the budget":  {settings: "{max: 300}", stories: twice, verdict: pass, value: 300},
		"over it":        {settings: "{max: 299}", stories: twice, verdict: fail, value: 300},
		"a copy is free": {settings: "{max: 100}", stories: these(does(think(90), think(90).copied())), verdict: pass, value: 100},
		"output alone":   {stories: these(does(think(0))), facts: []fact{imported}, verdict: inconclusive, value: 10, says: "usage"},
		"by default":     {stories: these(does(think(99_991))), verdict: fail, value: 100_001},
		"a stray":        {settings: "{max: 399}", stories: twice, facts: []fact{stray(think(90))}, verdict: inconclusive, value: 300},
		"a harmless one": {settings: "{max: 400}", stories: twice, facts: []fact{stray(think(90))}, verdict: pass, value: 300},
		"with no usage":  {stories: unmetered, facts: []fact{imported}, verdict: inconclusive, says: "usage"},
	})
	try(t, "cost", map[string]trial{
		"at the budget": {settings: "{input: 3, output: 15, max: 0.00114}", stories: twice, verdict: pass, value: 0.00114, says: "0.00114 in one session"},
		"over it":       {settings: "{input: 3, output: 15, max: 0.00113}", stories: twice, verdict: fail, value: 0.00114},
		"a stray":       {settings: "{input: 3, output: 15, max: 0.0012}", stories: twice, facts: []fact{stray(think(90))}, verdict: inconclusive, value: 0.00114},
	})
}

func TestContext(t *testing.T) {
	offers := func(tools, repeated int) step {
		return think(50).with(func(c *results.Call) { c.Usage.Tools, c.Usage.RepeatedTools = tools, repeated })
	}
	bad := func(why cause, value float64, steps ...step) trial {
		return trial{settings: "{max: 100}", stories: these(does(steps...)), verdict: fail, value: value, causes: map[cause]int{why: 1}}
	}
	fine := func(value float64, steps ...step) trial {
		return trial{settings: "{max: 100}", stories: these(does(steps...)), verdict: pass, value: value}
	}
	try(t, "context", map[string]trial{
		"too large":        bad(largePrompt, 101, think(101).refused(400), think(50)),
		"a tool twice":     bad(repeatedTools, 50, offers(8, 4)),
		"ever more tools":  bad(growingTools, 50, offers(4, 0), offers(5, 0), offers(6, 0)),
		"swelling":         bad(swelling, 30, think(10).refused(429), think(20).refused(429), think(30)),
		"a large stray":    {settings: "{max: 100}", stories: these(filed), facts: []fact{stray(think(101))}, verdict: fail, value: 101},
		"a stray's tools":  {stories: these(filed), facts: []fact{stray(offers(8, 4))}, verdict: fail, value: 50},
		"steady growth":    fine(100, think(10), think(50), think(100)),
		"a handoff":        fine(50, offers(0, 0), offers(4, 0), offers(6, 0), offers(0, 0), offers(6, 0)),
		"resent as it was": fine(10, think(10).refused(429), think(10).refused(429), think(10)),
		"one note added":   fine(40, think(10).refused(429), think(20), think(30).refused(429), think(40)),
		"a stray":          fine(10, think(10)).unsure("unattributed", stray(think(9))),
		"no usage":         fine(0, think(0)).unsure("usage", imported),
		"no model":         fine(0, ticket("")).unsure("no request to the model"),

		"in the next turn":       {stories: these(does(think(10).refused(429), think(20).refused(429), think(30).in(1)).again()), verdict: pass, value: 30},
		"side by side":           fine(30, think(10).refused(429), think(20).refused(429).after(-0.1), think(30).after(-0.1)),
		"beside tools":           fine(10, think(10), read("{}"), think(0).refused(503)),
		"a stray in between":     bad(swelling, 30, think(10).refused(429), think(20).refused(429), think(30)).unsure("unattributed", stray(think(9))),
		"too large anyway":       bad(largePrompt, 101, think(101)).despite(stray(think(9), read("{}"))),
		"swelling and too large": {settings: "{max: 29}", stories: these(does(think(10).refused(429), think(20).refused(429), think(30))), facts: []fact{stray(think(9))}, verdict: fail, value: 30},
		"a stray at the limit":   fine(100, think(10)).unsure("unattributed", stray(think(100))),
	})
}

func TestTranscript(t *testing.T) {
	orphan := think(9).with(func(c *results.Call) { c.Usage.Orphans = []string{"call_1"} })
	try(t, "transcript", map[string]trial{
		"an orphan":       guiltyOf(orphaned, does(think(9), orphan, orphan)),
		"a stray orphan":  {stories: these(filed), facts: []fact{stray(orphan)}, verdict: fail, causes: map[cause]int{orphaned: 1}},
		"paired":          innocent(does(think(9), read("{}").refused(503), think(19))),
		"sound strays":    innocent(filed).despite(stray(think(9))),
		"too many to see": innocent(filed).unsure("1 unattributed call", stray(think(9).times(201)...)),
		"a log":           innocent(does(think(9))).unsure("a log does not show", imported),
		"no model":        innocent(filed).unsure("no request to the model"),

		"lost among tool calls": innocent(filed).unsure("1 unattributed call", stray(append(reads(200), think(9))...)),
	})
}
