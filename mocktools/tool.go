package mocktools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A Tool is one thing that an agent can call. It is an exchange.Endpoint.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage // of its arguments
	Role              results.Role
	TakesKey          bool // a repeat, under the same key if it needs one, makes nothing new
	Listed            bool // shown by MCP's tools/list

	api
	set        *Set
	spec       Spec     // complete
	keyHeaders []string // spec.Key, as net/http spells headers
	arguments  arguments
	reply      template
	upstream   func() (*upstream, error) // nil for a mock

	serial atomic.Uint64 // writes so far
	keys   keyStore
}

var toolName = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)

func (s *Set) newTool(name string, given Spec) (*Tool, error) {
	if !toolName.MatchString(name) || len(name) > 128 {
		return nil, errors.New("a tool's name holds only letters, digits, _, - and .; rename it")
	}
	var base preset
	if start := presets[cmp.Or(given.Preset, name)]; start != nil {
		base = start()
	} else if given.Preset != "" {
		return nil, setting.OneOf("preset", "preset", given.Preset, names(presets))
	}
	if name == escalate {
		base.Role = results.Escalation
	}
	// What the scenario replaces takes along all that the preset says about it.
	if given.Reply != nil {
		base.ID, base.serve, base.finish = "", nil, nil
	}
	if given.Arguments != nil {
		if base.Identity = nil; base.serve == nil {
			base.check = nil
		}
	}
	spec := given.over(base.Spec).withDefaults(name)
	if err := spec.verify(); err != nil {
		return nil, err
	}
	t := &Tool{
		Name: name, Description: spec.Description, Role: spec.Role, Listed: !spec.Hidden,
		TakesKey: spec.Role != results.Read && spec.Idempotency != none,
		api:      base.api, set: s, spec: spec,
	}
	for _, key := range spec.Key {
		t.keyHeaders = append(t.keyHeaders, http.CanonicalHeaderKey(key))
	}
	if spec.Upstream != "" {
		t.upstream = sync.OnceValues(func() (*upstream, error) { return newUpstream(spec, s.Secrets) })
	}
	if err := t.compileArguments(given.Arguments != nil); err != nil {
		return nil, err
	}
	return t, t.compileReply()
}

// BuiltIn reports whether every run has a tool of this name.
func (t *Tool) BuiltIn() bool { return slices.Contains(builtins, t.Name) }

// Serve does the tool's work.
func (t *Tool) Serve(ctx context.Context, req *exchange.Request) exchange.Reply {
	switch {
	case req.Malformed != "":
		return refuse(http.StatusBadRequest, req.Malformed)
	case t.upstream != nil:
		return t.forward(ctx, req)
	case t.serve != nil:
		return t.serve(t, req)
	case t.Role != results.Read:
		return t.write(req)
	}
	return exchange.Reply{Status: t.spec.Status, Body: t.render(req, written{at: req.Time.UnixNano()})}
}

type object = map[string]any

func marshal(v any) []byte {
	text, _ := json.Marshal(v) // of plain data, which cannot fail
	return text
}

func answer(body []byte) exchange.Reply { return exchange.Reply{Status: http.StatusOK, Body: body} }

func refuse(status int, message string) exchange.Reply {
	return exchange.Reply{Status: status, Error: message}
}
