package assert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

// A cause is one way to break a check. Its name never varies: scripts and
// `badday explore` group by it.
type cause struct{ name, fix string }

// An offence is a results.Offence with its bearing on the tally.
type offence struct {
	results.Offence
	cause  cause
	weight float64 // ranks the worst session: 1 for each report or call, unless set
	times  int     // what it adds to its cause's count: 1, unless set
}

// offend reports an offence, and marks the calls that show it. More reports of
// one cause in a session join the first, whose detail stands.
func (s *session) offend(why cause, detail string, calls ...*results.Call) *offence {
	i := slices.IndexFunc(s.found, func(o offence) bool { return o.cause == why })
	if i < 0 {
		i = len(s.found)
		s.found = append(s.found, offence{Offence: results.Offence{Cause: why.name, Detail: detail}, cause: why, times: 1})
	}
	o := &s.found[i]
	o.weight += float64(max(1, len(calls)))
	o.Calls = slices.Grow(o.Calls, len(calls))
	for _, c := range calls {
		o.Calls = append(o.Calls, c.ID)
	}
	return o
}

// A tally is one check with the count of its offences.
type tally struct {
	name  string
	check check
	crash string // what it panicked with

	offenders int // sessions with any offence
	firm      int // of those, with one that fails the check alone
	causes    causes
	worst     suspect
}

func (t *tally) add(s *session) {
	defer survive(&t.crash)
	s.found = s.found[:0]
	t.check.add(s)
	if len(s.found) == 0 {
		return
	}
	this := suspect{id: s.ID, n: s.N, detail: s.found[0].Detail}
	for i := range s.found {
		o := &s.found[i]
		o.Check = t.name
		s.Score.Offences = append(s.Score.Offences, o.Offence)
		t.causes.add(o.cause, o.times)
		this.firm = this.firm || !o.Shared
		this.weight += o.weight
	}
	t.offenders++
	t.firm += oneIf(this.firm)
	if t.offenders == 1 || this.outranks(t.worst) {
		t.worst = this
		t.worst.id = strings.Clone(s.ID)
	}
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
	return cmp.Or(cmp.Compare(a.weight, b.weight), b.n-a.n, strings.Compare(b.id, a.id)) > 0
}

// causes counts how often each came up. The most frequent is first.
type causes []counted

type counted struct {
	cause
	n int
}

func (all *causes) add(c cause, n int) {
	i := slices.IndexFunc(*all, func(each counted) bool { return each.cause == c })
	if i < 0 {
		i, *all = len(*all), append(*all, counted{cause: c})
	}
	(*all)[i].n += n
	slices.SortFunc(*all, func(a, b counted) int { return cmp.Or(b.n-a.n, strings.Compare(a.name, b.name)) })
}

func (all causes) has(c cause) bool {
	return slices.ContainsFunc(all, func(each counted) bool { return each.cause == c })
}

func (all causes) String() string {
	var parts []string
	for _, c := range all {
		parts = append(parts, fmt.Sprintf("%s (%d)", strings.TrimPrefix(c.name, unproven), c.n))
	}
	return strings.Join(parts, ", ")
}
