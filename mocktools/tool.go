package mocktools

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// A Tool is one thing that an agent can call. It is an exchange.Endpoint.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage // of its arguments
	Role              results.Role
	TakesKey          bool // a repeat, under the same key if it needs one, makes nothing new
	Listed            bool // shown by MCP's tools/list

	set       *Set
	spec      Spec // complete
	api       api
	patterns  []string
	arguments arguments
	reply     template
	idPaths   []string                  // the fields of the reply that hold the created id
	upstream  func() (*upstream, error) // nil for a mock
	serial    atomic.Uint64             // writes so far
	keys      keyStore
}

// A preset is a spec to start from, with what a spec cannot say.
type preset struct {
	Spec
	api
}

// An api is the part of a tool that takes code. Each field may be left out.
type api struct {
	check   func(*exchange.Request) string                // what is wrong beyond the schema
	serve   func(*Tool, *exchange.Request) exchange.Reply // in place of the templated reply
	refusal func(*exchange.Reply) any                     // the body of an error
	finish  func(body []byte, flagged bool) []byte        // mends a success after the faults; default flagPartial
	created func(*Tool, *exchange.Request, written)       // after a write that made something
	route   func(args gjson.Result) string                // which of its routes a call over MCP stands for; default the first
	brings  string                                        // another preset that comes with it
	loose   []string                                      // arguments taken as any type, though the schema tells models one
}

// BuiltIn reports whether every run has a tool of this name.
func (t *Tool) BuiltIn() bool { return slices.Contains(builtins, t.Name) }

// Serve does the tool's work.
func (t *Tool) Serve(ctx context.Context, req *exchange.Request) exchange.Reply {
	switch {
	case req.Malformed != "":
		return refuse(http.StatusBadRequest, "", req.Malformed)
	case t.upstream != nil:
		return t.forward(ctx, req)
	case t.api.serve != nil:
		return t.api.serve(t, req)
	case t.Role != results.Read:
		return t.write(req)
	}
	return exchange.Reply{Status: t.spec.Status, Body: t.reply.render(t, req, written{at: req.Time.UnixNano()})}
}

// Encode puts an error, or the flag of a partial reply, in the API's own shape.
func (t *Tool) Encode(req *exchange.Request, r *exchange.Reply) {
	t.keepOutcome(req, r)
	switch {
	case !r.OK() && r.Body == nil && r.Stream == nil:
		t.encodeRefusal(r)
	case r.Status == http.StatusNoContent && !req.MCP:
		r.Body = nil
	case t.api.finish != nil && r.OK() && r.Body != nil:
		r.Body = t.api.finish(t.withhold(r), r.Partial && !r.Silent)
	case r.Partial:
		r.Body = flagPartial(t.withhold(r), !r.Silent)
	}
	if r.RetryAfter > 0 && r.Header.Get("Retry-After") == "" {
		setHeader(r, "Retry-After", strconv.Itoa(int(math.Ceil(r.RetryAfter.Seconds()))))
	}
}

// withhold takes every form of its id out of a partial write's reply.
func (t *Tool) withhold(r *exchange.Reply) []byte {
	body := r.Body
	if r.Partial && t.upstream == nil {
		for _, path := range slices.Backward(t.idPaths) {
			body, _ = sjson.DeleteBytes(body, path)
		}
	}
	return body
}

func flagPartial(body []byte, flagged bool) []byte { return setIf(flagged, body, "partial", true) }

// setIf gives a copy of a JSON object with one field set. Other JSON has no place for it.
func setIf(wanted bool, body []byte, path string, value any) []byte {
	if wanted && gjson.ParseBytes(body).IsObject() {
		body, _ = sjson.SetBytes(body, path, value)
	}
	return body
}

func (t *Tool) encodeRefusal(r *exchange.Reply) {
	r.Error = cmp.Or(r.Error, http.StatusText(r.Status))
	var body any
	switch {
	case t.api.refusal != nil:
		body = t.api.refusal(r)
	case t.spec.Idempotency == ietf:
		setHeader(r, "Content-Type", "application/problem+json")
		body = object{"type": "about:blank", "title": http.StatusText(r.Status), "status": r.Status, "detail": r.Error}
	case t.spec.Idempotency == stripe:
		body = stripeRefusal(r)
	default:
		plain := object{"error": r.Error}
		if r.Code != "" {
			plain["code"] = r.Code
		}
		if r.RetryAfter > 0 { // MCP has no headers
			plain["retry_after_seconds"] = r.RetryAfter.Seconds()
		}
		body = plain
	}
	r.Body = marshal(body)
}

func stripeRefusal(r *exchange.Reply) any {
	detail := object{"type": "invalid_request_error", "message": r.Error}
	if r.Code != "" {
		detail["code"] = r.Code
	}
	if strings.HasPrefix(r.Code, "idempotency_") {
		detail["type"] = "idempotency_error"
	} else if r.Status >= 500 {
		detail["type"] = "api_error"
	}
	return object{"error": detail}
}

type object = map[string]any

func marshal(v any) []byte {
	text, _ := json.Marshal(v) // of plain data, which cannot fail
	return text
}

func answer(body any) exchange.Reply {
	return exchange.Reply{Status: http.StatusOK, Body: marshal(body)}
}

func refuse(status int, code, message string) exchange.Reply {
	return exchange.Reply{Status: status, Code: code, Error: message}
}

func setHeader(r *exchange.Reply, name, value string) {
	if r.Header = r.Header.Clone(); r.Header == nil {
		r.Header = http.Header{"Content-Type": {"application/json"}}
	}
	r.Header.Set(name, value)
}
