// Package model is the mock model: one policy that decides from the transcript,
// behind a thin codec for each provider's protocol.
package model

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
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
	// read fills the transcript from a request, and sets its malformed if need be.
	read(body []byte, t *transcript)
	// write gives a move as the request wants it, plain or as a stream.
	write(req *exchange.Request, t *transcript, m move) []byte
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
	t := &transcript{open: map[string][]int{}}
	e.read(body, t)
	req := &exchange.Request{Tool: results.Model, HTTP: r, Body: body, Payload: t, Usage: &results.Usage{
		Real: e.upstream != nil, Model: strings.Clone(firstOf(t.Model, 80)), Input: tokens(len(body)) + t.recalledTokens,
		Tools: len(t.offers), RepeatedTools: t.repeatedOffers(), Orphans: t.orphans(), Fingerprint: xxhash.Sum64(body),
	}}
	if e.upstream == nil || t.malformed == notJSON { // a real model is the judge of what it takes
		req.Malformed = t.malformed
		t.finish(&e.policy.results)
	}
	return req
}

func (e *endpoint) Serve(ctx context.Context, req *exchange.Request) exchange.Reply {
	if e.upstream != nil {
		return e.forward(ctx, req)
	}
	if orphans := req.Usage.Orphans; len(orphans) > 0 {
		return exchange.Reply{Status: http.StatusBadRequest, Error: fmt.Sprintf(
			"each tool call needs its result next, and each result its call; these ids lack one or the other: %.500s", strings.Join(orphans, ", "))}
	}
	t := req.Payload.(*transcript)
	m := e.policy.decide(req, t)
	req.Usage.Output = tokens(len(m.text) + len(m.tool) + len(m.args))
	if m.tool != "" {
		req.Usage.Requested = []string{m.tool}
	}
	reply := exchange.Reply{Status: http.StatusOK, Body: e.write(req, t, m), Quirked: m.quirked}
	if t.Stream {
		reply.Header = http.Header{"Content-Type": {"text/event-stream"}, "Cache-Control": {"no-cache"}}
	}
	return reply
}

func (e *endpoint) Encode(_ *exchange.Request, reply *exchange.Reply) {
	if reply.OK() || reply.Body != nil || reply.Stream != nil { // a real model's own refusal passes as it is
		return
	}
	reply.Header, reply.Body = http.Header{"Content-Type": {"application/json"}}, e.refuse(reply)
	if reply.RetryAfter > 0 {
		reply.Header.Set("Retry-After", fmt.Sprintf("%.0f", math.Ceil(reply.RetryAfter.Seconds())))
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
