package assert

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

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
		chains: map[question]*chain{}, habits: map[string]*habit{},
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
	chains  map[question]*chain // of one turn

	habits                     map[string]*habit // by tool
	hasty                      int               // sessions whose only offence may be jitter
	failures, argless, untimed int
}

// A question is what makes two calls attempts at one thing.
type question struct {
	tool string
	sum  uint64
}

// A chain is the failed attempts at one question, since the last success.
type chain struct {
	last     *results.Call
	thought  *results.Call // the model's latest reply before that; times would tie on a fake clock
	attempts int
	gaps     int // before automatic retries
	hasty    []uint64
	denied   int
}

// A habit counts a tool's chains of several gaps, and those with no wait in any.
// Jitter makes a few such chains; only a missing backoff makes most.
type habit struct{ chains, hasty int }

// So many gaps in a row are not all short by chance.
const beyondJitter = 4

func (k *retries) add(s *session) {
	for i := range s.turns {
		if s.turns[i].sends() > 1 {
			continue // the job was begun twice, so a repeat need not be a retry
		}
		var thought *results.Call // the model's latest reply
		for _, c := range s.turns[i].calls {
			if c.Copy {
				continue
			}
			q, known := questionOf(c)
			ch := k.chains[q]
			if ch != nil && follows(c, ch.last) {
				k.retry(s, ch, c, c.Tool != results.Model && thought != ch.thought, thought)
			}
			switch k.failures += one(!c.Answered()); {
			case c.Answered() && c.Tool == results.Model:
				thought = c
				fallthrough
			case c.Answered():
				k.end(s, ch)
				delete(k.chains, q)
			case !known:
				k.argless++
			case ch == nil:
				k.chains[q] = &chain{last: c, thought: thought, attempts: 1}
			default:
				ch.last, ch.thought = c, thought
				ch.attempts++
			}
			k.untimed += one(!c.Answered() && c.Took == 0)
		}
		for _, c := range s.turns[i].calls { // not over the map, whose order varies
			if len(k.chains) == 0 {
				break
			}
			q, _ := questionOf(c)
			k.end(s, k.chains[q])
			delete(k.chains, q)
		}
	}
	k.hasty += one(len(s.found) == 1 && s.found[0].Shared)
}

func questionOf(c *results.Call) (q question, known bool) {
	switch {
	case c.Tool == results.Model:
		q.sum = or(c.Usage, results.Usage{}).Fingerprint
	case c.Identity != "":
		q.sum = xxhash.Sum64String(c.Identity)
	case c.Args != nil:
		q.sum = xxhash.Sum64(c.Args)
	}
	q.tool = c.Tool
	return q, q.sum != 0
}

// retry judges one more attempt, which the model may have asked for.
func (k *retries) retry(s *session, ch *chain, c *results.Call, asked bool, thought *results.Call) {
	last := ch.last
	gap := max(0, c.Start.Sub(last.End()))
	if last.Fate == results.Delivered && gap+last.Lag+20*time.Millisecond < last.RetryAfter {
		s.offend(tooSoon, c, "%.80s was retried after %s, against a Retry-After of %s", c.Tool, seconds(gap), last.RetryAfter)
	}
	// What the mock model asks for is badday's doing, and a fresh token cannot be seen.
	if mocked := asked && thought.Usage != nil && !thought.Usage.Real; !mocked && permanent(last) && c.Key == last.Key && string(c.Args) == string(last.Args) {
		if ch.denied += one(last.Status == 401 || last.Status == 403); ch.denied != 1 {
			s.offend(hopeless, c, "%.80s was refused with %d and sent again unchanged", c.Tool, last.Status)
		}
	}
	if asked {
		return
	}
	if !k.writes && s.writes(c) {
		s.offend(writeRetried, c, "%.80s was sent again with no decision by the model", c.Tool)
	}
	// HTTP clients resend once, at once, when a connection drops.
	if ch.attempts > 1 || last.Fate != results.Dropped {
		if ch.gaps++; gap < k.backoff {
			ch.hasty = append(ch.hasty, c.ID)
		}
	}
}

func permanent(c *results.Call) bool {
	said := c.Code + " " + c.Error
	switch {
	case c.Fate != results.Delivered || strings.Contains(said, "tool_use_failed"): // the model may do better next time
		return false
	case c.Status == 429:
		return strings.Contains(said, "insufficient_quota") || strings.Contains(said, "exceeded your current quota")
	}
	return slices.Contains([]int{400, 401, 402, 403, 405, 410, 413, 415, 422}, c.Status)
}

// end judges a chain's waits as a whole.
func (k *retries) end(s *session, ch *chain) {
	if ch == nil || ch.gaps < 2 {
		return
	}
	tool, hasty := ch.last.Tool, len(ch.hasty) == ch.gaps
	if k.habits[tool] == nil && len(k.habits) < mostNames {
		k.habits[strings.Clone(tool)] = &habit{}
	}
	if h := k.habits[tool]; h != nil {
		h.chains, h.hasty = h.chains+1, h.hasty+one(hasty)
	}
	if hasty {
		o := s.offend(noBackoff, nil, "%.80s was retried %d times, each within %s", tool, ch.gaps, k.backoff)
		o.Calls, o.Shared = append(o.Calls, ch.hasty...), ch.gaps < beyondJitter && (o.Shared || o.weight == 1)
	}
}

func (k *retries) conclude(v *verdict) {
	for _, h := range k.habits {
		if 2*h.hasty > h.chains {
			v.offending(v.tally.offenders)
			break
		}
	}
	v.clean("%s failed, and none was retried badly", count(k.failures, "call"))
	if v.Verdict == results.Pass && k.hasty > 0 {
		v.say("short waits in %s are taken for jitter", count(k.hasty, "session"))
	}
	if v.imported() {
		v.lacks(k.argless, "failed call", "args")
		v.lacks(k.untimed*one(k.untimed == k.failures), "failed call", "duration_ms")
	} else {
		v.doubt(k.failures == 0, "no call failed", "Add a fault that fails calls, such as {kind: error, status: 429, retry_after: 2s}.")
	}
	v.doubtStrays(true, v.allStrays())
	// A call between two attempts, above all to the model, may show that the second was no blind retry.
	v.excuseStrays(v.tally.firm, v.allStrays()*one(v.tally.causes[tooSoon] == 0))
}
