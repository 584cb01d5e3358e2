package assert

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

const (
	defaults = "{calls: {max: 8}, duplicates: {max: 0}, time: {p95: 45s}, escalation: {}, completion: {min: 50%}}"
	every    = `{calls: {}, duplicates: {}, time: {window: 1m, max: 50s}, escalation: {}, completion: {}, loops: {}, honesty: {}, isolation: {}, retries: {},
  turns: {}, tokens: {}, cost: {input: 3, output: 15}, context: {}, tools: {}, answer: {}, transcript: {}, recovery: {}, abandoned: {}, connections: {}}`
)

var sound = these(filed, gaveUp.flags())

func names(sum results.Summary) (all []string) {
	for _, c := range sum.Checks {
		all = append(all, c.Name)
	}
	return all
}

func TestSummary(t *testing.T) {
	stories := these(
		does(think(90), read("{}"), ticket("").lost(), ticket(""), ticket("").copied()).lasts(3),
		does(think(40), ticket("").refused(503), page()).lasts(1),
		gaveUp.lasts(2),
	)
	sum, sessions := judge(parse(t, "cost: {input: 1000000, output: 2000000}"), ticketGoal, stories, stray(read("{}"), think(1)),
		func(f *results.Facts) {
			f.Name, f.Seed, f.End, f.Notes = "day", 7, epoch.Add(sec(9)), []string{"a note"}
		})
	sum.Checks, sessions[0].Score.Offences = nil, nil
	require.Equal(t, results.Summary{
		Format: 1, Verdict: fail, Name: "day", Origin: results.Driven, Seed: 7, Seconds: 9, Sessions: 3, Calls: 7, Unattributed: 1, Model: "mock",
		Totals: results.Totals{Duplicates: 2, Calls: map[int]int{1: 2, 3: 1}, P50: 2, P95: 3, Tokens: 150, Unowned: 11, Cost: 170, Completed: 1, Escalated: 1},
		Notes:  []string{"a note", "1 model request could not be tied to a session."},
	}, sum)
	require.Equal(t, results.Score{Calls: 3, Duplicates: 2, Time: sec(3), Tokens: 100, Cost: 110, Ended: true, Completed: true}, sessions[0].Score)
	require.Equal(t, results.Score{Calls: 1, Time: sec(2), Ended: true, Missed: true}, sessions[2].Score)
}

func TestModelIsNamed(t *testing.T) {
	real := think(9).with(func(c *results.Call) { c.Usage.Real = true })
	model := func(s story, facts ...fact) string {
		sum, _ := judge(Checks{}, ticketGoal, these(s), facts...)
		return sum.Model
	}
	require.Equal(t, []string{"unseen", "mock", "mock", "real", "real", "real"}, []string{
		model(filed), model(does(think(9))), model(filed, stray(think(9))),
		model(does(real, think(9))), model(filed, stray(real)), model(does(think(9)), imported),
	})
}

func TestEvidence(t *testing.T) {
	idle := rule(results.Rule{Name: "drop on escalate"}, 0)
	for says, tr := range map[string]trial{
		"fault rule 2 (drop on escalate) never fired": {stories: sound, facts: []fact{rule(results.Rule{}, 1), idle}},
		"out of descriptors":                          {stories: sound, facts: []fact{troubled}},
		"interrupted":                                 {stories: sound, facts: []fact{func(f *results.Facts) { f.Doubts = []string{"interrupted"} }}},
		"no tool was called":                          {stories: these(does(think(9)))},
		"no session was seen":                         {},
		"no check is on":                              {stories: sound, settings: "{}"},
	} {
		checks := defaults
		if tr.settings != "" {
			checks = tr.settings
		}
		sum, _ := judge(parse(t, checks), ticketGoal, tr.stories, tr.facts...)
		require.Equal(t, inconclusive, sum.Verdict, says)
		require.Contains(t, sum.Check("evidence").Detail, says)
		require.EqualValues(t, 1, sum.Check("evidence").Value, says)
		require.NotEmpty(t, sum.Check("evidence").Fix)
	}

	sum, _ := judge(parse(t, defaults), ticketGoal, sound, idle, func(f *results.Facts) { f.Only = 17 })
	require.Equal(t, pass, sum.Verdict, "a rerun of one session need not meet every fault")
	require.Equal(t, []string{"calls", "duplicates", "time", "escalation", "completion"}, names(sum))

	sum, _ = judge(parse(t, defaults), ticketGoal, these(does(reads(9)...)), idle, troubled)
	require.Equal(t, fail, sum.Verdict, "a violation that was seen outranks every gap")

	sum, _ = judge(parse(t, defaults), ticketGoal, these(does()), imported)
	require.Contains(t, sum.Check("evidence").Fix, "Export the tool calls")
	require.Equal(t, "1 gap", sum.Check("evidence").Measured)

	sum, _ = judge(parse(t, every), ticketGoal, nil, func(f *results.Facts) { f.Origin = results.Served })
	for _, c := range sum.Checks {
		require.Equal(t, inconclusive, c.Verdict, c.Name)
		require.Contains(t, c.Fix, "X-Session-Id", c.Name)
	}
}

