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
	Except  []string `json:"except,omitzero" jsonschema:"tools that may be polled"`
}

// Validate refuses impossible settings.
func (l Loops) Validate() error { return atLeast("repeats", l.Repeats, 1) }

func (l *Loops) toolNames() map[string]string { return listed(map[string][]string{"except": l.Except}) }

func (l *Loops) start() check {
	return &loops{allowed: or(l.Repeats, 2), except: l.Except, near: map[string]int{}, series: map[uint64][]*series{}}
}

var looping = cause{"a call recurred after it was answered",
	"Block the third near-identical call, with a result that tells the model to go on with what it has."}

type loops struct {
	allowed int
	except  []string
	series  map[uint64][]*series // of one turn, by gist.exact

	near    map[string]int // near-loops, by tool
	longest int
	argless int
}

// A series is a run of near-identical calls.
type series struct {
	gist
	last     *results.Call
	answered int
	length   int // the first call that was answered, and those since that were no retry
}

// A call is compared with this many of the latest series, so that the work stays linear.
const comparedSeries = 16

func (k *loops) add(s *session) {
	for i := range s.turns {
		t := &s.turns[i]
		allowed := k.allowed * t.sends()
		for _, c := range t.calls {
			switch {
			case !s.charged(c) || c.Problem != "" || slices.Contains(k.except, c.Tool):
			case c.Args == nil && c.Identity == "":
				k.argless++
			case alone(c, t.calls):
				k.longest = max(k.longest, 1)
			case k.join(c, s.Marker).length > allowed:
				s.offend(looping, c, "%.80s was called again after %s to the same question", c.Tool, count(allowed, "answer"))
			}
		}
		for _, all := range k.series {
			for _, each := range all {
				k.retire(each, allowed)
			}
		}
		k.series = emptied(k.series)
	}
}

// alone reports whether a short turn called this tool only once, which spares reading the call.
func alone(c *results.Call, calls []*results.Call) bool {
	return len(calls) <= comparedSeries && !slices.ContainsFunc(calls, func(other *results.Call) bool { return other != c && other.Tool == c.Tool })
}

func (k *loops) retire(done *series, allowed int) {
	k.longest = max(k.longest, done.length)
	if tool := done.last.Tool; done.length > 1 && done.length <= allowed && (k.near[tool] > 0 || len(k.near) < mostNames) {
		k.near[strings.Clone(tool)]++
	}
}

// join adds a call to its series, or begins one.
func (k *loops) join(c *results.Call, marker string) *series {
	g := gistOf(c, marker)
	all := k.series[g.exact]
	for _, each := range slices.Backward(all[max(0, len(all)-comparedSeries):]) {
		if !each.near(&g, each.last, c) {
			continue
		}
		switch last := each.last; {
		case progressed(last, c):
			each.answered = 0
		case last.Answered() && follows(c, last) && last.End().After(c.Start):
			each.answered-- // the agent had given up on that one
		}
		each.last, each.length = c, each.answered+1
		each.answered += oneIf(c.Answered())
		return each
	}
	first := &series{gist: g, last: c, answered: oneIf(c.Answered()), length: 1}
	k.series[g.exact] = append(all, first)
	return first
}

func (k *loops) conclude(v *verdict) {
	v.clean("no call recurred more than allowed")
	var near []string
	for _, tool := range slices.Sorted(maps.Keys(k.near)) {
		near = append(near, fmt.Sprintf("%s (%d)", tool, k.near[tool]))
	}
	if near != nil {
		v.say("near-loops: %s", strings.Join(near, ", "))
	}
	v.lacks(k.argless, "call", "args")
	v.doubtStrays(k.longest+v.chargedStrays() > k.allowed, v.chargedStrays())
	v.needsTools()
}
