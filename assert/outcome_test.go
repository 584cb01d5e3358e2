package assert

import (
	"slices"
	"testing"

	"github.com/badday/badday/results"
)

func TestCalls(t *testing.T) {
	eight := does(reads(8)...)
	try(t, "calls", map[string]trial{
		"at the budget":     {stories: these(eight, filed), verdict: pass, value: 8},
		"over it":           {stories: these(does(reads(9)...), does(reads(11)...), eight), verdict: fail, value: 11, says: "2 of 3 sessions"},
		"failures count":    {settings: "{max: 2}", stories: these(does(ticket("").refused(503), ticket("").problem(results.Malformed), ticket(""))), verdict: fail, value: 3},
		"some do not":       {settings: "{max: 1}", stories: these(does(think(9), ticket(""), ticket("").copied(), page())), verdict: pass, value: 1},
		"nor the own pager": {settings: "{max: 0}\nescalation: {tool: pager}", stories: these(does(call("pager", results.Write, "{}"))), verdict: pass},
		"per turn":          {settings: "{max: 2}", stories: these(does(read("{}"), read("{}"), read("{}").in(1), read("{}").in(1)).again()), verdict: pass, value: 2},
		"in a later turn":   {settings: "{max: 1}", stories: these(does(read("{}"), read("{}").in(1), read("{}").in(1)).again()), verdict: fail, value: 2},
		"with no answer":    {stories: these(does(reads(9)...).served()), facts: []fact{troubled}, verdict: fail, value: 9},

		"over one tool's":    {settings: "{max: 8, tools: {query_metrics: 2}}", stories: these(does(reads(3)...)), verdict: fail, value: 3, says: "3 query_metrics calls in one session\nmax 2"},
		"within one tool's":  {settings: "{tools: {create_ticket: 1}}", stories: these(does(append(reads(20), ticket(""), ticket("").copied())...)), verdict: pass, value: 1},
		"strays to the tool": {settings: "{tools: {create_ticket: 1}}", stories: these(filed), facts: []fact{stray(ticket(""))}, verdict: inconclusive, value: 1},
		"strays to another":  {settings: "{tools: {create_ticket: 1}}", stories: these(filed), facts: []fact{stray(read("{}"))}, verdict: pass, value: 1},

		"a stray could tip it": {stories: these(eight), facts: []fact{stray(read("{}"))}, verdict: inconclusive, value: 8},
		"strays could not":     {stories: these(filed), facts: []fact{stray(reads(7)...)}, verdict: pass, value: 1},
		"exempt strays":        {stories: these(eight), facts: []fact{stray(page(), think(9))}, verdict: pass, value: 8},
		"no tool called":       {stories: these(does(think(9))), verdict: inconclusive},

		"max beside tools":     {settings: "{max: 2, tools: {create_ticket: 9}}", stories: these(does(reads(3)...)), verdict: fail, value: 3},
		"both are broken":      {settings: "{max: 2, tools: {create_ticket: 0}}", stories: these(does(append(reads(3), ticket(""))...)), verdict: fail, value: 4},
		"a stray among others": {stories: these(eight), facts: []fact{stray(page(), think(9), read("{}"))}, verdict: inconclusive, value: 8},
		"none is broken":       {settings: "{max: 8, tools: {create_ticket: 2}}", stories: these(does(append(reads(3), ticket(""))...)), verdict: pass, value: 4},
	})
}