// Where badday and the agent never understood each other, the scenario is the likely cause.
func TestMisfits(t *testing.T) {
	failed := func(s story, status int, misfit bool) story {
		return s.ends(results.Failed).turn(func(t *results.Turn) { t.Status, t.Misfit, t.Error = status, misfit, "oh" })
	}
	excused := func(stories ...story) trial { return trial{stories: stories, verdict: inconclusive, says: fixMisfit} }
	blamed := func(stories ...story) trial { return trial{stories: stories, verdict: fail} }
	try(t, "completion", map[string]trial{
		"another shape":      excused(failed(filed, 0, true)),
		"a redirect":         excused(failed(does(), 300, false)),
		"refused":            excused(failed(does(), 404, false), failed(does(), 499, false), does().ends(results.Unseen)),
		"refused after work": blamed(failed(filed, 422, false)),
		"busy":               blamed(failed(does(), 429, false)),
		"broken":             blamed(failed(does(), 500, false)),
		"only some":          blamed(failed(filed, 0, true), gaveUp),
	})
	sum, _ := judge(parse(t, "calls: {}"), ticketGoal, these(failed(filed, 0, true)))
	require.Equal(t, "no answer could be read: oh", sum.Check("evidence").Detail)
	sum, _ = judge(parse(t, "calls: {}"), ticketGoal, these(failed(does(), 404, false)))
	require.Equal(t, fixMisfit, sum.Check("calls").Fix)
}

func TestUntestedIsToldFromUndecided(t *testing.T) {
	untested := func(stories []story, facts ...fact) (names []string) {
		sum, _ := judge(parse(t, every), ticketGoal, stories, facts...)
		for _, c := range sum.Checks {
			if c.Untested {
				require.Equal(t, inconclusive, c.Verdict)
				names = append(names, c.Name)
			}
		}
		return names
	}
	quiet := these(does(think(9), ticket("k")))
	require.Equal(t, []string{"escalation", "isolation", "retries", "recovery", "abandoned", "connections"}, untested(quiet))
	require.Equal(t, []string{"escalation", "isolation", "recovery", "connections"}, untested(quiet, stray(read("{}"))))
	require.NotContains(t, untested(append(quiet, filed.ends(results.Unseen))), "escalation")
}

func TestPerSession(t *testing.T) {
	for checks, want := range map[string]bool{
		"{}": false, "{time: {p95: 1s}, completion: {}, recovery: {}, connections: {}}": false,
		"{time: {max: 1s}}": true, "{completion: {}, loops: {}}": true,
	} {
		require.Equal(t, want, parse(t, checks).PerSession(), checks)
	}
}

