// Package model is the mock model: one policy that decides from the transcript,
// behind a thin codec for each provider's protocol.
package model

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"net/http"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
)

// Options configure the model.
type Options struct {
	Seed     int64
	Plan     Plan
	Upstream exchange.Tool // a real model; nil for the mock
}

// A codec is one provider's protocol.
type codec interface {
	path() string // below /v1
	// read adds a request's own parts to the transcript, or says what is wrong with it.
	read(body gjson.Result, t *transcript) (malformed string)
	// write gives the plain reply, and stream the same as events.
	write(req *exchange.Request, t *transcript, m move) []byte
	stream(s *events, t *transcript, reply gjson.Result)
	refuse(*exchange.Reply) []byte
	// meter reads a real model's plain reply, or one event of its stream.
	meter(reply gjson.Result, u *results.Usage)
}

// New gives the model's endpoints, one for each protocol.
func New(o Options) []exchange.Endpoint {
	p := newPolicy(o)
	return []exchange.Endpoint{
		&endpoint{chat{}, p, o.Upstream},
		&endpoint{responses{&memory{whole: o.Plan.readsResults()}}, p, o.Upstream},
		&endpoint{messages{}, p, o.Upstream},
	}
}

type endpoint struct {
	codec
	policy   *policy
	upstream exchange.Tool
}

// Routes gives the path with /v1 and without, since clients disagree on whether
// a base URL holds it. The second names no method, so it yields to a user's own tool.
func (e *endpoint) Routes() []string { return []string{"POST /v1" + e.path(), e.path()} }

func (e *endpoint) Decode(r *http.Request, body []byte) *exchange.Request {
	t := &transcript{}
	usage := &results.Usage{Real: e.upstream != nil, Input: tokens(len(body)), Fingerprint: xxhash.Sum64(body)}
	req := &exchange.Request{Tool: results.Model, HTTP: r, Body: body, Payload: t, Usage: usage}
	doc := gjson.Parse(string(body))
	if !doc.IsObject() || !loose.Valid(doc.Raw) {
		req.Malformed = "the body is not a JSON object; send one with a model and its messages"
		return req
	}
	t.model, t.streamed = doc.Get("model").Str, doc.Get("stream").Bool()
	malformed := e.read(doc, t)
	usage.Input += t.recalled
	usage.Model = strings.Clone(t.model[:min(len(t.model), 80)]) // a copy, lest the log keep the whole body
	usage.Tools, usage.RepeatedTools, usage.Orphans = len(t.offers), t.repeatedOffers(), t.orphans()
	if e.upstream == nil { // a real model is the judge of what it takes
		req.Malformed = malformed
		t.finish()
	}
	return req
}

func (e *endpoint) Serve(ctx context.Context, req *exchange.Request) exchange.Reply {
	if e.upstream != nil {
		return e.forward(ctx, req)
	}
	if orphans := req.Usage.Orphans; len(orphans) > 0 {
		return exchange.Reply{Status: http.StatusBadRequest, Error: fmt.Sprintf(
			"each tool call needs a result, and each result its call; these ids lack one or the other: %.500s", strings.Join(orphans, ", "))}
	}
	t := req.Payload.(*transcript)
	m := e.policy.decide(req, t)
	req.Usage.Output = tokens(len(m.text) + len(m.tool) + len(m.args))
	if m.tool != "" {
		req.Usage.Requested = []string{m.tool}
	}
	return exchange.Reply{Status: http.StatusOK, Body: e.write(req, t, m), Quirked: m.quirked}
}

func (e *endpoint) Encode(req *exchange.Request, reply *exchange.Reply) {
	t, _ := req.Payload.(*transcript)
	switch {
	case !reply.OK() && reply.Body == nil && reply.Stream == nil: // a real model's own refusal passes as it is
		reply.Header, reply.Body = http.Header{"Content-Type": {"application/json"}}, e.refuse(reply)
		if reply.RetryAfter > 0 {
			reply.Header.Set("Retry-After", fmt.Sprintf("%.0f", math.Ceil(reply.RetryAfter.Seconds())))
		}
	case e.upstream == nil && reply.OK() && t != nil && t.streamed:
		// Made from the plain reply, so that a fault which changed that shows here too.
		var s events
		e.stream(&s, t, gjson.ParseBytes(reply.Body))
		reply.Header, reply.Body = http.Header{"Content-Type": {"text/event-stream"}, "Cache-Control": {"no-cache"}}, s.Bytes()
	}
}

// Models lists the mock, for a client that looks before it asks. It is no call
// to the model, so it is served apart, at GET /v1/models.
func Models(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte(`{"object":"list","has_more":false,"first_id":"mock","last_id":"mock","data":[{"id":"mock","object":"model",` +
		`"type":"model","display_name":"mock","owned_by":"badday","created":0,"created_at":"1970-01-01T00:00:00Z"}]}`))
}

// tokens estimates a text's tokens by the usual rule of four bytes each.
func tokens(size int) int { return (size + 3) / 4 }

// unique gives the tail of an id. Frameworks drop an item whose id they have
// seen, even in another run. Its length is fixed, so that token counts repeat.
func unique() string { return rand.Text()[:16] }

func quote(text string) []byte { return gjson.AppendJSONString(nil, text) }
