package mocktools

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
)

// written is what is remembered of a write: enough to give its reply again.
type written struct {
	serial  uint64
	at      int64  // when it arrived, in Unix nanoseconds
	done    int64  // when it stopped running, which a delay makes later
	session string // empty once it has been read back from disk
	n       uint32 // the session's ordinal
	print   uint32 // of what a repeat must have in common with it
	failure uint16 // the status of an error that struck after the work
}

const longestStripeKey = 255

// strict reports whether a repeat must match the first call, and gets its very result.
func (t *Tool) strict() bool { return t.spec.Idempotency == ietf || t.spec.Idempotency == stripe }

func (t *Tool) write(req *exchange.Request) exchange.Reply {
	switch mode := t.spec.Idempotency; {
	case mode == ietf && req.Key == "":
		return refuse(http.StatusBadRequest, "this write needs an idempotency key; send "+t.spec.Key[0]+", the same on every attempt")
	case mode == stripe && len(req.Key) > longestStripeKey:
		return refuse(http.StatusBadRequest, fmt.Sprintf("the idempotency key is too long; send one of at most %d characters", longestStripeKey))
	}
	var print uint32
	if t.strict() {
		print = fingerprint(req.Args)
	}
	first, known := t.commit(req, t.keyOf(req), print)
	if known && t.strict() {
		if conflict := t.conflict(req, first, print); conflict.Status != 0 {
			return conflict
		}
	}
	r := exchange.Reply{Status: t.spec.Status, Body: t.render(req, first), Effect: results.Created}
	if t.spec.ID != "" {
		r.ID = loose.Parse(r.Body).Get(t.spec.ID).String()
	}
	if !known {
		if t.searchable {
			t.set.tickets.add(req, r.ID, first)
		}
		return r
	}
	first.replayTo(req, &r)
	if first.failure != 0 {
		r.Refuse(int(first.failure), "the first request under this idempotency key failed, and this is its stored result; the write may have happened")
	}
	switch t.spec.Idempotency {
	case replay:
		r.Status = http.StatusOK
	case stripe:
		setHeader(&r, "Idempotent-Replayed", "true")
	}
	return r
}

// fingerprint is equal for equal arguments, in whatever order they come. It
// leaves out the key, which may be in a header next time.
func fingerprint(args []byte) (sum uint32) {
	for name, value := range loose.Parse(args).All() {
		if name.Str != keyArgument {
			sum += uint32(xxhash.Sum64String(name.Str + "\x00" + canonical(value)))
		}
	}
	return sum
}

// keyOf gives what a repeat of this write would have in common with it.
func (t *Tool) keyOf(req *exchange.Request) string {
	if t.spec.Idempotency == natural {
		return req.Session + "\x00" + t.identity(loose.Parse(req.Args), req.Marker)
	}
	return req.Key
}

// commit makes a write, unless one was made under this key; then it gives that one.
func (t *Tool) commit(req *exchange.Request, key string, print uint32) (first written, known bool) {
	create := func() written {
		w := written{serial: t.serial.Add(1), at: req.Time.UnixNano(), session: req.Session, n: uint32(req.N), print: print}
		if w.done = w.at; t.strict() {
			w.done = time.Now().UnixNano()
		}
		return w
	}
	if key == "" || !t.TakesKey && t.upstream == nil { // a real service may honour a key unasked
		return create(), false
	}
	return t.keys.claim(key, req, t.spec.KeyLifetime.D(), create)
}

// replayTo records in a reply that it stands for this earlier write.
func (w written) replayTo(req *exchange.Request, r *exchange.Reply) {
	r.Effect = results.Replayed
	if w.session != req.Session && (w.session != "" || w.n != 0 && int(w.n) != req.N) {
		r.Owner = cmp.Or(w.session, strconv.Itoa(int(w.n)))
	}
}

// conflict refuses a repeat that differs from the first call, or overlapped it.
func (t *Tool) conflict(req *exchange.Request, first written, print uint32) exchange.Reply {
	if print != first.print {
		status := http.StatusUnprocessableEntity
		if t.spec.Idempotency == stripe {
			status = http.StatusBadRequest
		}
		return exchange.Reply{Status: status, Code: "idempotency_key_reused",
			Error: "this idempotency key was used with other arguments; repeat the first request unchanged to get its result"}
	}
	// A redelivered copy has its original's time, and comes after it.
	if at := req.Time.UnixNano(); at < first.done && at != first.at {
		return exchange.Reply{Status: http.StatusConflict, Code: "idempotency_key_in_use",
			Error: "another request under this idempotency key was still running; send this one again unchanged"}
	}
	return exchange.Reply{}
}

// keepOutcome adds to a new key what faults did after the work: a server error
// is its result, and while its reply is delayed the call is still running.
func (t *Tool) keepOutcome(req *exchange.Request, r *exchange.Reply) {
	failed := r.Status >= 500
	if !t.strict() || t.upstream != nil || r.Effect != results.Created || !failed && r.Hold == 0 {
		return
	}
	t.keys.change(req.Key, func(w *written) {
		if w.done += int64(r.Hold); failed {
			w.failure = uint16(r.Status)
		}
	})
}
