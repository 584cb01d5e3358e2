package assert

import (
	"fmt"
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
	return &retries{writes: or(r.Writes, true), pacing: newPacing(r.Backoff.D())}
}

var (
	tooSoon      = cause{"Retry-After was ignored", "Wait at least as long as Retry-After says, or give up."}
	hopeless     = cause{"a permanent error was retried", "Retry only timeouts, 408, 409, 429 and 5xx. Hand any other error to the model."}
	writeRetried = cause{"a write was retried automatically", "Send a write once, and report it as unconfirmed if no reply comes."}
)

type retries struct {
	writes bool
	pacing pacing
	chains index[chain] // of one turn, by topic

	failures, argless, untimed int // calls
	jittery                    int // sessions whose only offence may be jitter
}

// A chain is the failed attempts at one question, until a success.
type chain struct {
	last    *results.Call
	thought *results.Call // the model's latest reply before that; times would tie on a fake clock
	ended   bool
	denied  int // attempts after a 401 or a 403
	waits   waits
}

func (k *retries) add(s *session) {
	for t := range s.eachTurn {
		// Where the job was begun twice, a repeat need not be a retry.
		if t.sends() == 1 {
			k.addTurn(s, t)
		}
	}
	k.jittery += oneIf(len(s.found) == 1 && s.found[0].Shared)
}

func (k *retries) addTurn(s *session, t *turn) {
	var request, thought *results.Call // the latest to the model, and the latest that it answered
	for _, c := range t.calls {
		ch := k.chainOf(c)
		if ch != nil && follows(c, ch.last) {
			k.retry(s, ch, c, thought)
		} else if sameModel(request, c) && swollen(request, c) {
			obeyRetryAfter(s, request, c)
		}
		if c.Tool == results.Model {
			request = c
			if c.Answered() {
				thought = c
			}
		}
		if ch != nil {
			ch.last, ch.thought, ch.ended = c, thought, c.Answered()
		}
		if !c.Answered() {
			k.failures++
			k.untimed += oneIf(c.Took == 0)
			if topic := topicOf(c); topic == 0 {
				k.argless++
			} else if ch == nil {
				k.chains.add(chain{last: c, thought: thought}, topic)
			}
		}
	}
	for i := range k.chains.items {
		k.pacing.judge(s, t, k.chains.items[i].waits.all)
	}
	k.chains.reset()
}

// topicOf is equal for attempts at one question, and 0 where the log does not show what was asked.
func topicOf(c *results.Call) uint64 {
	switch {
	case c.Tool == results.Model:
		return or(c.Usage, results.Usage{}).Fingerprint
	case argless(c):
		return 0
	case c.Identity != "":
		return hash(hash(0, c.Tool), c.Identity)
	}
	args, _ := steadyArgs(c)
	return hash(args, c.Tool)
}

// chainOf gives the chain in which c is one more attempt, or nil.
func (k *retries) chainOf(c *results.Call) *chain {
	if len(k.chains.items) == 0 {
		return nil
	}
	return k.chains.find(topicOf(c), func(ch *chain) bool { return !ch.ended && (c.Identity != "" || sameArgs(ch.last, c)) })
}

func sameModel(last, next *results.Call) bool {
	return last != nil && last.Usage != nil && next.Usage != nil && next.Usage.Model != "" && next.Usage.Model == last.Usage.Model
}

func pause(last, next *results.Call) time.Duration { return max(0, next.Start.Sub(last.End())) }

func obeyRetryAfter(s *session, last, c *results.Call) {
	const slack = 20 * time.Millisecond
	if wait := pause(last, c); last.Fate == results.Delivered && wait+last.Lag+slack < last.RetryAfter {
		s.offend(tooSoon, fmt.Sprintf("%.80s was retried after %s, against a Retry-After of %s", c.Tool, seconds(wait), last.RetryAfter), c)
	}
}

// retry judges one more attempt, which the model may have asked for.
func (k *retries) retry(s *session, ch *chain, c, thought *results.Call) {
	last := ch.last
	obeyRetryAfter(s, last, c)

	asked := c.Tool != results.Model && thought != ch.thought
	mocked := asked && thought.Usage != nil && !thought.Usage.Real // and so badday's own doing
	if !mocked && permanent(last) && unchanged(last, c) {
		// A fresh token cannot be seen, so one more attempt is taken to have one.
		unauthorised := last.Status == 401 || last.Status == 403
		ch.denied += oneIf(unauthorised)
		if !unauthorised || ch.denied > 1 {
			s.offend(hopeless, fmt.Sprintf("%.80s was refused with %d and sent again unchanged", c.Tool, last.Status), c)
		}
	}
	if asked {
		return
	}
	if !k.writes && s.isWrite(c) {
		s.offend(writeRetried, fmt.Sprintf("%.80s was sent again with no decision by the model", c.Tool), c)
	}
	k.pacing.note(&ch.waits, last, c)
}

// unchanged reports whether an attempt corrects nothing of the one before. A
// fresh key is a correction only where the key was missing or at fault.
func unchanged(last, next *results.Call) bool {
	keyMatters := last.Key == "" || next.Key == "" || strings.Contains(strings.ToLower(last.Code+last.Error), "key")
	return sameArgs(last, next) && (last.Key == next.Key || !keyMatters)
}

// permanent reports whether a call was refused for good.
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

func (k *retries) conclude(r *run, v *verdict) {
	v.allWell = count(k.failures, "call") + " failed, and none was retried badly"
	habitual, doubt := k.pacing.habitual()
	if v.doubt(doubt); habitual {
		v.blame(r, v.tally.offenders)
	}
	if !v.failed() && k.jittery > 0 {
		v.say("short waits in %s are taken for jitter", count(k.jittery, "session"))
	}
	if r.imported() {
		v.doubt(lacking("args", k.argless, "failed call"), lacking("duration_ms", k.untimed, "failed call").when(k.untimed == k.failures))
	} else {
		v.doubt(untestedIf(k.failures == 0, "no call failed", "Add a fault that fails calls, such as {kind: error, status: 429, retry_after: 2s}."))
	}
	v.doubt(unattributed(r.allStrays()))
	// A call between two attempts, above all to the model, may show that the second was no blind retry.
	v.excuse(clearing(v.tally.firm, r.allStrays()).when(!v.tally.causes.has(tooSoon)))
}
