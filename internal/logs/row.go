package logs

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
)

// A row is one event of the plain log: a prompt, a call or an answer, or several at once.
type row struct {
	session, turn, version string
	prompt, answer, err    string
	tool, args, key        string
	result, resultID       string
	fate, effect, ending   string
	identity, requested    string

	at, time, took, retryAfter   int64
	status, input, output, flags int64
}

// A row's flags.
const (
	asks = 1 << iota // it has a prompt, though perhaps without the text
	ends             // it ends a turn
	partial
	escalated
	redelivered
	mock
)

func (r *row) is(flag int64) bool { return r.flags&flag != 0 }

func (r *row) texts() [15]*string {
	return [...]*string{&r.tool, &r.args, &r.result, &r.key, &r.version, &r.fate, &r.prompt, &r.answer, &r.ending,
		&r.turn, &r.err, &r.resultID, &r.effect, &r.requested, &r.identity}
}

func (r *row) numbers() [8]*int64 {
	return [...]*int64{&r.at, &r.time, &r.took, &r.status, &r.flags, &r.retryAfter, &r.input, &r.output}
}

// encode gives the row's form on the shelf, which leaves out its session.
func (r *row) encode(to []byte) []byte {
	for _, number := range r.numbers() {
		to = binary.LittleEndian.AppendUint64(to, uint64(*number))
	}
	for i, text := range r.texts() {
		if *text != "" {
			to = appendText(append(to, byte(i)), *text)
		}
	}
	return to
}

func (r *row) decode(from string) {
	*r = row{}
	for _, number := range r.numbers() {
		*number, from = int64(binary.LittleEndian.Uint64(bytesOf(from))), from[8:]
	}
	for texts := r.texts(); from != ""; {
		text := texts[from[0]]
		from = from[1:]
		*text = takeText(&from)
	}
}

// setStatus reads the word for how a call or a turn went.
func (r *row) setStatus(word string) error {
	if word != "ok" {
		word = fold(strings.TrimSuffix(word, ".0"))
	}
	switch word {
	case "ok", "success", "succeeded", "successful", "completed", "answered":
		r.status = http.StatusOK
	case "partial":
		r.status, r.flags = http.StatusOK, r.flags|partial
	case "error", "failed", "failure", "fail", "err":
		r.status = http.StatusInternalServerError
	case "timeout", "timedout", "deadlineexceeded", "499":
		r.fate = string(results.Left)
	case "cancelled", "canceled", "hungup":
		r.fate = string(results.Cancelled)
	case "dropped":
		r.fate = string(results.Dropped)
	case "cut", "torn":
		r.fate = string(results.Cut)
	case "stalled":
		r.fate = string(results.Stalled)
	default:
		code, _ := strconv.Atoi(strings.TrimRight(strings.TrimPrefix(word, "http"), "abcdefghijklmnopqrstuvwxyz"))
		if code < 100 || code > 599 {
			return fmt.Errorf("%.40q is no status; say what it means under log.statuses in the scenario", word)
		}
		r.status = int64(code)
	}
	return nil
}

// endingOf gives how a turn ended, from the status of its last row.
func (r *row) endingOf() results.Ending {
	switch results.Fate(r.fate) {
	case results.Left, results.Stalled:
		return results.TimedOut
	case results.Cancelled:
		return results.HungUp
	case results.Cut:
		return results.Torn
	}
	if r.fate != "" || r.status >= http.StatusBadRequest {
		return results.Failed
	}
	return results.Answered
}

func instant(nanoseconds int64) time.Time { return time.Unix(0, nanoseconds).UTC() }

func rawJSON(text string) json.RawMessage {
	if text == "" {
		return nil
	}
	return bytesOf(text)
}

// fill makes the call that the row records, all but its effect.
func (r *row) fill(c *results.Call, label func(*results.Call)) {
	c.Tool, c.Start, c.Took = r.tool, instant(r.time), time.Duration(r.took)
	c.Args, c.Key, c.Copy = rawJSON(r.args), r.key, r.is(redelivered)
	c.Status, c.Fate, c.Partial, c.Error = int(r.status), results.Fate(r.fate), r.is(partial), r.err
	c.Result, c.ResultID, c.RetryAfter = rawJSON(r.result), r.resultID, time.Duration(r.retryAfter)
	if r.tool == results.Model {
		c.Args, c.Result = nil, nil
		c.Usage = &results.Usage{Real: !r.is(mock), Input: int(r.input), Output: int(r.output)}
		if r.requested != "" {
			c.Usage.Requested = strings.Split(r.requested, "\n")
		}
		return
	}
	if !c.Partial && strings.Contains(r.result, `"partial"`) {
		c.Partial = gjson.Get(r.result, "partial").Type == gjson.True
	}
	if label != nil {
		label(c)
	}
	c.Identity = cmp.Or(r.identity, c.Identity)
}

const noEffect = "none" // results.NoEffect, where a log states it

// effectOf gives what a labelled call did, as far as its own row can tell.
func (r *row) effectOf(c *results.Call) results.Effect {
	switch {
	case c.Role != results.Write && c.Role != results.Escalation, r.effect == noEffect:
		return results.NoEffect
	case r.effect != "":
		return results.Effect(r.effect)
	case c.Status >= 400 && c.Status < 500 && c.Status != http.StatusRequestTimeout:
		return results.NoEffect
	case c.Answered(), c.ResultID != "" && c.Status < 400:
		return results.Created
	}
	return results.Unknown
}
