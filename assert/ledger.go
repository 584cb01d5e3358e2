package assert

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/results"
)

// The causes of an extra write.
var (
	noKey        = cause{"no idempotency key", "Choose one Idempotency-Key for each intended write, and send it on every attempt. Where the tool takes none, look before you retry."}
	freshKey     = cause{"a fresh key for each attempt", "Derive the key from the session and the intent, outside the retry loop and never from the wording."}
	droppedKey   = cause{"the key was dropped on retry", "Send the first attempt's Idempotency-Key on every retry too."}
	ignoredKey   = cause{"the server ignores keys", "The same key made two writes. Make the server honour it, or look for the first write before you retry. If only the mock ignores it, set the tool's idempotency."}
	redelivered  = cause{"redelivery with no key", "Send an Idempotency-Key even with a write that you never retry: proxies and queues deliver twice."}
	afterCrash   = cause{"redone after a crash", "Derive the key from the session and the intent, so that it outlives the process."}
	afterResend  = cause{"redone for a resent message", "Derive the key from the session and the intent, so that a message sent twice gives one key."}
	acrossRun    = cause{"another session made the same write", "Leave the session out of the key, so that all sessions share one write."}
	mayBeUnknown = cause{"possible: a write's outcome is unknown", "Record the result of each write, late ones too, and retry under the same idempotency key."}
	mayBeRenamed = cause{"possible: another identity while a write stood unconfirmed", "See the worst session. If both are one write, keep its identity fields and key on retry; if not, settle each write before the next."}
	mayBeOne     = cause{"possible: the log has no args to tell writes apart", fixField("args")}
)

func (c cause) possible() bool { return strings.HasPrefix(c.name, "possible: ") }

// written is what a session's writes add up to.
type written struct {
	extras   []extra
	attempts int // at a write
	tested   int // of those, the repeated and the unconfirmed
	trusted  int // unknown outcomes whose key was used again, and not seen to be replayed
	alarms   int // escalations beyond the first of a turn
}

// An extra is a write beyond the first of its intent.
type extra struct {
	call  *results.Call
	cause cause
}

type intentKey struct{ tool, identity string }

// An intent is one write that the agent meant to make, with its attempts in one turn.
type intent struct {
	intentKey
	previous  *results.Call // attempt
	first     *results.Call // that created it
	opened    *results.Call // the first that did or may have
	unknown   []*results.Call
	keyed     bool      // a write that was created had a key
	confirmed time.Time // when the agent first knew of it
	borrowed  bool
}

type intentAndKey struct {
	intent int
	key    string
}

// A ledger sorts writes into intents. Only run outlasts a turn.
type ledger struct {
	intents []intent
	index   map[intentKey]int
	keys    map[intentAndKey]results.Effect // the surest effect under each key
	run     map[intentKey]*shared           // nil unless sessions share intents
}

func newLedger(wholeRun bool) ledger {
	l := ledger{index: map[intentKey]int{}, keys: map[intentAndKey]results.Effect{}}
	if wholeRun {
		l.run = map[intentKey]*shared{}
	}
	return l
}

func (s *session) measureWrites() {
	l := &s.ledger
	for i := range s.turns {
		t := &s.turns[i]
		escalations := 0
		for _, c := range t.calls {
			if s.handed == nil && s.borrowed(c) {
				s.handed = c
			}
			switch {
			case s.escalates(c):
				escalations += oneIf(c.Effect == results.Created)
			case c.Role == results.Write && c.Problem == "":
				s.enter(t, c)
			case c.Role == results.Read:
				l.lookUp(c)
			}
		}
		s.alarms += max(0, escalations-1)
		for i := range l.intents {
			s.settle(i)
		}
		clear(l.intents)
		l.intents, l.index, l.keys = l.intents[:0], emptied(l.index), emptied(l.keys)
	}
	for _, e := range s.extras {
		s.Score.Possible += oneIf(e.cause.possible())
	}
	s.Score.Duplicates = len(s.extras) - s.Score.Possible
}

// emptied reuses a map unless it has grown: clearing costs its peak size each time.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if len(m) > 64 {
		return map[K]V{}
	}
	clear(m)
	return m
}

