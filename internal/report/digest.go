package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/badday/badday/results"
)

// A Digest is what a report keeps of the sessions: the worst few, and how the
// run went over time. Its size is bounded, and the order in which sessions come
// makes no difference. It is not safe for concurrent use.
type Digest struct {
	worst   []ranked            // worst first
	byCheck map[string][]ranked // likewise, for each check that was offended
	times   spread              // of sessions
	course  course
}

type ranked struct {
	*story
	rank rank
}

const (
	keptWorst    = 12
	keptPerCheck = 2
)

// NewDigest makes an empty digest.
func NewDigest() *Digest {
	return &Digest{byCheck: map[string][]ranked{}, times: spread{}, course: newCourse()}
}

// A rank orders sessions from worst to best.
type rank struct {
	own, marks int // offences that fail a check by themselves, and offending calls
	offences   int
	time       time.Duration
	n          int
	id         string
}

func (a rank) compare(b rank) int {
	return cmp.Or(b.own-a.own, b.marks-a.marks, b.offences-a.offences, cmp.Compare(b.time, a.time), a.n-b.n, cmp.Compare(a.id, b.id))
}

// rankOf ranks a session by its offences against one check, or against all for "".
func rankOf(s *results.Session, check string) rank {
	r := rank{time: s.Score.Time, n: s.N, id: s.ID}
	for _, o := range s.Score.Offences {
		if check == "" || o.Check == check {
			r.offences++
			r.marks += len(o.Calls)
			if !o.Shared {
				r.own++
			}
		}
	}
	if check != "" {
		// Within a check, how far it went says more than in how many ways.
		r.own = min(r.own, 1)
	}
	return r
}

// Add takes in a judged session. It keeps no reference to its turns or calls.
func (d *Digest) Add(s *results.Session) {
	d.times.add(s.Score.Time, 3)
	d.course.add(s)

	var told *story
	offer := func(kept []ranked, check string, room int) []ranked {
		r := rankOf(s, check)
		at, _ := slices.BinarySearchFunc(kept, r, func(t ranked, r rank) int { return t.rank.compare(r) })
		if at >= room {
			return kept
		}
		if told == nil {
			told = tell(s, true)
		}
		return slices.Insert(kept[:min(len(kept), room-1)], at, ranked{told, r})
	}
	d.worst = offer(d.worst, "", keptWorst)
	var offered []string
	for _, o := range s.Score.Offences {
		if !slices.Contains(offered, o.Check) {
			offered = append(offered, o.Check)
			d.byCheck[o.Check] = offer(d.byCheck[o.Check], o.Check, keptPerCheck)
		}
	}
}

// witness finds the kept session that best shows how a check was broken, or nil.
func (d *Digest) witness(c results.Check) *story {
	if d == nil || c.Verdict == results.Pass {
		return nil
	}
	for _, t := range slices.Concat(d.byCheck[c.Name], d.worst) {
		if c.Worst != "" && t.Session.ID == c.Worst {
			return t.story
		}
	}
	if kept := d.byCheck[c.Name]; len(kept) > 0 {
		return kept[0].story
	}
	return nil
}

// stories lists the kept sessions: a witness for each check that did not pass,
// and then the worst of the others.
func (r *Report) stories() []*story {
	if r.Digest == nil {
		return nil
	}
	var stories []*story
	add := func(t *story) {
		if t != nil && !slices.Contains(stories, t) {
			stories = append(stories, t)
		}
	}
	for _, c := range r.problems() {
		add(r.Digest.witness(c))
	}
	for _, t := range r.Digest.worst {
		add(t.story)
	}
	return stories
}

// Worst gives the id of the session that the report shows first: the one that
// best explains the verdict, or else the slowest. It is "" if there is none.
func (r *Report) Worst() string {
	if stories := r.stories(); len(stories) > 0 {
		return stories[0].Session.ID
	}
	return ""
}
