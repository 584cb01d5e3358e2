package inject

import (
	"context"
	"encoding"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

var tools = map[string]results.Role{"read": results.Read, "write": results.Write, "escalate": results.Escalation}

func replying(reply exchange.Reply) exchange.Tool {
	return func(context.Context, *exchange.Request) exchange.Reply { return reply }
}

func call(s *Session, tool string, nth int, serve exchange.Tool) exchange.Reply {
	return s.Call(context.Background(), &exchange.Request{Tool: tool, Nth: nth, Time: time.Now()}, serve)
}

func struck(s *Session, tool string, nth int) bool {
	return len(call(s, tool, nth, replying(exchange.Reply{Status: 200})).Faults) > 0
}

func parsed[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](t *testing.T, text string) (value T) {
	require.NoError(t, P(&value).UnmarshalText([]byte(text)))
	return value
}

func TestAShareOfSessionsIsExactAndEven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		percent := rapid.IntRange(1, 100).Draw(t, "percent")
		in := New([]Rule{{Kind: "drop", Sessions: new(setting.Share(float64(percent) / 100))}}, rapid.Int64().Draw(t, "seed"), tools)
		from, chosen := rapid.IntRange(1, 1e8).Draw(t, "from"), 0
		for i := range 100 {
			if struck(in.Session(from+i, nil), "write", 1) {
				chosen++
			}
			require.InDelta(t, float64((i+1)*percent)/100, chosen, 0.9999)
		}
	})
}

func TestWhenAndWhereARuleStrikes(t *testing.T) {
	in := New([]Rule{{Kind: "drop", Chance: new(setting.Share(0.3))}}, 7, tools)
	hits := 0
	for n := range 10_000 {
		if struck(in.Session(n/10+1, nil), "read", n%10+1) {
			hits++
		}
	}
	require.InDelta(t, 3000, hits, 140, "three standard deviations")

	s := New([]Rule{{Kind: "drop", Nth: Ordinals{2, 3}}}, 7, tools).Session(1, nil)
	require.Equal(t, []bool{false, true, true, false}, []bool{struck(s, "read", 1), struck(s, "read", 2), struck(s, "write", 3), struck(s, "write", 4)})
	require.False(t, struck(s, "escalate", 2) || struck(s, results.Model, 2), "those have to be named")

	synctest.Test(t, func(t *testing.T) {
		s := New([]Rule{{Kind: "drop", During: parsed[Window](t, "2s..4s"), Every: setting.Duration(5 * time.Second)}}, 7, tools).Session(1, nil)
		var seconds []int
		for second := range 10 {
			if struck(s, "read", 1) {
				seconds = append(seconds, second)
			}
			time.Sleep(time.Second)
		}
		require.Equal(t, []int{2, 3, 7, 8}, seconds)
	})
}

func TestAFaultBeforeTheWorkStopsItWhateverElseStrikes(t *testing.T) {
	others := []Rule{{Kind: "redeliver"}, {Kind: "partial"}, {Kind: "drop"}, {Kind: "cut"}, {Kind: "crash"}, {Kind: "oversized"}, {Kind: "error", Phase: After}, {Kind: "delay", For: Exactly(time.Second)}}
	rapid.Check(t, func(t *rapid.T) {
		stopper := Rule{Kind: rapid.SampledFrom([]string{"error", "opaque", "drop", "hang", "cut", "stall"}).Draw(t, "kind"), Phase: Before}
		rules := rapid.Permutation(append(rapid.SliceOfN(rapid.SampledFrom(others), 0, 5).Draw(t, "others"), stopper)).Draw(t, "order")
		reply := call(New(rules, 1, tools).Session(1, nil), "write", 1, func(context.Context, *exchange.Request) exchange.Reply {
			t.Fatal("the work was done")
			return exchange.Reply{}
		})
		require.False(t, reply.OK())
	})
}

