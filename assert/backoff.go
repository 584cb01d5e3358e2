package assert

import (
	"cmp"
	"fmt"
	"time"

	"github.com/badday/badday/results"
)

var noBackoff = cause{"no backoff", "Wait between attempts, and longer each time."}

// pacing judges the waits before automatic retries. Jitter makes a few of them
// short; only a missing backoff makes most.
type pacing struct {
	backoff time.Duration // a shorter wait counts as none
	brisk   time.Duration // shorter waits count as none too, unless they grow
	habits  byTool[habit]
}

// A habit counts one tool's waits, over its chains of several.
type habit struct {
	all, short int
	uneven     int // brisk and flat, but no more alike than jitter draws them now and then
	blurred    int // not short, unless a starved machine made them
}

// newPacing takes a backoff that the user set as the last word on what is short.
func newPacing(backoff time.Duration) pacing {
	return pacing{backoff: cmp.Or(backoff, 25*time.Millisecond), brisk: cmp.Or(backoff, 100*time.Millisecond), habits: byTool[habit]{}}
}

// waits are those of one chain of attempts.
type waits struct {
	all     []wait
	patient bool // one was not short
	resent  bool // the last attempt was an HTTP client's own
}

type wait struct {
	before *results.Call
	length time.Duration
}

// note adds the wait before a retry. HTTP clients resend a request once, at
// once, when its connection drops, and that is no retry of the agent's.
func (p *pacing) note(w *waits, last, retry *results.Call) {
	length := pause(last, retry)
	w.resent = last.Fate == results.Dropped && length < p.backoff && !w.resent && (w.all == nil || w.patient)
	if !w.resent {
		w.all, w.patient = append(w.all, wait{retry, length}), w.patient || length >= p.backoff
	}
}

// judge weighs the waits of one chain as a whole.
func (p *pacing) judge(s *session, t *turn, all []wait) {
	if len(all) < 2 {
		return
	}
	var retried, hasty []*results.Call
	var total, longest time.Duration
	shortest, blurred := all[0].length, 0
	relapsed := false // a short wait came after a longer one, so they do not grow
	for _, w := range all {
		if w.length < p.backoff {
			relapsed, hasty = relapsed || longest >= p.backoff, append(hasty, w.before)
		} else if w.length < p.backoff+min(t.lag, 3*p.backoff) {
			blurred++
		}
		retried, total = append(retried, w.before), total+w.length
		shortest, longest = min(shortest, w.length), max(longest, w.length)
	}

	tool, n := retried[0].Tool, len(all)
	h := p.habits.of(tool)
	flat := n >= 3 && longest < p.brisk && longest < 2*shortest
	switch {
	case len(hasty) == n:
		// Jitter may draw a few short waits in a row, but not so short or so many.
		beyondJitter := n >= 4 && total < p.backoff || n >= 8
		hurried(s, beyondJitter, fmt.Sprintf("%.80s was retried %d times, each within %s", tool, n, p.backoff), hasty)
	case relapsed && 2*len(hasty) > n: // as where one retry layer waits and the one below does not
		hurried(s, false, fmt.Sprintf("%.80s was retried %d times, %d of them within %s", tool, n, len(hasty), p.backoff), hasty)
	case flat && blurred > 0:
		blurred = n - len(hasty)
	case flat:
		hurried(s, false, fmt.Sprintf("%.80s was retried %d times at a flat pace, each within %s", tool, n, seconds(longest)), retried)
		if longest-shortest <= shortest/5 {
			hasty = retried
		}
		h.uneven += n - len(hasty)
	}
	h.all, h.short, h.blurred = h.all+n, h.short+len(hasty), h.blurred+blurred
}

// hurried reports a chain. Unless one of a session's is certain, the offence counts only as part of a habit.
func hurried(s *session, certain bool, detail string, calls []*results.Call) {
	o := s.offend(noBackoff, detail, calls...)
	first := len(o.Calls) == len(calls)
	o.Shared = !certain && (first || o.Shared)
}

// habitual reports whether most of some tool's waits are short, or else why that cannot be told.
func (p *pacing) habitual() (is bool, doubt gap) {
	const beyondChance = 15 // jitter draws an uneven chain of three as often as one time in five
	var few, busy bool
	for _, h := range p.habits {
		is = is || 2*(h.short+h.uneven*oneIf(h.uneven >= beyondChance)) > h.all
		few = few || h.uneven > 0 && 2*(h.short+h.uneven) > h.all
		busy = busy || h.blurred > 0 && 2*(h.short+h.uneven+h.blurred) > h.all
	}
	return is, cmp.Or(
		gapIf(busy, "the machine was so busy that its stalls could be the waits between retries", fixTrouble),
		gapIf(few, "so few retries cannot tell a flat pace from jitter", "Make more calls fail, or run more sessions."))
}
