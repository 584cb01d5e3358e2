package mocktools

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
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

func (t *Tool) id(w written) string { return t.spec.IDPrefix + strconv.FormatUint(w.serial, 10) }

// strict reports whether a repeat must match the first call, and gets its very result.
func (t *Tool) strict() bool { return t.spec.Idempotency == ietf || t.spec.Idempotency == stripe }

func (t *Tool) write(req *exchange.Request) exchange.Reply {
	switch mode := t.spec.Idempotency; {
	case mode == ietf && req.Key == "":
		return refuse(http.StatusBadRequest, "", "this write needs an idempotency key; send "+t.spec.Key[0]+", the same on every attempt")
	case mode == stripe && len(req.Key) > longestStripeKey:
		return refuse(http.StatusBadRequest, "", fmt.Sprintf("the idempotency key is too long; send one of at most %d characters", longestStripeKey))
	}
	var print uint32
	if t.strict() {
		args, _ := gjson.ParseBytes(req.Args).Value().(object)
		delete(args, keyArgument) // it may be in a header next time
		print = crc32.ChecksumIEEE(marshal(args))
	}
	first, known := t.commit(req, t.keyOf(req), print)
	if known && t.strict() {
		if conflict := t.conflict(req, first, print); conflict.Status != 0 {
			return conflict
		}
	}
	r := exchange.Reply{Status: t.spec.Status, Body: t.reply.render(t, req, first)}
	if t.spec.ID != "" {
		r.ID = gjson.GetBytes(r.Body, t.spec.ID).String()
	}
	if first.account(req, known, &r); !known {
		if t.api.created != nil {
			t.api.created(t, req, first)
		}
		return r
	}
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

// keyOf gives what a repeat of this write would have in common with it.
func (t *Tool) keyOf(req *exchange.Request) string {
	if t.spec.Idempotency == natural {
		return req.Session + "\x00" + t.identity(gjson.ParseBytes(req.Args), req.Marker)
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
	if key == "" || !t.TakesKey {
		return create(), false
	}
	return t.keys.claim(key, req, t.spec.KeyLifetime.D(), create)
}

// account records in a reply what the write did.
func (w written) account(req *exchange.Request, known bool, r *exchange.Reply) {
	if r.Effect = results.Created; !known {
		return
	}
	r.Effect = results.Replayed
	if w.session != req.Session && (w.session != "" || w.n != 0 && int(w.n) != req.N) {
		if r.Owner = w.session; r.Owner == "" {
			r.Owner = strconv.Itoa(int(w.n))
		}
	}
}

// conflict refuses a repeat that differs from the first call, or overlapped it.
func (t *Tool) conflict(req *exchange.Request, first written, print uint32) exchange.Reply {
	if print != first.print {
		status := http.StatusUnprocessableEntity
		if t.spec.Idempotency == stripe {
			status = http.StatusBadRequest
		}
		return refuse(status, "idempotency_key_reused", "this idempotency key was used with other arguments; repeat the first request unchanged to get its result")
	}
	// A redelivered copy has its original's time, and comes after it.
	if at := req.Time.UnixNano(); at < first.done && at != first.at {
		return refuse(http.StatusConflict, "idempotency_key_in_use", "another request under this idempotency key was still running; send this one again unchanged")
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
