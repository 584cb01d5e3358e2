// Package exchange is the neutral form of a call in flight. Tools answer it and
// faults act on it, so each is written once for HTTP, MCP and the model.
package exchange

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/badday/badday/results"
)

// A Tool answers a request. Its context ends with the run, not when the caller
// leaves: a call is carried out whether or not anyone is left to hear of it.
// It must not change the request, which a fault may deliver twice.
type Tool func(context.Context, *Request) Reply

// An Endpoint is a tool or the model with its form in HTTP. A call passes
// through Decode, the faults around Serve, then Encode.
type Endpoint interface {
	// Routes gives its methods and paths.
	Routes() []string
	// Decode never fails: it sets Request.Malformed instead.
	Decode(r *http.Request, body []byte) *Request
	Serve(context.Context, *Request) Reply
	// Encode gives the reply its final status, header and body, putting Error
	// and a flagged Partial in the shape of the API that it stands for.
	Encode(*Request, *Reply)
}

// A Request is a call to a tool or the model.
type Request struct {
	Tool      string
	Args      json.RawMessage // an object; nil for the model
	Key       string          // idempotency key
	Malformed string          // what is wrong with it and how to mend that; it gets a 400 and meets no fault

	HTTP    *http.Request // as it arrived, for a proxy; over MCP, the POST that carried it
	Body    []byte        // HTTP's body
	MCP     bool
	Payload any            // the endpoint's own reading of Body
	Usage   *results.Usage // the model's alone; logged once the reply is sent, so Serve and a Stream may add to it

	// The harness sets these. Session is empty for an unattributed call.
	Session string
	Marker  string
	N       int // the session's ordinal
	Nth     int // this is the session's nth call to the tool, from 1
	Time    time.Time

	// Faults set these, for what only the tool itself can stage.
	Quirk  string        // the kind of a fault of the model's judgement, such as "prose"
	Behind time.Duration // a search sees only writes older than this
}

// A Reply is a tool's answer, and how it is to be delivered.
type Reply struct {
	Status int
	Header http.Header   // nil means JSON
	Body   []byte        // JSON until Encode; never changed in place
	Stream io.ReadCloser // in place of Body, from a proxy; whoever discards it closes it

	// A refusal sets these, and leaves Body to Encode.
	Error      string
	Code       string // such as "context_length_exceeded"
	RetryAfter time.Duration

	Partial bool // part of Body was taken out
	Silent  bool // and Encode must not say so
	Quirked bool // Request.Quirk or Request.Behind changed this reply

	// What a write did. These outlive any fault that replaces the reply.
	Effect results.Effect
	ID     string
	Owner  string  // the other session whose write was replayed
	Copies []Reply // what redelivered copies did

	Hold   time.Duration // wait this long before delivery
	Fate   results.Fate  // then Delivered, Dropped, Cut, Stalled, or Held for good
	Faults []results.Fault
	Queued time.Duration // waited for a worker of an overloaded tool
	Within []int         // rules that set a limit, which this call kept
}

// OK reports whether the reply is a success so far.
func (r *Reply) OK() bool { return r.Status >= 200 && r.Status < 400 }

// Refuse turns the reply into an error, keeping the record of work done.
func (r *Reply) Refuse(status int, message string) {
	if r.Stream != nil {
		_ = r.Stream.Close()
	}
	r.Status, r.Error = status, message
	r.Header, r.Body, r.Stream, r.Partial = nil, nil, nil, false
}
