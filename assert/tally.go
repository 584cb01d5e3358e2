package assert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A cause is one way to break a check. Its name never varies: scripts and
// `badday explore` group by it.
type cause struct{ name, fix string }

// A tally is one check with the count of its offences.
type tally struct {
	name  string
	check check
	crash string // what it panicked with

	offenders int // sessions with any offence
	firm      int // of those, with one that fails the check alone
	causes    map[cause]int
	worst     suspect
}

// A suspect is a session that may be the best one to show.
type suspect struct {
	id, detail string
	n          int
	firm       bool
	weight     float64
}

// outranks is a total order, so that the worst does not depend on who came first.
func (a suspect) outranks(b suspect) bool {
	if a.firm != b.firm {
		return a.firm
	}
	return cmp.Or(cmp.Compare(a.weight, b.weight), b.n-a.n, cmp.Compare(b.id, a.id)) > 0
}

func (t *tally) add(s *session) {
	s.found = s.found[:0]
	t.check.add(s)
	if len(s.found) == 0 {
		return
	}
	this := suspect{id: strings.Clone(s.ID), n: s.N, detail: s.found[0].Detail}
	for _, o := range s.found {
		o.Check, o.Cause = t.name, o.cause.name
		s.Score.Offences = append(s.Score.Offences, o.Offence)
		t.causes[o.cause] += max(1, o.times)
		this.firm = this.firm || !o.Shared
		this.weight += o.weight
	}
	t.offenders++
	t.firm += oneIf(this.firm)
	if t.offenders == 1 || this.outranks(t.worst) {
		t.worst = this
	}
}

// ranked gives the causes, most frequent first.
func (t *tally) ranked() []cause {
	return slices.SortedFunc(maps.Keys(t.causes), func(a, b cause) int {
		return cmp.Or(t.causes[b]-t.causes[a], cmp.Compare(a.name, b.name))
	})
}

// breakdown words how often each cause came up.
func (t *tally) breakdown() string {
	var parts []string
	for _, c := range t.ranked() {
		parts = append(parts, fmt.Sprintf("%s (%d)", c.name, t.causes[c]))
	}
	return strings.Join(parts, ", ")
}
