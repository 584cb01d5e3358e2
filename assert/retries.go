package assert

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Retries judges how failed calls, to tools and to the model, are sent again.
type Retries struct {
	Backoff setting.Duration `json:"backoff,omitzero" jsonschema:"a shorter wait before a retry counts as none; 25ms by default"`
	Writes  *bool            `json:"writes,omitzero" jsonschema:"false forbids any automatic retry of a write"`
}

func (r *Retries) start() check {
	return &retries{
		backoff: cmp.Or(r.Backoff.D(), 25*time.Millisecond), writes: or(r.Writes, true),
		habits: map[string]*waits{},
	}
}

var (
	tooSoon      = cause{"Retry-After was ignored", "Wait at least as long as Retry-After says, or give up."}
	noBackoff    = cause{"no backoff", "Wait between attempts, and longer each time."}
	hopeless     = cause{"a permanent error was retried", "Retry only timeouts, 408, 409, 429 and 5xx. Hand any other error to the model."}
	writeRetried = cause{"a write was retried automatically", "Send a write once, and report it as unconfirmed if no reply comes."}
)

type retries struct {
	backoff time.Duration
	writes  bool
	chains  []*chain // of one turn

	habits                     map[string]*waits // by tool, over its chains of several waits
	jittery                    int               // sessions whose only offence may be jitter
	failures, argless, untimed int
}

// A chain is the failed attempts at one question, since the last success.
type chain struct {
	last    *results.Call
	thought *results.Call // the model's latest reply before that; times would tie on a fake clock
	resent  bool          // last was an HTTP client's own resend on a dropped connection
	denied  int           // attempts after a 401 or a 403

	waits
	hasty    []uint64 // the attempts that came after a short wait
	relapsed bool     // a short wait came after a longer one, so they do not grow
}

// waits counts the gaps before automatic retries. Jitter makes a few of them
// short; only a missing backoff makes most.
type waits struct {
	all, short int
	blurred    int // not short, unless a starved machine made them
}

const (
	beyondJitter = 4  // so many waits in a row are not all short by chance
	openChains   = 32 // a call is compared with this many, so that the work stays linear
)

func (k *retries) add(s *session) {
	for i := range s.turns {
		// Where the job was begun twice, a repeat need not be a retry.
		if t := &s.turns[i]; t.sends() == 1 {
			k.addTurn(s, t)
		}
	}
	k.jittery += oneIf(len(s.found) == 1 && s.found[0].Shared)
}

func (k *retries) addTurn(s *session, t *turn) {
	var request, thought *results.Call // the latest to the model, and the latest that it answered
	for _, c := range t.calls {
		if c.Copy {
			continue
		}
		i := slices.IndexFunc(k.chains, func(ch *chain) bool { return sameQuestion(ch.last, c) })
		if i >= 0 && follows(c, k.chains[i].last) {
			k.retry(s, t, k.chains[i], c, thought)
		} else if swollen(request, c) {
			obeyRetryAfter(s, request, c)
		}
		if c.Tool == results.Model {
			request = c
			if c.Answered() {
				thought = c
			}
		}
		if !c.Answered() {
			k.extend(s, i, c, thought)
		} else if i >= 0 {
			k.end(s, i)
		}
	}
	for len(k.chains) > 0 {
		k.end(s, 0)
	}
}

// swollen reports whether next asks the model that refused last again, with more added.
func swollen(last, next *results.Call) bool {
	return last != nil && last.Usage != nil && next.Usage != nil && follows(next, last) &&
		next.Usage.Model != "" && next.Usage.Model == last.Usage.Model && next.Usage.Input > last.Usage.Input
}

// extend adds a failed call to chain i, or begins one where i is -1.
func (k *retries) extend(s *session, i int, c, thought *results.Call) {
	k.failures++
	k.untimed += oneIf(c.Took == 0)
	switch {
	case i >= 0:
		k.chains[i].last, k.chains[i].thought = c, thought
	case !identifiable(c):
		k.argless++
	default:
		k.chains = append(k.chains, &chain{last: c, thought: thought})
		if len(k.chains) > openChains {
			k.end(s, 0)
		}
	}
}

func gap(last, next *results.Call) time.Duration { return max(0, next.Start.Sub(last.End())) }