func TestFaultsOfContent(t *testing.T) {
	read := exchange.Reply{Status: 200, Body: []byte(`{"unit": "ms", "points": [1, 2, 3, 4]}`)}
	series := exchange.Reply{Status: 200, Body: []byte(`{"result":[{"values":[[1,"a"],[2,"b"]]}]}`)}
	write := exchange.Reply{Status: 201, Effect: results.Created, ID: "OPS-12", Body: []byte(`{"id":"12","key":"OPS-12","self":"http://jira/12","ok":true}`)}
	for _, c := range []struct {
		kind, tool string
		reply      exchange.Reply
		want       string
	}{
		{"partial", "read", read, `{"unit":"ms","points":[1,2]}`},
		{"partial", "read", series, `{"result":[{"values":[[1,"a"]]}]}`},
		{"partial", "write", write, `{"ok":true}`},
		{"empty", "read", read, `{"unit":"ms","points":[]}`},
		{"empty", "read", exchange.Reply{Status: 200, Body: []byte(`{"a":1}`)}, `{}`},
	} {
		got := call(New([]Rule{{Kind: c.kind}}, 1, tools).Session(1, nil), c.tool, 1, replying(c.reply))
		require.Equal(t, c.want, string(got.Body))
		require.Equal(t, c.reply.ID, got.ID, "the log still knows")
	}

	require.Empty(t, call(New([]Rule{{Kind: "partial"}}, 1, tools).Session(1, nil), "read", 1, replying(exchange.Reply{Status: 404})).Faults)
	require.InDelta(t, 5000, len(call(New([]Rule{{Kind: "oversized", Size: 5000}}, 1, tools).Session(1, nil), "read", 1, replying(read)).Body), 100)

	in := New([]Rule{{Kind: "stale"}}, 1, tools)
	s := in.Session(1, nil)
	call(s, "read", 1, replying(read))
	require.Equal(t, read.Body, call(s, "read", 2, replying(series)).Body)
	require.Equal(t, series.Body, call(in.Session(2, nil), "read", 1, replying(series)).Body)
}

func TestOverloadQueuesThinsAndRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := New([]Rule{{Kind: "overload", Capacity: 2, Queue: new(4), For: Exactly(time.Second)}}, 1, tools)
		got := make([]string, 7)
		var calls sync.WaitGroup
		for i := range got {
			calls.Go(func() {
				reply := call(in.Session(i+1, nil), "read", 1, replying(exchange.Reply{Status: 200, Body: []byte(`[1,2]`)}))
				got[i] = fmt.Sprint(reply.Status, reply.Queued+reply.Hold, reply.Partial)
			})
			synctest.Wait()
		}
		calls.Wait()
		require.Equal(t, []string{"200 1s false", "200 1s false", "200 2s false", "200 2s false", "200 3s true", "200 3s true", "503 0s false"}, got)
	})
}

func TestLimitsOnTokens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New([]Rule{{Kind: "token_limit", Tokens: 6000}, {Kind: "context_limit", Tokens: 9000}}, 1, tools).Session(1, nil)
		ask := func(tokens int) exchange.Reply {
			return s.Call(t.Context(), &exchange.Request{Tool: results.Model, Usage: &results.Usage{Input: tokens}}, replying(exchange.Reply{Status: 200}))
		}
		require.Equal(t, "context_length_exceeded", ask(9001).Code)
		require.Equal(t, 413, ask(6001).Status)
		require.ElementsMatch(t, []int{1, 2}, ask(5000).Within)
		refused := ask(2000)
		require.Equal(t, []any{429, 11 * time.Second}, []any{refused.Status, refused.RetryAfter})
		time.Sleep(refused.RetryAfter)
		require.Equal(t, 200, ask(2000).Status)
	})
}

func TestSpreads(t *testing.T) {
	require.Equal(t, 3500*time.Millisecond, parsed[Spread](t, "2s .. 5s").at(0.5))
	tail := parsed[Spread](t, "p50=1s, p99=9s")
	require.Equal(t, []time.Duration{time.Second, 9 * time.Second}, []time.Duration{tail.at(0.5), tail.at(0.99).Round(time.Millisecond)})
	for _, text := range []string{"", "3", "5s..2s", "2s-5s", "2..5s", "2s..", "p50=0s p99=1s", "p50=1s p40=2s", "-1s"} {
		require.Error(t, new(Spread).UnmarshalText([]byte(text)), text)
	}
}

