package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/badday/badday/results"
)

// A Digest is what a report keeps of the sessions: the worst few, and how the
// run went over time. The order in which sessions come makes no difference. It
// is not safe for concurrent use.
type Digest struct {
	worst  map[string][]ranked // for each check that was offended, and overall; the worst first
	times  results.Durations   // of sessions
	course course
}

const (
	overall      = "" // in place of a check's name
	keptOverall  = 12
	keptPerCheck = 2
)

// NewDigest makes an empty digest.
func NewDigest() *Digest { return &Digest{worst: map[string][]ranked{}, course: newCourse()} }

// A ranked session has a place in the order from worst to best.
type ranked struct {
	session    *results.Session
	own, marks int // offences that fail a check by themselves, and offending calls
	offences   int
	time       time.Duration
}

func rank(s *results.Session, check string) ranked {
	r := ranked{session: s, time: s.Score.Time}
	for _, o := range s.Score.Offences {
		if check == overall || o.Check == check {
			r.offences++
			r.marks += len(o.Calls)
			// Within one check, how far it went says more than in how many ways.
			if !o.Shared && (check == overall || r.own == 0) {
				r.own++
			}
		}
	}
	return r
}

func (a ranked) compare(b ranked) int {
	if order := cmp.Or(b.own-a.own, b.marks-a.marks, b.offences-a.offences, cmp.Compare(b.time, a.time)); order != 0 {
		return order
	}
	return cmp.Or(a.session.N-b.session.N, cmp.Compare(a.session.ID, b.session.ID))
}

// Add takes in a judged session, which must not change afterwards.
func (d *Digest) Add(s *results.Session) {
	d.times.Add(s.Score.Time)
	d.course.add(s)
	d.offer(s, overall, keptOverall)
	for _, o := range s.Score.Offences {
		d.offer(s, o.Check, keptPerCheck)
	}
}

func (d *Digest) offer(s *results.Session, check string, room int) {
	kept, r := d.worst[check], rank(s, check)
	if len(kept) == room && r.compare(kept[room-1]) >= 0 { // as nearly all do
		return
	}
	if at, found := slices.BinarySearchFunc(kept, r, ranked.compare); !found {
		d.worst[check] = slices.Insert(kept[:min(len(kept), room-1)], at, r)
	}
}

// Pin makes a session the one that is shown for a check.
func (d *Digest) Pin(check string, s *results.Session) { d.worst[check] = []ranked{rank(s, check)} }

// sessions gives those kept for a check, the worst first.
func (d *Digest) sessions(check string) (sessions []*results.Session) {
	if d != nil {
		for _, r := range d.worst[check] {
			sessions = append(sessions, r.session)
		}
	}
	return sessions
}

// witness finds the session that best shows how a check was broken, or nil.
// The judge's own choice comes first, if it was kept.
func (d *Digest) witness(c results.Check) *results.Session {
	if c.Verdict == results.Pass {
		return nil
	}
	for _, s := range append(d.sessions(c.Name), d.sessions(overall)...) {
		if s.ID == c.Worst {
			return s
		}
	}
	return append(d.sessions(c.Name), nil)[0]
}
