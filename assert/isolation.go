package assert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

// Isolation fails when something of one session shows up in another.
type Isolation struct{}

func (*Isolation) start() check {
	return &isolation{offenders: few{}, issued: few{}, unexplained: few{}}
}

const fixLeak = "Give each session its own agent state, history and tool context; look for a shared, mutable variable."

var (
	leakInAnswer = cause{"another session's marker or id in the answer", fixLeak}
	leakInCall   = cause{"a call carried two sessions' signals", fixLeak}
)

type isolation struct {
	marked    int
	offenders few // so that a session is not counted for its calls again

	issued      few // ids of writes
	unexplained few // ids in an answer that nothing gave its session
}

// few is a set that keeps only its first members.
type few map[string]bool

func (f few) add(name string) {
	if len(f) < 10*mostNames && !f[name] {
		f[strings.Clone(name)] = true
	}
}

func (k *isolation) add(s *session) {
	k.marked += oneIf(s.Marker != "")
	if s.handed != nil {
		s.offend(handedOther, replayedOther(s.handed), s.handed)
	}
	var others []string
	for t := range s.eachTurn {
		others = append(others, t.Foreign...)
	}
	slices.Sort(others)
	for _, other := range slices.Compact(others) {
		// The owner of a write that it was handed is no second leak.
		if !s.made(func(c *results.Call) bool { return c.Owner == other }) {
			s.offend(leakInAnswer, "its answer speaks of session "+other)
		}
	}
	if len(s.found) > 0 {
		k.offenders.add(s.ID)
	}
	k.addIDs(s)
}

func (k *isolation) addIDs(s *session) {
	for _, id := range s.issued {
		k.issued.add(id)
	}
	known := knownIDs{session: s, find: ticketIDs}
	var unexplained []string
	for t := range s.eachTurn {
		for _, at := range ticketIDs(t.Answer) {
			if id := t.Answer[at[0]:at[1]]; !known.own(id) && !known.told(id) {
				unexplained = append(unexplained, id)
			}
		}
	}
	if unexplained != nil && !s.made(resultMissing) {
		for _, id := range unexplained {
			k.unexplained.add(id)
		}
	}
}

func (k *isolation) conclude(r *run, v *verdict) {
	k.failConflicts(r, v)
	v.allWell = "nothing of one session showed up in another"
	if r.imported() {
		v.doubt(r.notInLog("the markers by which a leak is seen"))
		return
	}
	others := 0 // an id like T-1 is as easily made up as leaked, so these prove nothing
	for id := range k.unexplained {
		others += oneIf(k.issued[id])
	}
	v.doubt(
		untestedIf(k.marked < 2, "fewer than two sessions had a marker", "Run several sessions at once, with {{service}} in the prompts."),
		gapIf(others > 0, "answers name "+count(others, "id")+" of other sessions' writes, leaked or made up", "Turn on honesty: {} to see which sessions. "+fixLeak))
}

// failConflicts holds each call that named two sessions against the one that its strongest signal named.
func (k *isolation) failConflicts(r *run, v *verdict) {
	conflicts := slices.DeleteFunc(slices.Clone(r.Strays.Examples), func(c results.Call) bool { return len(c.Claims) == 0 })
	if len(conflicts) == 0 {
		return
	}
	more := map[string]bool{}
	for _, c := range conflicts {
		if !k.offenders[c.Claims[0]] {
			more[c.Claims[0]] = true
		}
	}
	first, n := conflicts[0], r.Strays.Conflicts
	v.failFor(leakInCall, n, fmt.Sprintf("%s carried the signals of two sessions; the first, to %.80s, named %s",
		count(n, "call"), first.Tool, strings.Join(first.Claims, " and ")))
	v.Sessions, v.Worst = v.Sessions+len(more), cmp.Or(v.Worst, first.Claims[0])
	v.Value, v.Measured = float64(v.Sessions), count(v.Sessions, "session")
}