func TestImpossibleRulesAreRefused(t *testing.T) {
	for want, rule := range map[string]Rule{
		`did you mean "delay"`:       {Kind: "dealy"},
		"needs `for`":                {Kind: "delay"},
		"status: means nothing":      {Kind: "drop", Status: 500},
		"status: 200 is no error":    {Kind: "error", Status: 200},
		"chance: at 0%":              {Kind: "drop", Chance: new(setting.Share(0))},
		"capacity: must be above 0":  {Kind: "overload", Capacity: -1},
		"every: needs a `during`":    {Kind: "drop", Every: 1},
		"tools that read, so not":    {Kind: "stale", Tools: []string{"write"}},
		`unknown phase "during"`:     {Kind: "drop", Phase: "during"},
		"the model (llm), so not re": {Kind: "prose", Tools: []string{"read"}},
	} {
		err := rule.Validate()
		if err == nil {
			err = rule.ValidateTargets(tools)
		}
		require.ErrorContains(t, err, want)
	}
}

// Whatever is read must be written so that it reads back the same.
func FuzzValues(f *testing.F) {
	for _, text := range []string{"1", "2..4", "3..", "10s..30s", "1h..", "p50=1s p99.9=9s", "30%", "0.07", "5/s", "1/10m", "1h30m"} {
		f.Add(text)
	}
	type value interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}
	fresh := func() []value {
		return []value{new(Ordinals), new(Window), new(Spread), new(setting.Share), new(setting.Rate), new(setting.Duration)}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for i, v := range slices.All(fresh()) {
			if v.UnmarshalText([]byte(text)) == nil {
				written, _ := v.MarshalText()
				again := fresh()[i]
				require.NoError(t, again.UnmarshalText(written))
				rewritten, _ := again.MarshalText()
				require.Equal(t, string(written), string(rewritten))
			}
		}
	})
}

func TestAFaultThatChangesNothingHasNotFired(t *testing.T) {
	reply := func(body string) exchange.Tool { return replying(exchange.Reply{Status: 200, Body: []byte(body)}) }
	s := New([]Rule{{Kind: "stale", Nth: Ordinals{From: 2, To: 2}}}, 1, tools).Session(1, nil)
	var got []string
	for nth, body := range []string{"[1]", "[2]", "[3]"} {
		r := call(s, "read", nth+1, reply(body))
		got = append(got, fmt.Sprint(string(r.Body), len(r.Faults)))
	}
	require.Equal(t, []string{"[1]0", "[1]1", "[3]0"}, got)
	require.Empty(t, call(New([]Rule{{Kind: "stale"}}, 1, tools).Session(1, nil), "read", 1, reply("[1]")).Faults)

	s = New([]Rule{{Kind: "partial", Silent: true}}, 1, tools).Session(1, nil)
	whole, halved := call(s, "read", 1, reply(`{"up": true}`)), call(s, "read", 2, reply("[1,2]"))
	require.Equal(t, []any{false, 0, true, 1}, []any{whole.Partial, len(whole.Faults), halved.Silent, len(halved.Faults)})
}

// A saved seed must bring the same faults in every later version.
func TestDecisionsNeverChange(t *testing.T) {
	in := New([]Rule{{Kind: "delay", For: Spread{High: setting.Duration(time.Second)}, Chance: new(setting.Share(0.5)), Sessions: new(setting.Share(0.7))}}, 7, tools)
	var waits []int64
	for n := range 12 {
		waits = append(waits, call(in.Session(n+1, nil), "write", 2, replying(exchange.Reply{Status: 200})).Hold.Milliseconds())
	}
	require.Equal(t, "[0 0 0 269 716 0 0 10 0 778 0 0]", fmt.Sprint(waits))
}