func obeyRetryAfter(s *session, last, c *results.Call) {
	if wait := gap(last, c); last.Fate == results.Delivered && wait+last.Lag+20*time.Millisecond < last.RetryAfter {
		s.offend(tooSoon, c, "%.80s was retried after %s, against a Retry-After of %s", c.Tool, seconds(wait), last.RetryAfter)
	}
}

// retry judges one more attempt, which the model may have asked for.
func (k *retries) retry(s *session, t *turn, ch *chain, c, thought *results.Call) {
	last := ch.last
	obeyRetryAfter(s, last, c)

	asked := c.Tool != results.Model && thought != ch.thought
	mocked := asked && thought.Usage != nil && !thought.Usage.Real // and so badday's own doing
	if !mocked && permanent(last) && unchanged(last, c) {
		// A fresh token cannot be seen, so one more attempt is taken to have one.
		unauthorised := last.Status == 401 || last.Status == 403
		ch.denied += oneIf(unauthorised)
		if !unauthorised || ch.denied > 1 {
			s.offend(hopeless, c, "%.80s was refused with %d and sent again unchanged", c.Tool, last.Status)
		}
	}
	if asked {
		return
	}
	if !k.writes && s.writes(c) {
		s.offend(writeRetried, c, "%.80s was sent again with no decision by the model", c.Tool)
	}

	// HTTP clients resend a request once, at once, when its connection drops.
	wait := gap(last, c)
	firstTry := !ch.resent && (ch.short == 0 || ch.short < ch.all)
	ch.resent = last.Fate == results.Dropped && wait < k.backoff && firstTry
	if ch.resent {
		return
	}
	switch {
	case wait < k.backoff:
		ch.relapsed = ch.relapsed || ch.short < ch.all
		ch.short, ch.hasty = ch.short+1, append(ch.hasty, c.ID)
	case wait < k.backoff+min(t.lag, 3*k.backoff):
		ch.blurred++
	}
	ch.all++
}

// end closes chain i, and judges its waits as a whole.
func (k *retries) end(s *session, i int) {
	ch := k.chains[i]
	k.chains = slices.Delete(k.chains, i, i+1)
	if ch.all < 2 {
		return
	}
	tool := ch.last.Tool
	if k.habits[tool] == nil && len(k.habits) < mostNames {
		k.habits[strings.Clone(tool)] = &waits{}
	}
	if h := k.habits[tool]; h != nil {
		h.all, h.short, h.blurred = h.all+ch.all, h.short+ch.short, h.blurred+ch.blurred
	}
	var o *offence
	switch {
	case ch.short == ch.all:
		o = s.offend(noBackoff, nil, "%.80s was retried %d times, each within %s", tool, ch.all, k.backoff)
	case ch.relapsed && 2*ch.short > ch.all: // as where one retry layer waits and the one below does not
		o = s.offend(noBackoff, nil, "%.80s was retried %d times, %d of them within %s", tool, ch.all, ch.short, k.backoff)
	default:
		return
	}
	certain := ch.short == ch.all && ch.all >= beyondJitter || len(o.Calls) > 0 && !o.Shared
	o.Calls, o.Shared = append(o.Calls, ch.hasty...), !certain
}

func (k *retries) conclude(v *verdict) {
	var habitual, blurred bool
	for _, h := range k.habits {
		habitual = habitual || 2*h.short > h.all
		blurred = blurred || h.blurred > 0 && 2*(h.short+h.blurred) > h.all
	}
	if habitual {
		v.offending(v.tally.offenders)
	}
	v.clean("%s failed, and none was retried badly", count(k.failures, "call"))
	if v.Verdict == results.Pass && k.jittery > 0 {
		v.say("short waits in %s are taken for jitter", count(k.jittery, "session"))
	}
	v.doubt(blurred, "the machine was so busy that its stalls could be the waits between retries", fixTrouble)
	if v.imported() {
		v.lacks(k.argless, "failed call", "args")
		if k.untimed == k.failures {
			v.lacks(k.untimed, "failed call", "duration_ms")
		}
	} else {
		v.untested(k.failures == 0, "no call failed", "Add a fault that fails calls, such as {kind: error, status: 429, retry_after: 2s}.")
	}
	v.doubtStrays(true, v.allStrays())
	// A call between two attempts, above all to the model, may show that the second was no blind retry.
	if v.tally.causes[tooSoon] == 0 {
		v.excuseStrays(v.tally.firm, v.allStrays())
	}
}
