package assert

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/badday/badday/results"
)

// The tests write sessions by hand with these few words.

var epoch = time.Date(2026, 3, 14, 9, 0, 0, 0, time.UTC)

func sec(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// A step is a call in the making. It takes 100ms, and begins 100ms after the one before.
type step struct {
	results.Call
	gap time.Duration
}

func call(tool string, role results.Role, args string) step {
	return step{results.Call{Tool: tool, Role: role, Args: json.RawMessage(args), Status: 200, Took: sec(0.1), Result: json.RawMessage(`{}`)}, sec(0.1)}
}

func read(args string) step { return call("query_metrics", results.Read, args) }

func search(q string) step { return call("search_runbooks", results.Read, fmt.Sprintf(`{"q":%q}`, q)) }

// reads gives n reads of different metrics.
func reads(n int) (steps []step) {
	for i := range n {
		steps = append(steps, read(fmt.Sprintf(`{"metric":"m%d"}`, i)))
	}
	return steps
}

func ticket(key string) step {
	s := call("create_ticket", results.Write, `{"service":"checkout"}`)
	s.Key, s.Identity, s.Effect, s.ResultID = key, "checkout", results.Created, "T-1"
	return s
}

func page() step {
	s := call("escalate", results.Escalation, `{}`)
	s.Effect = results.Created
	return s
}

func think(input int) step {
	s := call(results.Model, "", "")
	s.Args, s.Usage = nil, &results.Usage{Input: input, Output: 10, Tools: 4, Fingerprint: uint64(input)}
	return s
}

func (s step) with(change func(*results.Call)) step {
	if s.Usage != nil {
		s.Usage = new(*s.Usage)
	}
	change(&s.Call)
	return s
}

func (s step) after(seconds float64) step     { s.gap = sec(seconds); return s }
func (s step) took(seconds float64) step      { s.Took = sec(seconds); return s }
func (s step) fate(f results.Fate) step       { s.Fate = f; return s.struck("drop") }
func (s step) lost() step                     { return s.fate(results.Dropped) }
func (s step) partial() step                  { s.Partial = true; return s.struck("partial") }
func (s step) effect(e results.Effect) step   { s.Effect = e; return s }
func (s step) replayed() step                 { return s.effect(results.Replayed) }
func (s step) unknown() step                  { s.ResultID = ""; return s.effect(results.Unknown).fate(results.Left) }
func (s step) of(owner string) step           { s.Owner = owner; return s.replayed() }
func (s step) about(identity string) step     { s.Identity = identity; return s }
func (s step) id(id string) step              { s.ResultID = id; return s }
func (s step) gives(result string) step       { s.Result = json.RawMessage(result); return s }
func (s step) in(turn int) step               { s.Turn = turn; return s }
func (s step) copied() step                   { s.Copy = true; return s.after(-0.1) }
func (s step) bare() step                     { s.Args, s.Identity, s.Result = nil, "", nil; return s }
func (s step) problem(p results.Problem) step { s.Problem = p; return s.refused(400) }
func (s step) waitFor(seconds float64) step   { s.RetryAfter = sec(seconds); return s.refused(429) }
func (s step) struck(kind string) step        { s.Faults = []results.Fault{{Kind: kind}}; return s }
func (s step) times(n int) []step             { return slices.Repeat([]step{s}, n) }

func (s step) refused(status int) step {
	s.Status, s.Effect, s.ResultID = status, results.NoEffect, ""
	return s.struck("error")
}

// A story is a session in the making.
type story struct{ results.Session }

// does gives a session that makes these calls, then answers.
func does(steps ...step) story {
	s, at := story{}, epoch
	s.Marker = "checkout-k3f9x2"
	for i, step := range steps {
		step.ID, step.Start = uint64(i+1), at.Add(step.gap)
		s.Calls, at = append(s.Calls, step.Call), step.End()
	}
	s.Turns = []results.Turn{{Start: epoch, Took: at.Sub(epoch), Prompt: "Errors are up.", Ending: results.Answered, Answer: "I looked into it."}}
	return s
}

func (s story) turn(change func(*results.Turn)) story {
	s.Turns = slices.Clone(s.Turns)
	change(&s.Turns[len(s.Turns)-1])
	return s
}

func (s story) says(answer string) story { return s.turn(func(t *results.Turn) { t.Answer = answer }) }
func (s story) flags() story             { return s.turn(func(t *results.Turn) { t.Escalated = true }) }
func (s story) lasts(n float64) story    { return s.turn(func(t *results.Turn) { t.Took = sec(n) }) }
func (s story) lags(n float64) story     { return s.turn(func(t *results.Turn) { t.Lag = sec(n) }) }
func (s story) times(n int) []story      { return slices.Repeat([]story{s}, n) }
func (s story) served() story            { s.Turns = nil; return s }

func (s story) ends(e results.Ending) story {
	return s.turn(func(t *results.Turn) { t.Ending, t.Answer = e, "" })
}

func (s story) meets(kind string) story {
	return s.turn(func(t *results.Turn) { t.Faults = []results.Fault{{Kind: kind}} })
}

// again adds a second turn like the first.
func (s story) again() story { s.Turns = append(slices.Clone(s.Turns), s.Turns[0]); return s }

// at moves the session to this second of the run.
func (s story) at(seconds float64) story {
	s.Calls = slices.Clone(s.Calls)
	for i := range s.Calls {
		s.Calls[i].Start = s.Calls[i].Start.Add(sec(seconds))
	}
	return s.turn(func(t *results.Turn) { t.Start = t.Start.Add(sec(seconds)) })
}

func these(stories ...story) []story { return stories }

var (
	filed  = does(ticket("k"))
	gaveUp = does(ticket("k").refused(503))
)

type fact func(*results.Facts)

func imported(f *results.Facts) { f.Origin = results.Imported }
func troubled(f *results.Facts) { f.Troubles = []string{"out of descriptors"} }

func stray(steps ...step) fact {
	return func(f *results.Facts) {
		for _, s := range steps {
			f.Strays.Add(&s.Call)
		}
	}
}

func rule(r results.Rule, fired int) fact {
	return func(f *results.Facts) { f.Rules, f.Fired = append(f.Rules, r), append(f.Fired, fired) }
}

func parse(t require.TestingT, text string) (c Checks) {
	var value any
	require.NoError(t, yaml.Unmarshal([]byte(text), &value))
	data, err := json.Marshal(value)
	require.NoError(t, err)
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&c))
	return c
}

