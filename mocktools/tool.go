package mocktools

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/tidwall/gjson"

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