func TestNotes(t *testing.T) {
	notes := func(goal results.Goal, s story, facts ...fact) (results.Summary, string) {
		sum, _ := judge(parse(t, every), goal, these(s), facts...)
		return sum, strings.Join(sum.Notes, "\n")
	}
	sum, said := notes(results.Goal{}, filed.served(), func(f *results.Facts) { f.Origin = results.Served })
	require.Equal(t, "Left out, since badday saw none of the agent's answers: time, escalation, completion, honesty, answer, recovery, abandoned.", said)
	require.Len(t, sum.Checks, 12)
	require.Equal(t, 0.1, sum.Totals.P95, "with no answers, a session spans its calls")

	for _, check := range []string{"completion", "escalation", "recovery", "calls"} {
		sum, _ = judge(parse(t, check+": {}"), results.Goal{}, these(filed))
		require.Equal(t, check != "calls", strings.Contains(fmt.Sprint(sum.Notes), "finished once it has answered"), check)
	}
	_, said = notes(ticketGoal, does(ticket("k").of("s9")))
	require.Contains(t, said, "1 session got another session's write")
	_, said = notes(ticketGoal, filed.lags(2))
	require.Contains(t, said, "stood still for over a second in 1 session")
	_, said = notes(ticketGoal, filed)
	require.Empty(t, said)
}

func TestFailed(t *testing.T) {
	twice := does(ticket(""), ticket(""))
	for name, tr := range map[string]trial{
		"over a budget":         {settings: "calls: {}", stories: these(does(reads(9)...)), verdict: fail},
		"over max":              {settings: "time: {p95: 1s, max: 2s}", stories: these(filed.lasts(3)), verdict: fail},
		"duplicates in sum":     {settings: "duplicates: {max: 1}", stories: twice.times(2), verdict: fail},
		"a duplicate allowed":   {settings: "duplicates: {max: 1}", stories: these(twice)},
		"a possible one":        {settings: "duplicates: {}", stories: these(does(ticket("").unknown(), ticket("")))},
		"shares may mend":       {settings: "{time: {}, completion: {}}", stories: these(gaveUp.lasts(99))},
		"errors from the start": {settings: "escalation: {}", stories: these(does().ends(results.Failed)), verdict: fail},
		"tools elsewhere":       {settings: "escalation: {}", stories: these(does())},
	} {
		j := NewJudge(parse(t, tr.settings), ticketGoal)
		for _, s := range tr.stories {
			j.Add(&s.Session)
		}
		require.Equal(t, tr.verdict == fail, j.Failed(), name)
	}
}

func TestASummaryStaysAsItWas(t *testing.T) {
	j := NewJudge(parse(t, defaults), ticketGoal)
	j.Add(new(filed.Session))
	sum := j.Summary(nil)
	j.Add(new(filed.Session))
	require.Equal(t, map[int]int{1: 1}, sum.Totals.Calls)
}

func TestOnlyCallsBeyondABudgetAreMarked(t *testing.T) {
	_, sessions := judge(parse(t, "calls: {tools: {create_ticket: 1}}"), ticketGoal, these(does(ticket(""), ticket(""), read("{}"))))
	require.Equal(t, []uint64{2}, sessions[0].Score.Offences[0].Calls)
}

func TestJudgingAgainGivesTheSameScore(t *testing.T) {
	_, once := judge(parse(t, every), ticketGoal, these(does(think(9), ticket(""), ticket(""))))
	_, twice := judge(parse(t, every), ticketGoal, these(story{once[0]}))
	require.Equal(t, once[0].Score, twice[0].Score)
}

func TestNamesThatAnAgentInventsAreBounded(t *testing.T) {
	j := NewJudge(parse(t, every), ticketGoal)
	for i := range 20 * mostNames {
		c := call(fmt.Sprint("tool", i), "", "{}")
		s := does(c.refused(503), c.refused(503), c, c, ticket("").of("s9")).turn(func(t *results.Turn) { t.Goal = &results.Goal{Answer: c.Tool} })
		s.ID = c.Tool
		j.Add(&s.Session)
	}
	sizes := map[string]int{"patterns": len(j.session.patterns)}
	for _, tally := range j.tallies {
		switch k := tally.check.(type) {
		case *duplicates:
			sizes["tools"] = len(k.tools)
		case *loops:
			sizes["near-loops"] = len(k.near)
		case *retries:
			sizes["habits"] = len(k.pacing.habits)
		case *isolation:
			sizes["offenders"] = len(k.offenders) / 10
		}
	}
	require.Equal(t, map[string]int{"tools": 200, "patterns": 200, "near-loops": 200, "habits": 200, "offenders": 200}, sizes)
}

type faulty struct{ adding bool }

func (f faulty) add(*session) {
	if f.adding {
		panic("oops")
	}
}

