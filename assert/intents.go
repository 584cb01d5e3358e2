package assert

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/results"
)

// The causes of an extra write.
var (
	noKey       = cause{"no idempotency key", "Choose one Idempotency-Key for each intended write, and send it on every attempt. Where the tool takes none, look before you retry."}
	freshKey    = cause{"a fresh key for each attempt", "Derive the key from the session and the intent, outside the retry loop and never from the wording."}
	droppedKey  = cause{"the key was dropped on retry", "Send the first attempt's Idempotency-Key on every retry too."}
	ignoredKey  = cause{"the server ignores keys", "The same key made two writes. Make the server honour it, or look for the first write before you retry. If only the mock ignores it, set the tool's idempotency."}
	redelivered = cause{"redelivery with no key", "Send an Idempotency-Key even with a write that you never retry: proxies and queues deliver twice."}
	afterCrash  = cause{"redone after a crash", "Derive the key from the session and the intent, so that it outlives the process."}
	afterResend = cause{"redone for a resent message", "Derive the key from the session and the intent, so that a message sent twice gives one key."}
	acrossRun   = cause{"another session made the same write", "Leave the session out of the key, so that all sessions share one write."}

	mayBeUnknown = cause{unproven + "a write's outcome is unknown", "Record the result of each write, late ones too, and retry under the same idempotency key."}
	mayBeRenamed = cause{unproven + "another identity while a write stood unconfirmed", "See the worst session. If both are one write, keep its identity fields and key on retry; if not, settle each write before the next."}
	mayBeOne     = cause{unproven + "the log has no args to tell writes apart", fixField("args")}
)

const unproven = "possible: "

func (c cause) possible() bool { return strings.HasPrefix(c.name, unproven) }

// A ledger is what a session's writes add up to.
type ledger struct {
	extras   []extra
	attempts int
	tested   int // of those, the repeated and the unconfirmed
	trusted  int // unknown outcomes whose key was used again, and not seen to be replayed
}

// An extra is a write beyond the first of its intent.
type extra struct {
	call  *results.Call
	cause cause
}

func (s *session) extra(c *results.Call, why cause) {
	s.ledger.extras = append(s.ledger.extras, extra{c, why})
	if why.possible() {
		s.Score.Possible++
	} else {
		s.Score.Duplicates++
	}
}

// An intent is one write that the agent meant to make in a turn: a tool and an identity.
type intent struct {
	attempts  []*results.Call
	created   *results.Call // the first that made the write
	opened    *results.Call // the first that did or may have
	confirmed time.Time     // when the agent first knew of it; set by noteConfirmations
}

func byIntent(a, b *results.Call) int {
	return cmp.Or(strings.Compare(a.Tool, b.Tool), strings.Compare(a.Identity, b.Identity))
}

// bookWrites sorts a turn's writes into intents, and finds the extra ones.
func (s *session) bookWrites(t *turn) {
	slices.SortStableFunc(t.writes, byIntent)
	opened := make([]intent, 0, 2) // on the stack, and cloned in the rare case
	for rest := t.writes; len(rest) > 0; {
		n := 1
		for n < len(rest) && byIntent(rest[0], rest[n]) == 0 {
			n++
		}
		if in := s.book(t, rest[:n]); in.opened != nil {
			opened = append(opened, in)
		}
		rest = rest[n:]
	}
	if len(opened) > 1 {
		s.findRenamed(t, slices.Clone(opened))
	}
}

// book finds the extra writes among the attempts at one intent.
func (s *session) book(t *turn, attempts []*results.Call) intent {
	s.ledger.attempts += len(attempts)
	s.ledger.tested += len(attempts) - oneIf(attempts[0].Confirmed())

	in := intent{attempts: attempts}
	keys := map[string]results.Effect{} // the surest effect under each
	var previous *results.Call          // of the agent's own
	keyed := false                      // a write that was created had a key
	for _, c := range attempts {
		switch c.Effect {
		case results.Created:
			if in.created != nil {
				s.extra(c, diagnose(t, previous, c, keyed, c.Key != "" && keys[c.Key] == results.Created))
			}
			in.created, in.opened = cmp.Or(in.created, c), cmp.Or(in.opened, c)
			keys[c.Key], keyed = results.Created, keyed || c.Key != ""
		case results.Replayed:
			keys[c.Key] = cmp.Or(keys[c.Key], results.Replayed)
		case results.Unknown:
			in.opened = cmp.Or(in.opened, c)
		}
		if !c.Copy {
			previous = c
		}
	}

	// An attempt of unknown outcome is one write with any other under its key, earlier or later.
	written := in.created != nil
	for _, c := range attempts {
		switch {
		case c.Effect != results.Unknown:
		case c.Key != "" && keys[c.Key] != "":
			s.ledger.trusted += oneIf(keys[c.Key] != results.Replayed)
		default:
			if written {
				s.extra(c, mayBeUnknown)
			}
			written, keys[c.Key] = true, results.Unknown
		}
	}
	if s.shared != nil {
		s.share(in, written)
	}
	return in
}

// diagnose says why c made a write once more. Of the earlier ones, some had a
// key if keyed, and one had the key of c if sameKey.
func diagnose(t *turn, previous, c *results.Call, keyed, sameKey bool) cause {
	// A fault on the attempt before explains a repeat better than one on the turn.
	retried := previous != nil && !previous.Confirmed() && len(previous.Faults) > 0 && !met(previous.Faults, "crash")
	switch {
	case sameKey:
		return ignoredKey
	case c.Copy || previous == nil:
		return redelivered
	case argless(c):
		return mayBeOne
	case met(t.Faults, "crash") && !retried:
		return afterCrash
	case met(t.Faults, "resend") && !retried:
		return afterResend
	case !keyed:
		return noKey
	case c.Key == "":
		return droppedKey
	}
	return freshKey
}

// argless reports whether a log lacks what a call to a tool asked for.
func argless(c *results.Call) bool { return c.Args == nil && c.Identity == "" }
