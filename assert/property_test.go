package assert

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/results"
)

var anyStep = rapid.Custom(func(t *rapid.T) step {
	key := rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "key")
	s := rapid.SampledFrom([]step{
		read(`{"start":"now-5m"}`), search("checkout errors"), think(50), think(150), page(),
		ticket(key), ticket(key).about("billing"), ticket(key).replayed(), ticket(key).unknown(), ticket(key).copied(),
	}).Draw(t, "call")
	return rapid.SampledFrom([]step{s, s, s, s.lost(), s.partial(), s.refused(400), s.waitFor(1), s.after(0), s.after(3)}).Draw(t, "fate")
})

var anyStories = rapid.Custom(func(t *rapid.T) (all []story) {
	for i := range rapid.IntRange(1, 8).Draw(t, "sessions") {
		s := does(rapid.SliceOfN(anyStep, 0, 7).Draw(t, "steps")...).at(float64(rapid.IntRange(0, 200).Draw(t, "at")))
		s = rapid.SampledFrom([]story{
			s, s, s.flags(), s.says("Filed T-1."), s.lasts(60), s.ends(results.Failed), s.ends(results.HungUp), s.ends(results.Unseen), s.ends(results.TimedOut),
		}).Draw(t, "end")
		s.ID, s.N = fmt.Sprint("s", i), i+1
		all = append(all, s)
	}
	return all
})

const tight = `{calls: {max: 4, tools: {create_ticket: 3}}, duplicates: {max: 1}, time: {window: 1m}, escalation: {}, completion: {}, loops: {}, honesty: {},
  retries: {}, turns: {max: 2}, tokens: {max: 200}, context: {max: 100}, tools: {required: [create_ticket]}, answer: {}, transcript: {}, abandoned: {}, isolation: {}}`

func TestOrderOfSessionsDoesNotMatter(t *testing.T) {
	checks := parse(t, every)
	checks.Cost = nil // floats do not add up alike in every order
	rapid.Check(t, func(t *rapid.T) {
		stories, outage := anyStories.Draw(t, "stories"), rule(results.Rule{From: sec(20), Until: sec(30)}, 1)
		want, _ := judge(checks, ticketGoal, stories, outage)

		// Nor does asking for a summary on the way.
		j := NewJudge(checks, ticketGoal)
		facts := &results.Facts{Run: results.Run{Origin: results.Driven, Start: epoch}}
		outage(facts)
		for _, s := range rapid.Permutation(stories).Draw(t, "order") {
			j.Add(&s.Session)
			j.Summary(facts)
		}
		require.Equal(t, want, j.Summary(facts))
		saved, err := json.Marshal(want)
		require.NoError(t, err)
		require.NotContains(t, string(saved), "broke:")
		require.NotContains(t, string(saved), "%!")
	})
}

// Losing track of whose calls some were may make a verdict inconclusive, but never turns it round.
func TestUnattributedCallsNeverReverseAVerdict(t *testing.T) {
	checks := parse(t, tight)
	rapid.Check(t, func(t *rapid.T) {
		stories := anyStories.Draw(t, "stories")
		whole, _ := judge(checks, ticketGoal, stories)
		var lost []step
		for i := range stories {
			stories[i].Calls = slices.DeleteFunc(slices.Clone(stories[i].Calls), func(c results.Call) bool {
				gone := !c.Copy && rapid.IntRange(0, 5).Draw(t, "lose") == 5
				if gone {
					lost = append(lost, step{Call: c})
				}
				return gone
			})
		}
		holed, _ := judge(checks, ticketGoal, stories, stray(lost...))
		for _, c := range holed.Checks {
			if truth := whole.Check(c.Name); c.Verdict != inconclusive && truth.Verdict != inconclusive {
				require.Equal(t, truth.Verdict, c.Verdict, "%s: %s, against: %s", c.Name, c.Detail, truth.Detail)
			}
		}
	})
}

func TestCountsAgreeWithThePlainRule(t *testing.T) {
	checks := parse(t, defaults)
	rapid.Check(t, func(t *rapid.T) {
		stories := anyStories.Draw(t, "stories")
		var extra, most int
		for _, s := range stories {
			created, calls := map[string]int{}, 0
			for _, c := range s.Calls {
				created[c.Identity] += oneIf(c.Tool == "create_ticket" && c.Effect == results.Created)
				calls += oneIf(c.Tool != "escalate" && c.Tool != "llm" && !c.Copy)
			}
			for _, n := range created {
				extra += max(0, n-1)
			}
			most = max(most, calls)
		}
		sum, _ := judge(checks, ticketGoal, stories)
		require.EqualValues(t, extra, sum.Check("duplicates").Value)
		require.Equal(t, extra > 0, sum.Check("duplicates").Verdict == fail)
		require.EqualValues(t, most, sum.Check("calls").Value)
	})
}

func TestTimeIsTheNearestRank(t *testing.T) {
	checks := parse(t, "time: {p95: 1s}")
	rapid.Check(t, func(t *rapid.T) {
		micros := rapid.SliceOfN(rapid.IntRange(998_000, 1_000_200), 1, 70).Draw(t, "µs")
		var stories []story
		for _, n := range micros {
			stories = append(stories, does().turn(func(t *results.Turn) { t.Took = time.Duration(n) * time.Microsecond }))
		}
		slices.Sort(micros)
		rank := slices.IndexFunc(micros, func(n int) bool {
			return 100*len(slices.DeleteFunc(slices.Clone(micros), func(m int) bool { return m > n })) >= 95*len(micros)
		})
		sum, _ := judge(checks, ticketGoal, stories)
		got := sum.Check("time")
		require.Equal(t, micros[rank] > 1e6, got.Verdict == fail)
		require.Equal(t, got.Verdict == fail, got.Value > got.Limit)
		require.Equal(t, got.Verdict == fail, got.Measured == "p95 1.01s")
	})
}

// FuzzJudge feeds the readers of arguments, results and answers what agents may send.
func FuzzJudge(f *testing.F) {
	f.Add(`{"start":"now-5m","q":"a b [5m]","x":[1e30,{"":""}]}`, `{"points":[[1773478800,"1"]],"a":""}`, "Filed T-1, but no.")
	f.Add(strings.Repeat("[", 100), `{"a":{}}`, "A-1-2 a-1 _B-1 C-1x D- -E-3 F2-07\n2G-1 Hh-1 éI-4é J-5 zK-1 aL-1 xM2N-1 Z-1Z Z-9")
	checks, ids := parse(f, every), regexp.MustCompile(`\b[A-Z][A-Z0-9]*-\d+\b`)
	f.Fuzz(func(t *testing.T, args, result, answer string) {
		require.Equal(t, ids.FindAllStringIndex(answer, -1), ticketIDs(answer))
		sum, _ := judge(checks, ticketGoal, these(does(read(args).gives(result), read(args), read(result).refused(400), read(args)).says(answer)))
		for _, c := range sum.Checks {
			require.NotEqual(t, fixCrash, c.Fix, c.Detail)
			require.NotContains(t, c.Detail, "the check broke: runtime")
		}
	})
}