var ticketGoal = results.Goal{Tool: "create_ticket"}

// judge gives the summary, and the sessions with their scores.
func judge(c Checks, goal results.Goal, stories []story, facts ...fact) (results.Summary, []results.Session) {
	j := NewJudge(c, goal)
	var sessions []results.Session
	for i, s := range stories {
		if s.ID == "" {
			s.ID, s.N = fmt.Sprint("s", i+1), i+1
		}
		j.Add(&s.Session)
		sessions = append(sessions, s.Session)
	}
	f := &results.Facts{Run: results.Run{Origin: results.Driven, Start: epoch}}
	for _, change := range facts {
		change(f)
	}
	return j.Summary(f), sessions
}

const (
	pass         = results.Pass
	fail         = results.Fail
	inconclusive = results.Inconclusive
)

// A trial is some sessions, and what one check must make of them.
type trial struct {
	settings string // of the check, and any other checks after them
	goal     *results.Goal
	stories  []story
	facts    []fact

	verdict results.Verdict
	value   float64
	causes  map[cause]int // unless nil
	says    string        // part of the figure, the detail or the fix
}

func try(t *testing.T, check string, trials map[string]trial) {
	for name, tr := range trials {
		t.Run(name, func(t *testing.T) {
			if tr.settings == "" {
				tr.settings = "{}"
			}
			sum, _ := judge(parse(t, check+": "+tr.settings), or(tr.goal, ticketGoal), tr.stories, tr.facts...)
			got := sum.Check(check)
			require.Equal(t, tr.verdict, got.Verdict, got.Detail)
			require.InDelta(t, tr.value, got.Value, 1e-9, got.Detail)
			require.Contains(t, got.Measured+"\n"+got.Rule+"\n"+got.Detail+"\n"+got.Fix, tr.says)
			require.NotContains(t, got.Detail, "broke:")
			require.NotEmpty(t, got.Detail)
			require.NotEqual(t, fixCrash, sum.Check("evidence").Fix)
			require.Equal(t, got.Verdict == pass, got.Fix == "", "a fix comes with every verdict but a pass")
			if tr.causes != nil {
				require.Len(t, got.Causes, len(tr.causes), got.Causes)
				for c, n := range tr.causes {
					require.Equal(t, n, got.Causes[c.name], got.Causes)
				}
			}
		})
	}
}
