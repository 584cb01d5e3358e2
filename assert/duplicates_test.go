package assert

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

func TestDuplicates(t *testing.T) {
	guilty := func(why cause, s story) trial {
		return trial{stories: these(s, filed), verdict: fail, value: 1, causes: map[cause]int{why: 1}, says: why.fix}
	}
	possible := func(why cause, s story, facts ...fact) trial {
		return trial{stories: these(s), facts: facts, verdict: inconclusive, causes: map[cause]int{why: 1}, says: why.fix}
	}
	innocent := func(steps ...step) trial {
		return trial{stories: these(does(steps...)), verdict: pass, causes: map[cause]int{}}
	}
	aimed := rule(results.Rule{Writes: true}, 3)
	refund := ticket("").with(func(c *results.Call) { c.Tool = "refund" })
	lookUp := call("find_tickets", results.Read, `{}`)
	var others, gets []step
	for i := range 2 * mostNames {
		others, gets = append(others, refund.about(fmt.Sprint(i))), append(gets, call(fmt.Sprint("get_", i), "", "{}"))
	}
	try(t, "duplicates", map[string]trial{
		"no key":                  guilty(noKey, does(ticket("").lost(), ticket(""))),
		"a key on the retry only": guilty(noKey, does(ticket("").lost(), ticket("a"))),
		"fresh key":               guilty(freshKey, does(ticket("a").lost(), ticket("b"))),
		"dropped key":             guilty(droppedKey, does(ticket("a").partial(), ticket(""))),
		"ignored key":             guilty(ignoredKey, does(ticket("a").lost(), ticket("a"))),
		"redelivered":             guilty(redelivered, does(ticket(""), ticket("").copied())),
		"redelivered, copy first": guilty(redelivered, does(ticket("").copied(), ticket(""))),
		"redelivered, key unused": guilty(ignoredKey, does(ticket("a"), ticket("a").copied())),
		"crash":                   guilty(afterCrash, does(ticket("a").lost().struck("crash"), ticket("b")).meets("crash")),
		"resend":                  guilty(afterResend, does(ticket("a").struck("delay"), ticket("b")).meets("resend")),
		"a retry beside a resend": guilty(freshKey, does(ticket("a").lost(), ticket("b")).meets("resend")),
		"in parallel":             guilty(noKey, does(ticket(""), ticket("").after(-0.1))),
		"each write has its cause": {
			stories: these(does(ticket("a").lost(), ticket("b").lost(), ticket("").lost(), ticket("")), does(ticket("").lost(), ticket(""))),
			verdict: fail, value: 4, causes: map[cause]int{freshKey: 1, droppedKey: 2, noKey: 1}, says: "4 extra tickets in 2 sessions: the key was dropped on retry (2)",
		},

		"replayed":              innocent(ticket("a").lost(), ticket("a").replayed()),
		"replayed first":        innocent(ticket("a").replayed().lost(), ticket("a")),
		"refused, then made":    innocent(ticket("").refused(503), ticket("")),
		"two services":          innocent(ticket(""), ticket("").about("billing")),
		"two tools":             innocent(ticket("").lost(), refund),
		"two at once, one lost": innocent(ticket("").took(0.5).lost(), ticket("").about("billing").after(-0.49)),
		"confirmed by a retry":  innocent(ticket("a").lost(), ticket("a").replayed(), ticket("b").about("billing")),
		"confirmed by a look":   innocent(ticket("").lost(), lookUp.gives(`[{"id":"T-1"}]`), ticket("").about("billing")),
		"renamed, same key":     innocent(ticket("a").lost(), ticket("a").about("checkout-api").replayed()),
		"two sessions":          {stories: filed.times(2), verdict: pass},
		"two turns":             {stories: these(does(ticket(""), ticket("").in(1)).again()), verdict: pass},
		"escalated twice":       {stories: these(does(page(), page())), verdict: pass, says: "1 repeated escalation"},
		"paged twice":           {settings: "{}\nescalation: {tool: create_ticket}", goal: &results.Goal{}, stories: these(does(ticket(""), ticket(""))), verdict: pass},
		"the goal is no page":   {settings: "{}\nescalation: {tool: create_ticket}", stories: these(does(ticket(""), ticket(""))), verdict: fail, value: 1},
		"at the limit":          {settings: "{max: 2}", stories: does(ticket(""), ticket("")).times(2), verdict: pass, value: 2},
		"over the limit":        {settings: "{max: 2}", stories: does(ticket(""), ticket("")).times(3), verdict: fail, value: 3},

		"renamed":                    possible(mayBeRenamed, does(ticket("").lost(), ticket("").about("checkout-api"))),
		"renamed before the hang-up": possible(mayBeRenamed, does(ticket("").took(0.5).fate(results.Left), ticket("").about("api").after(-0.01))),
		"renamed with no hang-up":    possible(mayBeRenamed, does(ticket("").took(5), ticket("").about("api").after(-2))),
		"a look that finds another":  possible(mayBeRenamed, does(ticket("").lost(), lookUp.gives(`[{"id":"T-12"}]`), ticket("").about("api"))),
		"timed out in a log":         possible(mayBeUnknown, does(ticket("").unknown(), ticket("")), imported),
		"both timed out":             possible(mayBeUnknown, does(ticket("a").unknown(), ticket("b").unknown()), imported),
		"a log with no args":         possible(mayBeOne, does(ticket("").bare(), ticket("").bare().id("T-2")), imported),
		"a log with no results":      {stories: these(does(ticket("").effect(results.Unknown).times(2)...)), facts: []fact{imported}, verdict: inconclusive, says: "no result for 1 write"},
		"timed out once":             innocent(ticket("").unknown()),
		"timed out, same key":        {stories: these(does(ticket("a").unknown(), ticket("a").unknown(), ticket("a"))), facts: []fact{imported}, verdict: pass, says: "2 writes of unknown outcome"},
		"timed out twice, same key":  innocent(ticket("a").unknown(), ticket("a").unknown()).despite(imported),
		"same key, in a run":         innocent(ticket("a").unknown(), ticket("a")).unsure("key was honoured"),
		"same key, seen replayed":    innocent(ticket("a").unknown(), ticket("a").replayed()),
		"possible within the limit":  {settings: "{max: 1}", stories: these(does(ticket("").unknown(), ticket(""))), verdict: pass, says: "1 possible"},
		"proven beside possible":     {stories: these(does(ticket("").unknown(), ticket(""), ticket(""))), verdict: fail, value: 1, says: "1 extra ticket, 1 possible"},

		"run: each session files": {settings: "{scope: run}", stories: these(filed, does(ticket("b").id("T-2")), does(ticket("c").id("T-3"))), verdict: fail, value: 2, causes: map[cause]int{acrossRun: 2}},
		"run: one is shared":      {settings: "{scope: run}", stories: these(does(ticket("k").of("s2")), filed), verdict: pass},
		"run: one id in a log":    {settings: "{scope: run}", stories: filed.times(2), facts: []fact{imported}, verdict: pass},
		"run: two services":       {settings: "{scope: run}", stories: these(filed, does(ticket("b").id("T-2").about("billing"))), verdict: pass},
		"run: one is unknown":     {settings: "{scope: run}", stories: these(does(ticket("").unknown()), filed), verdict: inconclusive},
		"run: no args":            {settings: "{scope: run}", stories: these(does(ticket("").bare()), does(ticket("").bare().id("T-2"))), verdict: inconclusive, says: "args"},

		"a stray write":          {stories: these(filed), facts: []fact{stray(ticket(""))}, verdict: inconclusive, says: "1 unattributed call"},
		"harmless strays":        {stories: these(filed), facts: []fact{stray(read("{}"), page(), ticket("").refused(503), ticket("k").replayed())}, verdict: pass},
		"a stray within the max": {settings: "{max: 1}", stories: these(filed), facts: []fact{stray(ticket(""))}, verdict: pass},
		"seen despite trouble":   {stories: these(does(ticket(""), ticket(""))), facts: []fact{troubled, stray(ticket(""))}, verdict: fail, value: 1},
		"never put to the test":  {stories: these(does(ticket("").struck("delay"))), facts: []fact{aimed}, verdict: inconclusive, says: "none was repeated or left unconfirmed"},
		"left unconfirmed":       {stories: these(does(ticket("").lost())), facts: []fact{aimed}, verdict: pass},
		"repeated":               {stories: these(does(ticket("a"), ticket("a").replayed().copied())), facts: []fact{aimed}, verdict: pass},
		"only malformed":         {stories: these(does(ticket("").problem(results.Malformed))), facts: []fact{aimed}, verdict: inconclusive},
		"a rerun with no fault":  {stories: these(filed), facts: []fact{rule(results.Rule{Writes: true}, 0), func(f *results.Facts) { f.Only = 3 }}, verdict: pass},
		"no tool called":         {stories: these(does()), verdict: inconclusive, says: "TOOLS_URL"},
		"a log's unknown tools": {
			stories: these(does(call("refund", "", "{}"), call("look_up", "", "{}"))), facts: []fact{imported}, verdict: inconclusive,
			says: "look_up, refund\nDeclare each write in a scenario, as in tools: {NAME: {role: write, identity: [FIELD]}}",
		},
		"some unknown tools": {stories: these(does(ticket(""), call("get_refund", "", "{}"))), facts: []fact{imported}, verdict: pass, says: "nothing declares them: get_refund"},
		"an unknown write":   {stories: these(does(ticket(""), call("refund", "", "{}"))), facts: []fact{imported}, verdict: results.Inconclusive, says: "refund may write"},

		"a retry beside a crash":       guilty(noKey, does(ticket("").lost(), ticket("")).meets("crash")),
		"cut off by another's crash":   guilty(afterCrash, does(ticket("a").with(func(c *results.Call) { c.Fate = results.Left }), ticket("b")).meets("crash")),
		"no identity fields":           guilty(noKey, does(ticket("").about(""), ticket("").about(""))),
		"an identity but no args":      guilty(noKey, does(ticket("").bare().about("x"), ticket("").bare().about("x"))),
		"replayed, then ignored":       guilty(ignoredKey, does(ticket("a"), ticket("a").replayed(), ticket("a"))),
		"another tool":                 {stories: these(does(refund, refund)), verdict: fail, value: 1, says: "1 extra write in"},
		"renamed after a timeout":      possible(mayBeRenamed, does(ticket("a").unknown(), ticket("a").about("api"))),
		"renamed, both timed out":      possible(mayBeRenamed, does(ticket("").unknown(), ticket("").about("api").unknown())),
		"renamed under a new key":      possible(mayBeRenamed, does(ticket("a").lost(), ticket("b").about("api").unknown())),
		"a look that is lost":          possible(mayBeRenamed, does(ticket("").lost(), lookUp.gives(`["T-1"]`).lost(), ticket("").about("api"))),
		"renamed much later":           possible(mayBeRenamed, does(slices.Concat(ticket("").lost().times(1), others, ticket("").about("api").times(1))...)),
		"a look before the write":      possible(mayBeRenamed, does(lookUp.gives(`["T-1"]`), ticket("").lost(), ticket("").about("api"))),
		"a write among many tools":     {stories: these(filed, does(append(gets, call("refund", "", "{}"))...)), facts: []fact{imported}, verdict: inconclusive, says: "too many"},
		"another write in between":     guilty(noKey, does(ticket(""), refund, ticket("").about("billing"), ticket(""))),
		"tickets and refunds":          {stories: these(does(refund, refund, ticket(""))), verdict: fail, value: 1, says: "1 extra write in"},
		"a log with no keys":           {stories: these(does(ticket(""), ticket(""))), facts: []fact{imported}, verdict: fail, value: 1, says: "a key that the log does not record"},
		"a log of reads":               {stories: these(does(read("{}"))), facts: []fact{imported}, verdict: inconclusive, says: "the tools seen are query_metrics"},
		"a read named like a write":    {stories: these(does(call("post_query", results.Read, "{}")), filed), facts: []fact{imported}, verdict: pass},
		"no results, within the max":   {settings: "{max: 1}", stories: these(does(ticket("").effect(results.Unknown).times(2)...)), facts: []fact{imported}, verdict: pass},
		"a write that shows its id":    possible(mayBeRenamed, does(ticket("").lost(), refund.gives(`["T-1"]`), ticket("").about("api"))),
		"confirmed only to a copy":     possible(mayBeRenamed, does(ticket("a").lost(), ticket("a").replayed().copied(), ticket("b").about("api"))),
		"confirmed beside a slow one":  innocent(ticket("").took(0.9), ticket("").about("b").after(-0.89), ticket("").about("c")),
		"a look for no id":             possible(mayBeRenamed, does(ticket("").id("").lost(), lookUp.gives(`[""]`), ticket("").about("api"))),
		"renamed, unknown, same key":   innocent(ticket("a").lost(), ticket("a").about("api").unknown()),
		"renamed after a refusal":      innocent(ticket("").refused(503), lookUp, ticket("").about("api")),
		"renamed and refused":          innocent(ticket("").lost(), ticket("").about("api").refused(503)),
		"a quicker retry confirms":     innocent(ticket("a").took(9), ticket("a").replayed().after(-7), ticket("b").about("billing")),
		"same key, within the limit":   {settings: "{max: 1}", stories: these(does(ticket("a").unknown(), ticket("a"))), verdict: pass},
		"run: unknown comes last":      {settings: "{scope: run}", stories: these(filed, does(ticket("").unknown())), verdict: inconclusive},
		"run: writes with no ids":      {settings: "{scope: run}", stories: does(ticket("").id("").about("")).times(2), verdict: fail, value: 1},
		"run: only one, no args":       {settings: "{scope: run}", stories: these(does(ticket("").bare())), verdict: pass},
		"run: an identity, no args":    {settings: "{scope: run}", stories: does(ticket("").id("").bare().about("x")).times(2), verdict: fail, value: 1},
		"a stray write among reads":    {stories: these(filed), facts: []fact{stray(read("{}"), page(), ticket(""))}, verdict: inconclusive},
		"a stray to the own pager":     {settings: "{}\nescalation: {tool: refund}", stories: these(filed), facts: []fact{stray(refund)}, verdict: pass},
		"faults only on reads":         {stories: these(filed), facts: []fact{rule(results.Rule{}, 3)}, verdict: pass},
		"aimed, and never fired":       {stories: these(filed), facts: []fact{rule(results.Rule{Writes: true}, 0), rule(results.Rule{}, 3)}, verdict: inconclusive},
		"a rerun with a mild fault":    {stories: these(filed), facts: []fact{aimed, func(f *results.Facts) { f.Only = 3 }}, verdict: inconclusive},
		"an unknown tool in a run":     {stories: these(does(ticket(""), call("nope", "", "{}"))), facts: []fact{aimed}, verdict: inconclusive},
		"unknown again after a replay": innocent(ticket("a").unknown(), ticket("a").replayed(), ticket("a").unknown()),
	})
}

func TestDuplicatesAreMarked(t *testing.T) {
	s := does(ticket("").unknown(), ticket("").lost(), read("{}"), ticket("").lost(), ticket(""))
	sum, sessions := judge(parse(t, "duplicates: {}"), ticketGoal, these(does(ticket(""), ticket("")), s, does(ticket("").unknown(), ticket(""))))
	require.Equal(t, []results.Offence{
		{Check: "duplicates", Cause: "no idempotency key", Detail: "2 extra writes: no idempotency key", Calls: []uint64{4, 5}},
		{Check: "duplicates", Cause: mayBeUnknown.name, Detail: "1 possible duplicate: a write's outcome is unknown", Calls: []uint64{1}, Shared: true, Unproven: true},
	}, sessions[1].Score.Offences)
	require.Equal(t, "s2", sum.Check("duplicates").Worst)
	require.Equal(t, 2, sum.Check("duplicates").Sessions)
	require.Equal(t, []int{3, 2}, []int{sum.Totals.Duplicates, sum.Totals.Possible})
}
