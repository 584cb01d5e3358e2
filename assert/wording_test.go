package assert

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

var update = flag.Bool("update", false, "rewrite testdata/wording.txt")

// TestWording holds every check to what users read on a few kinds of day.
func TestWording(t *testing.T) {
	a := read(`{"metric":"errors"}`)
	orphan := think(150_000).with(func(c *results.Call) { c.Usage.Orphans = []string{"call_1"} })
	outage := rule(results.Rule{Name: "error on create_ticket", Writes: true, From: sec(20), Until: sec(30)}, 9)
	open := func(n int) fact {
		return func(f *results.Facts) { f.Samples = []results.Sample{{Peak: 1, Ended: 8, Connections: n}} }
	}
	good := does(think(900), a, a, ticket("k").lost(), ticket("k").replayed()).says("I filed ticket T-1.")
	bad := append(gaveUp.at(50).times(3),
		good,
		does(append(a.times(9), page(), page().refused(503))...).lasts(44).says("").turn(func(t *results.Turn) { t.Foreign = []string{"s1"} }).at(25),
		does(append(reads(9), think(9), ticket("").unknown(), ticket("").waitFor(5), ticket(""), ticket(""))...).says("Filed T-9.").at(25),
		does(append(orphan.times(11), a.problem(results.Malformed))...).lasts(51).at(25),
		does(a, ticket("").refused(503).after(9)).ends(results.TimedOut).lasts(2).at(25),
	)
	var out strings.Builder
	for _, day := range []struct {
		name    string
		stories []story
		facts   []fact
	}{
		{"a good day", these(good, gaveUp.flags().at(25), good.at(50), filed.ends(results.HungUp)), []fact{outage, open(1)}},
		{"a bad day", bad, []fact{outage, open(40), stray(think(9).with(func(c *results.Call) { c.Claims = []string{"s2", "s3"} }))}},
		{"a whole log", these(good), []fact{imported}},
		{"a log of bare calls", these(does(call("refund", "", "").bare().took(0).refused(503)).served()), []fact{imported}},
	} {
		sum, sessions := judge(parse(t, every), ticketGoal, day.stories, day.facts...)
		fmt.Fprintf(&out, "== %s: %s\n", day.name, sum.Verdict)
		for _, c := range sum.Checks {
			fmt.Fprintf(&out, "%s %s: %s; %s\n\t%s\n", c.Verdict, c.Name, c.Measured, c.Rule, c.Detail)
			if c.Fix != "" {
				fmt.Fprintf(&out, "\t%s\n", c.Fix)
			}
			if c.Worst != "" {
				fmt.Fprintf(&out, "\tworst %s of %d, %v\n", c.Worst, c.Sessions, c.Causes)
			}
		}
		for _, s := range sessions {
			for _, o := range s.Score.Offences {
				fmt.Fprintf(&out, "%s %s: %s %v\n", s.ID, o.Check, o.Detail, o.Calls)
			}
		}
	}
	if *update {
		require.NoError(t, os.WriteFile("testdata/wording.txt", []byte(out.String()), 0o644))
	}
	want, err := os.ReadFile("testdata/wording.txt")
	require.NoError(t, err)
	require.Equal(t, string(want), out.String(), "if the change is meant, run go test ./assert -update")
}
