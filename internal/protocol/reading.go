package protocol

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"github.com/badday/badday/internal/limits"
)

// An event is one event of a stream, or a whole plain reply.
type event struct {
	name         string
	data         string
	gjson.Result // data parsed; it does not exist unless data is JSON
}

func newEvent(name, data string) event {
	e := event{name: name, data: data}
	if json.Valid([]byte(data)) { // unlike gjson's, it has a bound on nesting
		e.Result = gjson.Parse(data)
	}
	return e
}

// A reading is an answer as it comes in.
type reading struct {
	Answer
	start    time.Time
	streamed bool
	found    bool  // something showed that the agent speaks this protocol
	done     bool  // the stream's last event has come
	task     bool  // the agent has opened a task, which a mere message does not end
	problem  error // one that stands unless an answer follows
	text     []byte
	open     int // where in text the message now being streamed began
	pieces   int // and in how many pieces it has come
	blocks   map[uint64]int
}

func (r *reading) answer() Answer {
	r.Text = string(r.text)
	return r.Answer
}

// add appends a piece of the answer.
func (r *reading) add(piece string) {
	r.show(piece)
	r.text = append(r.text, piece...)
	if piece != "" {
		r.pieces++
	}
}

// set replaces the answer, as a snapshot does.
func (r *reading) set(text string) {
	r.output(text)
	r.text, r.open, r.pieces = append(r.text[:0], text...), 0, 0
}

// next ends a message, so that what follows begins a new line.
func (r *reading) next() {
	if r.pieces > 1 {
		r.show(string(r.text[r.open:]))
	}
	if len(r.text) > r.open {
		r.text = append(r.text, '\n')
	}
	r.open, r.pieces = len(r.text), 0
}

func (r *reading) output(text string) {
	r.found = true
	if r.streamed && r.FirstOutput == 0 && text != "" {
		r.FirstOutput = max(time.Since(r.start), 1)
	}
}

// show counts something that the user saw. Words and rules recur in any text,
// so only a phrase or a card is a block.
func (r *reading) show(block string) {
	r.output(block)
	block = strings.TrimSpace(block)
	if !r.streamed || len(block) < 20 || !strings.ContainsAny(block, " {，。") || !strings.ContainsFunc(block, unicode.IsLetter) {
		return
	}
	if r.blocks == nil {
		r.blocks = map[uint64]int{}
	}
	sum := xxhash.Sum64String(block)
	r.blocks[sum]++
	r.Repeats = max(r.Repeats, r.blocks[sum])
}

var errTooLong = fmt.Errorf("the agent's reply passed the limit of %d MiB", limits.AnswerBytes>>20)

func (r *reading) reply(d *dialect, reply *http.Response) error {
	if reply.StatusCode >= 300 {
		if to := reply.Header.Get("Location"); to != "" {
			return fmt.Errorf("the agent answered HTTP %d, a redirect; set agent.url to %s", reply.StatusCode, excerpt(to))
		}
		body, _ := io.ReadAll(io.LimitReader(reply.Body, 4096))
		return fmt.Errorf("the agent answered HTTP %d: %s", reply.StatusCode, excerpt(string(body)))
	}
	body := &io.LimitedReader{R: reply.Body, N: limits.AnswerBytes + 1}
	var err error
	switch kind := strings.ToLower(reply.Header.Get("Content-Type")); {
	case strings.Contains(kind, "event-stream"):
		// Some servers leave out the blank line after their last event.
		events := io.MultiReader(body, strings.NewReader("\n\n"))
		err = r.stream(d, sse.Read(events, &sse.ReadConfig{MaxEventSize: 2 * limits.AnswerBytes}))
	case strings.Contains(kind, "ndjson"), strings.Contains(kind, "jsonl"):
		err = r.stream(d, lines(body))
	default:
		var data []byte
		if data, err = io.ReadAll(body); err != nil {
			return fmt.Errorf("%w after %d bytes: %w", ErrTorn, len(data), err)
		}
		err = r.whole(d, string(bytes.TrimPrefix(data, []byte("\ufeff"))))
	}
	if body.N <= 0 {
		r.text = nil
		return errTooLong
	}
	return err
}

func (r *reading) whole(d *dialect, data string) error {
	e := newEvent("", data)
	if err := d.read(r, e); err != nil || r.problem != nil || r.found {
		return cmp.Or(err, r.problem)
	}
	if start := strings.TrimSpace(data); !e.Exists() && strings.HasPrefix(start, `{"`) && !strings.HasSuffix(start, "}") {
		return fmt.Errorf("%w: its JSON is not whole: %s", ErrTorn, excerpt(data))
	}
	return misfit(e)
}

func (r *reading) stream(d *dialect, events func(func(sse.Event, error) bool)) error {
	r.streamed = true
	var sample, last event
	for got, err := range events {
		if err != nil {
			return fmt.Errorf("%w: %w", ErrTorn, err)
		}
		if last = newEvent(got.Type, got.Data); sample.data == "" || guess(sample.Result) == "" {
			sample = last
		}
		if err := d.read(r, last); err != nil {
			return err
		}
		if r.done {
			break
		}
	}
	if r.pieces > 1 {
		r.show(string(r.text[r.open:]))
	}
	switch {
	case r.problem != nil:
		return r.problem
	case !r.found && sample.data != "":
		return misfit(sample)
	case !r.found, d.ends && !r.done:
		return fmt.Errorf("%w: the stream closed before its last event", ErrTorn)
	case sample.IsObject() && !last.Exists() && strings.HasPrefix(last.data, "{"):
		return fmt.Errorf("%w in the middle of an event", ErrTorn)
	}
	return nil
}

// lines reads JSON Lines as events with no name.
func lines(body io.Reader) func(func(sse.Event, error) bool) {
	return func(yield func(sse.Event, error) bool) {
		scanner := bufio.NewScanner(body)
		scanner.Buffer(nil, 2*limits.AnswerBytes)
		for scanner.Scan() {
			if line := scanner.Text(); line != "" && !yield(sse.Event{Data: line}, nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(sse.Event{}, err)
		}
	}
}

// failure is an error that the agent reported under a status of success.
func failure(v gjson.Result) error {
	if message := v.Get("message"); message.Type == gjson.String {
		v = message
	}
	return errors.New("the agent reported an error: " + excerpt(v.String()))
}

// excerpt makes the start of a text fit in one line of a message. It cuts
// between words, so that no credential is left half hidden.
func excerpt(text string) string {
	const most = 200
	if len(text) > most {
		text = text[:strings.LastIndexAny(text[:most], " \n\",")+1] + "..."
	}
	if text = strings.Join(strings.Fields(inHeader(text)), " "); text == "" {
		return "(nothing)"
	}
	return text
}