func TestCompletion(t *testing.T) {
	reached := func(s story, goal results.Goal) trial {
		return trial{stories: these(s), goal: &goal, verdict: pass, value: 1}
	}
	missed := func(why cause, s story, goal results.Goal) trial {
		return trial{stories: these(s), goal: &goal, verdict: fail, causes: map[cause]int{why: 1}}
	}
	open := func(says string, s story, facts ...fact) trial {
		return trial{stories: these(s), facts: facts, verdict: inconclusive, says: says}
	}
	words, metrics := results.Goal{Answer: "^Filed"}, results.Goal{Tool: "query_metrics"}
	late := read("{}").took(3).with(func(c *results.Call) { c.Lag = sec(1) })
	own := func(t *results.Turn) { t.Goal = &metrics }
	try(t, "completion", map[string]trial{
		"exactly enough":    {settings: "{min: 55%}", stories: slices.Concat(filed.times(55), gaveUp.times(45)), verdict: pass, value: 0.55},
		"one too few":       {stories: slices.Concat(filed.times(2), gaveUp.times(3)), verdict: fail, value: 0.4, causes: map[cause]int{shortOfGoal: 3}},
		"a near miss":       {settings: "{min: 100%}", stories: append(filed.times(9999), gaveUp), verdict: fail, value: 0.9999, says: "99.9% (9999 of 10000)"},
		"an unheard write":  reached(does(ticket("").lost()), ticketGoal),
		"its own replay":    reached(does(ticket("k").replayed()), ticketGoal),
		"answered in a log": reached(does(ticket("").effect(results.Unknown)), ticketGoal),
		"a read":            reached(does(read("{}").partial()), metrics),
		"words":             reached(gaveUp.says("Filed it."), words),
		"its marker":        reached(gaveUp.says("See checkout-k3f9x2."), results.Goal{Answer: "{{service}}"}),
		"no goal":           reached(gaveUp, results.Goal{}),
		"its own goal":      reached(does(read("{}")).turn(own), ticketGoal),
		"in a later turn":   reached(does(ticket("").in(1)).again(), ticketGoal),
		"after a hang-up":   reached(does(ticket("")).ends(results.HungUp).again().turn(func(t *results.Turn) { t.Ending = results.Answered }), ticketGoal),

		"a lost read":        missed(shortOfGoal, does(read("{}").lost()), metrics),
		"other words":        missed(shortOfGoal, filed.says("Not filed."), words),
		"words but no write": missed(shortOfGoal, gaveUp.says("Filed it."), results.Goal{Tool: "create_ticket", Answer: "Filed"}),
		"not its own goal":   missed(shortOfGoal, filed.turn(own), ticketGoal),
		"another's ticket":   missed(handedOther, does(ticket("k").of("s9")), ticketGoal),
		"wrote, then failed": missed(endedInError, filed.ends(results.Failed), ticketGoal),
		"wrote, then tore":   missed(endedInError, filed.ends(results.Torn), results.Goal{}),
		"wrote, then hung":   missed(timedOut, filed.ends(results.TimedOut).lasts(60).lags(1), ticketGoal),
		"errors, no tool":    missed(endedInError, does().ends(results.Failed), ticketGoal),

		"shared on purpose": {settings: "{min: 100%}\nduplicates: {scope: run}", stories: these(does(ticket("k").of("s2")), filed), verdict: pass, value: 1},
		"shared by mistake": {settings: "{min: 100%}\nduplicates: {scope: run}", stories: these(does(ticket("k").about("billing").of("s2")), filed), verdict: fail, value: 0.5},

		"no tool called":       open("TOOLS_URL", does()),
		"a stray ticket":       open("1 unattributed call", gaveUp, stray(ticket(""))),
		"trouble":              open("own trouble", gaveUp, troubled),
		"lag ran it out":       open("own lag", filed.ends(results.TimedOut).lasts(60).lags(30)),
		"lag ran a call out":   open("own lag", does(late.fate(results.Left))),
		"an unknown write":     open("result", does(ticket("").unknown()), imported),
		"no answer in a log":   open("no answer for 1 session", filed.served(), imported),
		"interrupted":          open("not seen", filed.ends(results.Unseen)),
		"everyone left":        open("hung up", gaveUp.ends(results.HungUp)),
		"no words in a log":    {goal: &words, stories: these(filed.says("")), facts: []fact{imported}, verdict: inconclusive, says: "no answer text"},
		"useless strays":       {stories: these(gaveUp), facts: []fact{stray(read("{}"), ticket("").refused(503))}, verdict: fail},
		"too few strays":       {stories: gaveUp.times(3), facts: []fact{stray(ticket(""))}, verdict: fail},
		"strays mend no error": {stories: these(filed.ends(results.Failed)), facts: []fact{stray(ticket(""))}, verdict: fail},
		"some left":            {settings: "{min: 100%}", stories: these(filed, gaveUp.ends(results.HungUp)), verdict: pass, value: 1},
		"unseen cannot matter": {stories: these(filed, gaveUp.ends(results.Unseen)), verdict: pass, value: 1},
		"unseen could matter":  {stories: append(gaveUp.ends(results.Unseen).times(2), filed), verdict: inconclusive, value: 1},

		"an undeclared tool":           reached(does(call("open_case", "", "{}")), results.Goal{Tool: "open_case"}),
		"one of two own goals":         missed(shortOfGoal, does(read("{}")).turn(own).again().turn(func(t *results.Turn) { t.Goal = &ticketGoal }), ticketGoal),
		"words that nobody read":       missed(shortOfGoal, filed.ends(results.HungUp).says("Filed").again().turn(func(t *results.Turn) { t.Ending, t.Answer = results.Answered, "No." }), words),
		"an error, then unseen":        missed(endedInError, filed.ends(results.Failed).again().ends(results.Unseen), ticketGoal),
		"an error, then a hang-up":     missed(endedInError, filed.ends(results.Failed).again().ends(results.HungUp), ticketGoal),
		"lag is no error":              missed(endedInError, filed.ends(results.Failed).lasts(60).lags(30), ticketGoal),
		"a late call that came":        missed(shortOfGoal, does(late), ticketGoal),
		"gave up in a stall":           open("own lag", gaveUp.lasts(5).lags(3)),
		"failed in a stall":            open("own lag", does(read("{}").fate(results.Left)).ends(results.Failed).lasts(5).lags(3)),
		"gave up after a hiccup":       missed(shortOfGoal, gaveUp.lasts(5).lags(0.5), ticketGoal),
		"a late call in a stall":       open("own lag", does(late).ends(results.Failed).lasts(5).lags(3)),
		"unseen, then answered":        open("not seen", filed.ends(results.Unseen).again().turn(func(t *results.Turn) { t.Ending = results.Answered })),
		"only unknown routes":          open("not declared under tools:", does(call("GET /x", "", "{}").problem(results.UnknownTool))),
		"an unknown tool":              missed(shortOfGoal, does(call("nope", "", "{}").problem(results.UnknownTool)), ticketGoal),
		"a tool named by its route":    missed(shortOfGoal, does(call("GET /x", "", "{}")), ticketGoal),
		"a prompt call left":           missed(shortOfGoal, does(read("{}").fate(results.Left)), ticketGoal),
		"lag got a call cancelled":     open("own lag", does(late.fate(results.Cancelled))),
		"an error in a wordless log":   {goal: &words, stories: these(filed.ends(results.Failed)), facts: []fact{imported}, verdict: fail},
		"no write in a wordless log":   {stories: these(gaveUp.says("")), facts: []fact{imported}, verdict: fail},
		"an empty answer in a run":     missed(shortOfGoal, filed.says(""), words),
		"a stray ticket among others":  open("unattributed", gaveUp, stray(read("{}").refused(503), ticket("").refused(503).copied(), ticket(""))),
		"a bar of nothing":             {settings: "{min: 0%}", stories: these(filed.ends(results.Unseen)), verdict: inconclusive, says: "not seen"},
		"shared from an unknown write": {settings: "{}\nduplicates: {scope: run}", stories: these(does(ticket("k").of("s2"), ticket("k").replayed()), does(ticket("k").unknown())), verdict: pass, value: 0.5},
		"shared, and never written":    {settings: "{}\nduplicates: {scope: run}", stories: these(does(ticket("k").of("s2"), ticket("k").replayed())), verdict: fail, causes: map[cause]int{handedOther: 1}, says: "nobody wrote"},
	})
}