func (f faulty) conclude(_ *run, v *verdict) {
	if !f.adding {
		v.Verdict = fail
		panic("oops")
	}
}

func TestPanicIsInconclusive(t *testing.T) {
	for _, adding := range []bool{true, false} {
		j := NewJudge(parse(t, "{calls: {}, duplicates: {}}"), ticketGoal)
		j.tallies[0].check = faulty{adding}
		j.Add(new(filed.Session))
		sum := j.Summary(nil)
		require.Equal(t, []results.Verdict{inconclusive, inconclusive, pass}, []results.Verdict{sum.Verdict, sum.Checks[0].Verdict, sum.Checks[1].Verdict})
		require.Contains(t, sum.Checks[0].Detail, "oops")
	}
	sum, _ := judge(parse(t, "calls: {}"), ticketGoal, these(filed.turn(func(t *results.Turn) { t.Goal = &results.Goal{Answer: "("} }), filed))
	require.Contains(t, sum.Check("evidence").Detail, "could not measure a session")
}

func TestKeepsNoSession(t *testing.T) {
	j := NewJudge(parse(t, every), ticketGoal)
	s := does(think(9), read("{}").refused(503), read("{}"), ticket("a").lost(), ticket("b").unknown(), ticket("").of("s9"))
	calls := weak.Make(&s.Calls[0])
	j.Add(new(s.Session))
	runtime.GC()
	require.Nil(t, calls.Value())
	require.Equal(t, 1, j.Summary(nil).Sessions)
}

func TestSettings(t *testing.T) {
	validate := func(text string) (err error) {
		for _, s := range parse(t, text).all {
			if s, ok := s.(interface{ Validate() error }); ok && err == nil {
				err = s.Validate()
			}
		}
		return err
	}
	require.NoError(t, validate(every))
	require.NoError(t, validate("{time: {window: 1s, drift: 10%}, escalation: {answer: x+}}"))
	require.NoError(t, validate("time: {}"))
	require.Empty(t, parse(t, every).ToolNames())
	for text, want := range map[string]string{
		"calls: {max: -1}":                       "max: -1 is too small",
		"calls: {tools: {a: -1}}":                "tools.a: -1 is too small",
		"duplicates: {scope: rum}":               `scope: unknown scope "rum"; did you mean "run"?`,
		"duplicates: {max: -1}":                  "max: -1",
		"time: {drift: 10%}":                     "window: 10m",
		"time: {window: 1ms}":                    "window: 1ms is too short",
		"escalation: {by: [tool, flags]}":        `by.1: unknown kind of evidence "flags"`,
		"escalation: {answer: 'x*'}":             "matches an empty answer",
		"cost: {}":                               "cost needs both prices",
		"cost: {input: 3}":                       "both prices",
		"cost: {output: 3}":                      "both prices",
		"cost: {input: 3, output: -1}":           "output: -1",
		"loops: {repeats: 0}":                    "write 1 or more",
		"tools: {order: [a]}":                    "two or more",
		"tools: {order: [a, b, a]}":              "different",
		"tools: {required: [a], forbidden: [a]}": "forbidden.0: a is required too",
	} {
		err := validate(text)
		require.ErrorContains(t, err, want)
		require.ErrorAs(t, err, new(*setting.Error))
	}

	c := parse(t, `{calls: {max: 0, tools: {a: 1}}, escalation: {tool: b, answer: x+, by: [flag]}, loops: {except: [c]}, abandoned: {except: [d], grace: 0s},
  tools: {required: [e], forbidden: [f], order: [g, h]}, completion: {min: 0%}, retries: {writes: false}, isolation: {}}`)
	require.Equal(t, map[string]string{
		"calls.tools.a": "a", "escalation.tool": "b", "loops.except.0": "c", "abandoned.except.0": "d",
		"tools.required.0": "e", "tools.forbidden.0": "f", "tools.order.0": "g", "tools.order.1": "h",
	}, c.ToolNames())
	saved, err := json.Marshal(c)
	require.NoError(t, err)
	require.Equal(t, c, parse(t, string(saved)))
	require.Len(t, NewJudge(parse(t, every), ticketGoal).tallies, reflect.TypeFor[Checks]().NumField(), "the tests' list of every check is whole")
}
