package logs

import (
	"cmp"
	"encoding/binary"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
)

// A row is one event of the plain log: a prompt, a call or an answer, or several at once.
type row struct {
	session, turn, version string
	prompt, answer, err    string
	tool, args, key        string
	result, resultID       string
	fate, effect           string
	identity, requested    string

	time, took, retryAfter       int64
	status, input, output, flags int64
	file, order                  int64 // where it stood, which orders the rows of one moment
}

// A row's flags.
const (
	asks = 1 << iota // it has a prompt, though perhaps without the text
	ends             // it ends a turn
	partial
	escalated
	redelivered
	mock
	traced // its turn is named after its trace
	mapped // the scenario says which column names its turn
)

func (r *row) is(flag int64) bool { return r.flags&flag != 0 }

func (r *row) tokens() bool { return r.input+r.output > 0 }

func (r *row) texts() [14]*string {
	return [...]*string{&r.tool, &r.args, &r.result, &r.key, &r.version, &r.fate, &r.prompt, &r.answer,
		&r.turn, &r.err, &r.resultID, &r.effect, &r.requested, &r.identity}
}

func (r *row) numbers() [9]*int64 {
	return [...]*int64{&r.file, &r.order, &r.time, &r.took, &r.status, &r.flags, &r.retryAfter, &r.input, &r.output}
}

// encode gives the row's form on the shelf, which leaves out its session.
func (r *row) encode(to []byte) []byte {
	for _, number := range r.numbers() {
		to = binary.AppendUvarint(to, uint64(*number))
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
		value, size := binary.Uvarint(loose.Bytes(from))
		*number, from = int64(value), from[size:]
	}
	for texts := r.texts(); from != ""; {
		text := texts[from[0]]
		from = from[1:]
		*text = takeText(&from)
	}
}

func instant(nanoseconds int64) time.Time { return time.Unix(0, nanoseconds).UTC() }

func rawJSON(text string) []byte {
	if text == "" {
		return nil
	}
	return loose.Bytes(text)
}

// fill makes the call that the row records.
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
	c.Identity, c.Key, c.ResultID = cmp.Or(r.identity, c.Identity), realID(c.Key), realID(c.ResultID)
	c.Effect = r.effectOf(c)
}
