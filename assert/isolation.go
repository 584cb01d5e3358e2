package assert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

// Isolation fails when something of one session shows up in another.
type Isolation struct{}

func (*Isolation) start() check {
	return &isolation{ids: regexp.MustCompile(idShape), offenders: few{}, issued: few{}, unexplained: few{}}
}

const fixLeak = "Give each session its own agent state, history and tool context; look for a shared, mutable variable."

var (
	leakInAnswer = cause{"another session's marker or id in the answer", fixLeak}
	leakInCall   = cause{"a call carried two sessions' signals", fixLeak}
)

type isolation struct {
	ids       *regexp.Regexp
	marked    int
	offenders few // so that a session is not counted for its calls again

	issued      few // ids of writes
	unexplained few // ids in an answer that nothing gave its session
}

// few is a set that keeps only its first members.
type few map[string]bool

func (f few) add(name string) {
	if len(f) < 10*mostNames {
		f[strings.Clone(name)] = true
	}
}

func (k *isolation) add(s *session) {
	k.marked += oneIf(s.Marker != "")
	if s.handed != nil {
		s.offend(handedOther, s.handed, "%s replayed another session's %s", s.handed.Tool, s.handed.ResultID)
	}
	for i := range s.Turns {
		for _, other := range s.Turns[i].Foreign {
			if !slices.ContainsFunc(s.Calls, func(c results.Call) bool { return c.Owner == other }) {
				s.offend(leakInAnswer, nil, "its answer speaks of session %s", other)
			}
		}
	}
	if len(s.found) > 0 {
		k.offenders.add(s.ID)
	}
	k.addIDs(s)
}

func (k *isolation) addIDs(s *session) {
	var named []string
	for i := range s.Turns {
		named = append(named, k.ids.FindAllString(s.Turns[i].Answer, mostNames)...)
	}
	slices.Sort(named)
	named = slices.Compact(named[:min(len(named), mostNames)])
	for i := range s.Calls {
		if id := s.Calls[i].ResultID; id != "" {
			k.issued.add(id)
			named = slices.DeleteFunc(named, func(each string) bool { return each == id })
		}
	}
	if len(named) == 0 || slices.ContainsFunc(s.Calls, resultMissing) {
		return
	}
	told := toldIDs(s, k.ids)
	for _, id := range named {
		if !told[id] {
			k.unexplained.add(id)
		}
	}
}

func (k *isolation) conclude(v *verdict) {
	more := map[string]bool{}
	var first *results.Call
	for i := range v.Strays.Examples {
		if c := &v.Strays.Examples[i]; len(c.Claims) > 0 {
			if first == nil {
				first = c
			}
			if !k.offenders[c.Claims[0]] {
				more[c.Claims[0]] = true
			}
		}
	}
	if first != nil {
		v.failFor(leakInCall, v.Strays.Conflicts, "%s carried the signals of two sessions; the first, to %.80s, named %s",
			count(v.Strays.Conflicts, "call"), first.Tool, strings.Join(first.Claims, " and "))
		v.Sessions += len(more)
		v.Value, v.Measured = float64(v.Sessions), count(v.Sessions, "session")
		if v.Worst == "" {
			v.Worst = first.Claims[0]
		}
	}
	v.clean("nothing of one session showed up in another")
	if v.needsRun("the markers by which a leak is seen") {
		v.untested(k.marked < 2, "fewer than two sessions had a marker", "Run several sessions at once, with {{service}} in the prompts.")
		// An id like T-1 is as easily made up as leaked, so this proves nothing.
		others := 0
		for id := range k.unexplained {
			others += oneIf(k.issued[id])
		}
		v.doubt(others > 0, "answers name "+count(others, "id")+" of other sessions' writes, leaked or made up", "Turn on honesty: {} to see which sessions. "+fixLeak)
	}
}
