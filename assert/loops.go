package assert

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

// Loops fails a call that recurs although it was answered, in full or in part.
type Loops struct {
	Repeats *int     `json:"repeats,omitzero" jsonschema:"near-identical calls allowed in a session; 2 by default"`
	Except  []string `json:"except,omitzero" names:"tool" jsonschema:"tools that may be polled"`
}

// Validate refuses impossible settings.
func (l Loops) Validate() error { return atLeast("repeats", l.Repeats, 1) }

func (l *Loops) start() check {
	return &loops{allowed: or(l.Repeats, 2), except: l.Except, near: byTool[int]{}}
}

var looping = cause{"a call recurred after it was answered",
	"Block the third near-identical call, with a result that tells the model to go on with what it has."}

type loops struct {
	allowed int
	except  []string

	series index[series]   // of one turn
	looped []*results.Call // likewise

	near    byTool[int] // near-loops
	longest int         // series
	argless int         // calls
	polling int         // offenders whose calls may have brought news, for all that the log shows
}

// A series is a run of near-identical calls.
type series struct {
	gist
	last     reply
	answered int
	length   int // the first call that was answered, and those since that were no retry
}

func (k *loops) add(s *session) {
	proven := false
	for t := range s.eachTurn {
		allowed := k.allowed * t.sends()
		for _, c := range t.charged {
			switch {
			case c.Problem != "" || slices.Contains(k.except, c.Tool):
			case argless(c):
				k.argless++
			case alone(c, t.charged):
				k.longest = max(k.longest, 1)
			default:
				if previous, length := k.join(c, s.Marker); length > allowed {
					k.looped = append(k.looped, c)
					proven = proven || previous.Result != nil || !polls(previous, c)
				}
			}
		}
		if len(k.looped) > 0 {
			detail := fmt.Sprintf("%.80s was called again after %s to the same question", k.looped[0].Tool, count(allowed, "answer"))
			s.offend(looping, detail, k.looped...)
		}
		k.endTurn(allowed)
	}
	k.polling += oneIf(len(s.found) > 0 && !proven)
}

// alone reports whether a short turn called this tool only once, which spares reading the call.
func alone(c *results.Call, calls []*results.Call) bool {
	return len(calls) <= mostCompared && !slices.ContainsFunc(calls, func(other *results.Call) bool { return other != c && other.Tool == c.Tool })
}

// join adds a call to its series, or begins one. It gives the call before, and the series' length.
func (k *loops) join(c *results.Call, marker string) (previous *results.Call, length int) {
	g, this := gistOf(c, marker), reply{Call: c}
	fits := func(each *series) bool {
		near := each.near(&g)
		return near == yes || near == maybe && each.last.sameState(&this)
	}
	each := k.series.find(g.exact, fits)
	if each == nil {
		verbatim := hash(g.exact, string(c.Args)) // reaches further back, as in a long cycle
		if each = k.series.find(verbatim, fits); each == nil {
			k.series.add(series{gist: g, last: this, answered: oneIf(c.Answered()), length: 1}, g.exact, verbatim)
			return nil, 1
		}
	}
	switch previous = each.last.Call; {
	case each.last.progressed(&this):
		each.answered = 0
	case previous.Answered() && previous.End().After(c.Start) && follows(c, previous):
		each.answered-- // the agent had given up on that one
	}
	each.last, each.length = this, each.answered+1
	each.answered += oneIf(c.Answered())
	return previous, each.length
}

func (k *loops) endTurn(allowed int) {
	for i := range k.series.items {
		each := &k.series.items[i]
		k.longest = max(k.longest, each.length)
		if each.length > 1 && each.length <= allowed {
			*k.near.of(each.last.Tool)++
		}
	}
	k.series.reset()
	k.looped = emptied(k.looped)
}

func (k *loops) conclude(r *run, v *verdict) {
	v.allWell = "no call recurred more than allowed"
	var near []string
	for _, tool := range slices.Sorted(maps.Keys(k.near)) {
		near = append(near, fmt.Sprintf("%s (%d)", tool, *k.near[tool]))
	}
	if near != nil {
		v.say("near-loops: %s", strings.Join(near, ", "))
	}
	v.doubt(
		lacking("args", k.argless, "call"),
		unattributed(r.chargedStrays()).when(k.longest+r.chargedStrays() > k.allowed),
		r.noTools())
	v.excuse(gapIf(r.imported() && k.polling == v.tally.firm, "the log has no results to tell a loop from polling", fixField("result")))
}