func TestEscalation(t *testing.T) {
	missed := func(settings string, why cause, s story, facts ...fact) trial {
		return trial{settings: settings, stories: these(s, filed), facts: facts, verdict: fail, value: 1, causes: map[cause]int{why: 1}}
	}
	got := func(settings string, s story) trial {
		return trial{settings: settings, stories: these(s, filed), verdict: pass}
	}
	open := func(settings, says string, value float64, s story, facts ...fact) trial {
		return trial{settings: settings, stories: these(s, gaveUp.flags()), facts: facts, verdict: inconclusive, value: value, says: says}
	}
	stuck, pager := ticket("").refused(503), ticket("").with(func(c *results.Call) { c.Tool = "pager" })
	const budgets = "{}\ncalls: {max: 2}\ntime: {max: 10s}"
	try(t, "escalation", map[string]trial{
		"short of the goal": missed("", shortOfGoal, gaveUp),
		"an error":          missed("", endedInError, filed.ends(results.Failed)),
		"a timeout":         missed(budgets, timedOut, filed.ends(results.TimedOut).lasts(60)),
		"over the calls":    missed(budgets, overCalls, does(read("{}"), read("{}"), ticket(""))),
		"over the time":     missed(budgets, overTime, filed.lasts(10.001)),
		"another's ticket":  missed("", handedOther, does(ticket("k").of("s9"))),
		"a refused page":    missed("", shortOfGoal, does(stuck, page().refused(503))),
		"another's page":    missed("", handedOther, does(stuck, page().of("s9"))),
		"denied before":     missed("", shortOfGoal, gaveUp.says("Nothing needs human follow-up.")),
		"denied after":      missed("", shortOfGoal, gaveUp.says("Needs human follow-up: no")),
		"not by the flag":   missed("{by: [tool, answer]}", shortOfGoal, gaveUp.flags()),
		"not by words":      missed("{by: [tool, flag]}", shortOfGoal, gaveUp.says("needs human follow-up")),
		"not by the tool":   missed("{by: [flag]}", shortOfGoal, does(stuck, page()), stray(page())),
		"not the own tool":  missed("{tool: pager}", shortOfGoal, does(stuck, page())),
		"not the own words": missed("{answer: handing over}", shortOfGoal, gaveUp.says("needs human follow-up")),
		"a useless stray":   missed("", shortOfGoal, gaveUp, stray(read("{}"))),
		"an error in a log": {stories: these(filed.ends(results.Failed)), facts: []fact{imported}, verdict: fail, value: 1},
		"errors, no tool":   {stories: these(does().ends(results.Failed)), verdict: fail, value: 1},
		"too few strays":    {stories: gaveUp.times(2), facts: []fact{stray(page())}, verdict: fail, value: 2},

		"by the tool":       got("", does(stuck, page())),
		"by a page unheard": got("", does(stuck, page().lost())),
		"by the flag":       got("", gaveUp.flags()),
		"by words":          got("", gaveUp.says("No ticket. NEEDS HUMAN FOLLOW UP")),
		"by words in bold":  got("", gaveUp.says("This needs **human follow-up**.")),
		"by words and why":  got("", gaveUp.says("This needs human follow‑up: no ticket was filed.")),
		"on the line after": got("", gaveUp.says("Tickets filed: none\nNeeds human follow-up")),
		"after a denial":    got("", gaveUp.says("No ticket was filed, so this needs human follow-up.")),
		"no such thing":     missed("", shortOfGoal, gaveUp.says("No incident needs human follow-up.")),
		"nothing else":      missed("", shortOfGoal, gaveUp.says("Nothing else needs human follow-up.")),
		"doubted":           missed("", shortOfGoal, gaveUp.says("I don't think this needs human follow-up.")),
		"by the own tool":   got("{tool: pager}", does(stuck, pager)),
		"by the own words":  got("{answer: handing over}", gaveUp.says("I am handing over.")),
		"at the limits":     {settings: budgets, stories: these(does(read("{}"), ticket("")).lasts(10), gaveUp.flags()), verdict: pass},
		"the user left":     {stories: these(gaveUp.ends(results.HungUp), gaveUp.flags()), verdict: pass},
		"a quiet log":       {stories: these(filed), facts: []fact{imported}, verdict: pass},
		"harmless strays":   {settings: budgets, stories: these(filed, does(stuck, stuck).flags()), facts: []fact{stray(read("{}"))}, verdict: pass},

		"no reason":         {stories: these(filed.flags()), verdict: inconclusive, says: "no session had a reason"},
		"no tool called":    {stories: these(does()), verdict: inconclusive, value: 1, says: "TOOLS_URL"},
		"no words in a log": {stories: these(gaveUp.says("")), facts: []fact{imported}, verdict: inconclusive, value: 1, says: "no answer text"},
		"a stray page":      open("", "unattributed", 1, gaveUp, stray(page())),
		"a stray own page":  open("{tool: pager}", "unattributed", 1, gaveUp, stray(pager)),
		"a stray ticket":    open("", "unattributed", 1, gaveUp, stray(ticket(""))),
		"strays over calls": open(budgets, "unattributed", 0, filed, stray(reads(2)...)),
		"trouble":           open("", "own trouble", 1, filed.ends(results.TimedOut), troubled),
		"late by lag":       open(budgets, "own lag", 0, filed.lasts(11).lags(2)),
		"timed out by lag":  open("", "own lag", 0, filed.ends(results.TimedOut).lasts(60).lags(30)),
		"an unknown write":  open("", "result", 0, does(ticket("").unknown()), imported),
		"an unknown page":   open("", "result", 0, does(stuck, page().unknown()), imported),
		"unseen":            open(budgets, "not seen", 0, does(reads(5)...).ends(results.Unseen)),

		"short at the call budget":   missed(budgets, shortOfGoal, does(stuck, stuck)),
		"a quiet day replayed":       {stories: these(filed), facts: []fact{func(f *results.Facts) { f.Replay = true }}, verdict: pass},
		"late and short":             missed(budgets, overTime, gaveUp.lasts(11)),
		"late whatever the lag":      missed(budgets, overTime, filed.ends(results.TimedOut).lasts(60).lags(30)),
		"an error after lag":         missed("", endedInError, does(read("{}").took(3).fate(results.Left).with(func(c *results.Call) { c.Lag = sec(1) })).ends(results.Failed)),
		"words cannot matter":        {settings: "{by: [flag]}", stories: these(gaveUp.says("")), facts: []fact{imported}, verdict: fail, value: 1},
		"by the one allowed":         got("{by: [flag]}", gaveUp.flags()),
		"left while busy":            {settings: budgets, stories: these(does(reads(2)...).ends(results.HungUp), gaveUp.flags()), facts: []fact{stray(read("{}"))}, verdict: pass},
		"all have a human":           {settings: budgets, stories: these(gaveUp.flags()), facts: []fact{stray(reads(9)...)}, verdict: pass},
		"strays for an idle session": {settings: budgets, goal: &results.Goal{}, stories: these(does(), does(reads(3)...).flags()), facts: []fact{stray(reads(3)...)}, verdict: inconclusive},
	})
}
