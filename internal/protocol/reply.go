package protocol

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
)

// An event is one event of a stream, or a whole plain reply.
type event struct {
	name         string
	data         string
	gjson.Result // data parsed; it does not exist unless data is JSON
}

func newEvent(name, data string) event {
	e := event{name: name, data: data}
	if loose.Valid(data) {
		e.Result = gjson.Parse(data)
	}
	return e
}

// is reports whether the event has this name or type.
func (e event) is(name string) bool {
	return name != "" && (e.name == name || e.Get("type").Str == name)
}

func (e event) text() gjson.Result { return gjson.Result{Type: gjson.String, Str: e.data} }

// reply reads an HTTP reply, as a stream or as a whole.
func (r *reading) reply(d *dialect, reply *http.Response) (err error) {
	if reply.StatusCode >= 300 {
		r.Status = reply.StatusCode
		if to := reply.Header.Get("Location"); to != "" {
			return fmt.Errorf("the agent answered HTTP %d, a redirect; set agent.url to %s", reply.StatusCode, excerpt(to))
		}
		body, _ := io.ReadAll(io.LimitReader(reply.Body, 4096))
		return fmt.Errorf("the agent answered HTTP %d: %s", reply.StatusCode, excerpt(string(body)))
	}
	body := &io.LimitedReader{R: reply.Body, N: limits.AnswerBytes + 1}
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
		err = r.whole(d, newEvent("", strings.TrimPrefix(string(data), "\ufeff")))
	}
	if body.N <= 0 {
		*r = reading{}
		return errTooLong
	}
	return err
}

func (r *reading) whole(d *dialect, e event) error {
	if err := d.read(r, e); err != nil || r.problem != nil || r.found {
		return cmp.Or(err, r.problem)
	}
	if start := strings.TrimSpace(e.data); !e.Exists() && strings.HasPrefix(start, `{"`) && !strings.HasSuffix(start, "}") {
		return fmt.Errorf("%w: its JSON is not whole: %s", ErrTorn, excerpt(e.data))
	}
	return misfit(e)
}

func (r *reading) stream(d *dialect, events iter.Seq2[sse.Event, error]) error {
	r.streamed = true
	var sample, last event // the sample is the event that best explains a misfit
	objects := false
	for got, err := range events {
		if err != nil {
			return fmt.Errorf("%w: %w", ErrTorn, err)
		}
		last = newEvent(got.Type, got.Data)
		if objects = objects || last.IsObject(); last.name == "error" { // in any protocol, as a proxy sends it
			r.problem = failure(last.text())
		}
		if err := d.read(r, last); err != nil {
			return err
		}
		if !r.found && (sample.data == "" || guess(sample.Result) == "") {
			sample = last
		}
		if r.done {
			break
		}
	}
	switch {
	case r.problem != nil:
		return r.problem
	case !r.found && sample.data != "":
		return misfit(sample)
	case !r.found, d.ends && !r.done:
		return fmt.Errorf("%w: the stream closed before its last event", ErrTorn)
	case objects && !last.Exists() && strings.HasPrefix(last.data, "{"):
		return fmt.Errorf("%w in the middle of an event", ErrTorn)
	}
	return nil
}

// lines reads JSON Lines as events with no name.
func lines(body io.Reader) iter.Seq2[sse.Event, error] {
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