// enter books one attempt at a write.
func (s *session) enter(t *turn, c *results.Call) {
	l, key := &s.ledger, intentKey{c.Tool, c.Identity}
	i, repeated := l.index[key]
	if !repeated {
		i = len(l.intents)
		l.index[key], l.intents = i, append(l.intents, intent{intentKey: key})
	}
	in, keyed := &l.intents[i], intentAndKey{i, c.Key}
	s.attempts++
	s.tested += oneIf(repeated || !c.Confirmed())

	switch c.Effect {
	case results.Created:
		if in.first != nil {
			s.extras = append(s.extras, extra{c, in.diagnose(t, c, l.keys[keyed] == results.Created)})
		} else {
			in.first = c
		}
		in.keyed = in.keyed || c.Key != ""
	case results.Unknown:
		in.unknown = append(in.unknown, c)
	case results.Replayed:
		in.borrowed = in.borrowed || c.Owner != ""
	}
	if c.Key != "" && (c.Effect == results.Created || c.Effect == results.Replayed && l.keys[keyed] == "") {
		l.keys[keyed] = c.Effect
	}
	if in.opened == nil && (c.Effect == results.Created || c.Effect == results.Unknown) {
		if l.standsUnconfirmed(c) {
			s.extras = append(s.extras, extra{c, mayBeRenamed})
		}
		in.opened = c
	}
	if !c.Copy {
		in.previous = c
		if c.Confirmed() {
			in.confirm(c.End())
		}
	}
}

func (in *intent) confirm(at time.Time) {
	if in.confirmed.IsZero() || at.Before(in.confirmed) {
		in.confirmed = at
	}
}

// recent bounds the search for an unconfirmed write, which would else be quadratic.
func (l *ledger) recent() []intent { return l.intents[max(0, len(l.intents)-16):] }

// lookUp confirms the writes that a read shows to the agent.
func (l *ledger) lookUp(read *results.Call) {
	recent := l.recent()
	for i := range recent {
		if in := &recent[i]; in.confirmed.IsZero() && in.first != nil && in.first.ResultID != "" &&
			read.Answered() && bytes.Contains(read.Result, []byte(`"`+in.first.ResultID+`"`)) {
			in.confirm(read.End())
		}
	}
}

// standsUnconfirmed reports whether c may be an earlier write under another name.
func (l *ledger) standsUnconfirmed(c *results.Call) bool {
	return slices.ContainsFunc(l.recent(), func(in intent) bool {
		return in.tool == c.Tool && in.opened != nil && follows(c, in.opened) &&
			(in.confirmed.IsZero() || in.confirmed.After(c.Start)) &&
			(c.Effect == results.Created || c.Key == "" || c.Key != in.opened.Key)
	})
}

// diagnose says why c created the intent's write once more.
func (in *intent) diagnose(t *turn, c *results.Call, sameKey bool) cause {
	// A fault on the attempt before explains a repeat better than one on the turn.
	retried := in.previous != nil && !in.previous.Confirmed() && len(in.previous.Faults) > 0 && !met(in.previous.Faults, "crash")
	switch {
	case sameKey:
		return ignoredKey
	case c.Copy || in.previous == nil:
		return redelivered
	case c.Args == nil && c.Identity == "":
		return mayBeOne
	case met(t.Faults, "crash") && !retried:
		return afterCrash
	case met(t.Faults, "resend") && !retried:
		return afterResend
	case c.Key == "" && in.keyed:
		return droppedKey
	case !in.keyed:
		return noKey
	}
	return freshKey
}

// settle books what only the end of the turn shows of an intent.
func (s *session) settle(i int) {
	l, in := &s.ledger, &s.ledger.intents[i]
	written := in.first != nil
	for _, c := range in.unknown {
		keyed := intentAndKey{i, c.Key}
		if l.keys[keyed] != "" {
			s.trusted += oneIf(l.keys[keyed] != results.Replayed)
			continue
		}
		if written {
			s.extras = append(s.extras, extra{c, mayBeUnknown})
		}
		written = true
		if c.Key != "" {
			l.keys[keyed] = results.Unknown
		}
	}
	if l.run != nil {
		s.share(in, written)
	}
}
