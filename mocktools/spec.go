// Package mocktools serves what an agent calls: the built-in tools, the shapes
// of real APIs, a scenario's own tools, and a proxy to real ones. All are one
// kind of Tool, made from a Spec.
package mocktools

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A Spec is one entry of a scenario's tools. What it leaves out comes from its
// preset, or from the built-in tool of the same name.
type Spec struct {
	Preset      string         `json:"preset,omitzero" jsonschema:"a built-in tool or a real API to start from: prometheus, pagerduty, jira, jira_search"`
	Description string         `json:"description,omitzero" jsonschema:"what MCP tells the model about the tool"`
	Route       []string       `json:"route,omitzero" jsonschema:"its method and path, such as POST /orders/{id}/refund; default POST /NAME"`
	Role        results.Role   `json:"role,omitzero" jsonschema:"read, write or escalation; default read for a GET and write for the rest"`
	Arguments   map[string]any `json:"arguments,omitzero" jsonschema:"the JSON Schema of its arguments, from path, query and body together"`
	Reply       any            `json:"reply,omitzero" jsonschema:"the reply's body; its strings may hold {{id}}, {{serial}}, {{args.NAME}}, {{now}}, {{service}}, {{session}} and {{n}}"`
	Status      int            `json:"status,omitzero" jsonschema:"the status of a success; default 200 for a read and 201 for a write"`
	Hidden      bool           `json:"hidden,omitzero" jsonschema:"leave it out of MCP's list of tools"`

	Identity    []string         `json:"identity,omitzero" jsonschema:"the arguments that say which thing a write is about; default all but free text and the key"`
	Idempotency string           `json:"idempotency,omitzero" jsonschema:"what a repeat under the same key gets: replay, ietf, stripe or none; natural where a repeat is harmless without a key"`
	Key         []string         `json:"key,omitzero" jsonschema:"the header or argument that holds the idempotency key"`
	KeyLifetime setting.Duration `json:"key_lifetime,omitzero" jsonschema:"how long a key is honoured; default 24h"`
	ID          string           `json:"id,omitzero" jsonschema:"the dotted path of the created id in the reply"`
	IDPrefix    string           `json:"id_prefix,omitzero" jsonschema:"what {{id}} starts with, such as T-"`

	Upstream   string            `json:"upstream,omitzero" jsonschema:"the URL of the real service to forward calls to"`
	Via        string            `json:"via,omitzero" jsonschema:"how the upstream is called: http, or mcp, the default for a URL that ends in /mcp"`
	Headers    map[string]string `json:"headers,omitzero" jsonschema:"headers to set on calls to the upstream; write a credential as ${NAME}"`
	RealWrites bool              `json:"real_writes,omitzero" jsonschema:"let a write reach its upstream"`
	MaxTokens  int               `json:"max_tokens,omitzero" jsonschema:"for llm: stop the run once the real model has used this many tokens"`
}

// Shorthand lets a scenario write `create_ticket: jira`.
func (Spec) Shorthand() string { return "preset" }

// What a repeat under a known key gets.
const (
	replay = "replay" // 200 and the first id, however it is worded
	ietf   = "ietf"   // the first result; 422 if it differs, 409 if it overlaps, 400 with no key
	stripe = "stripe" // the first result; 400 if it differs, 409 if it overlaps
	none   = "none"   // a new write
	// natural needs no key: as with a PUT, a session's repeat of one identity changes nothing.
	natural = "natural"
)

const (
	keyHeader   = "Idempotency-Key"
	keyArgument = "idempotency_key"
)

// over gives the spec with each field that it leaves out taken from another.
func (s Spec) over(base Spec) Spec {
	own, other := reflect.ValueOf(&s).Elem(), reflect.ValueOf(base)
	for i := range own.NumField() {
		if own.Field(i).IsZero() {
			own.Field(i).Set(other.Field(i))
		}
	}
	return s
}

var lastWord = regexp.MustCompile(`[A-Z]*[a-z]*$`)

func (s Spec) withDefaults(name string) Spec {
	if s.Route = slices.Clone(s.Route); len(s.Route) == 0 {
		s.Route = []string{"POST /" + name}
	}
	for i, route := range s.Route {
		if words := strings.Fields(route); len(words) == 2 {
			s.Route[i] = strings.ToUpper(words[0]) + " " + words[1]
		}
	}
	method, _, _ := strings.Cut(s.Route[0], " ")
	if s.Role == "" && method == http.MethodGet {
		s.Role = results.Read
	}
	s.Role = cmp.Or(s.Role, results.Write)
	if s.Role == results.Read {
		s.Status = cmp.Or(s.Status, http.StatusOK)
		return s
	}
	if len(s.Key) == 0 {
		if method == http.MethodPut || method == http.MethodDelete {
			s.Idempotency = cmp.Or(s.Idempotency, natural)
		}
		// Honouring a key that the real service ignores would pass a broken agent.
		s.Key, s.Idempotency = []string{keyHeader, keyArgument}, cmp.Or(s.Idempotency, none)
	}
	s.Idempotency = cmp.Or(s.Idempotency, replay)
	s.Status = cmp.Or(s.Status, http.StatusCreated)
	s.KeyLifetime = cmp.Or(s.KeyLifetime, setting.Duration(24*time.Hour))
	s.IDPrefix = cmp.Or(s.IDPrefix, cmp.Or(strings.ToUpper(lastWord.FindString(name)), "ID")+"-")
	return s
}

// verify validates a complete spec. Its errors name fields below the tool.
func (s Spec) verify() error {
	if err := setting.OneOf("role", "role", string(s.Role), []string{"read", "write", "escalation"}); err != nil {
		return err
	}
	write := s.Role != results.Read
	if write {
		if err := setting.OneOf("idempotency", "mode", s.Idempotency, []string{replay, ietf, stripe, none, natural}); err != nil {
			return err
		}
	}
	switch {
	case !write && (s.Idempotency != "" || s.Key != nil || s.Identity != nil):
		return setting.Errorf("", "a read has no idempotency, key or identity; remove them, or set role: write")
	case s.Status < 200 || s.Status > 299:
		return setting.Errorf("status", "%d is no success; write one from 200 to 299, and stage errors with an error fault", s.Status)
	case s.MaxTokens != 0:
		return setting.Errorf("max_tokens", "only llm has tokens; move this to tools.llm")
	case s.Upstream != "" && write && !s.RealWrites:
		return setting.Errorf("upstream", "this tool writes, and every session would write to the real service; "+
			"add real_writes: true if that is a staging system, or role: read if the tool changes nothing")
	}
	return s.checkUpstream()
}

// checkModel validates tools.llm, which is no tool but shares the proxy's settings.
func (s Spec) checkModel() error {
	rest := s
	rest.Upstream, rest.Headers, rest.MaxTokens = "", nil, 0
	if !reflect.ValueOf(rest).IsZero() {
		return setting.Errorf("", "llm is the model, and takes only upstream, headers and max_tokens")
	}
	if s.MaxTokens < 0 {
		return setting.Errorf("max_tokens", "%d is negative; write the most tokens that the run may use", s.MaxTokens)
	}
	return s.checkUpstream()
}

func (s Spec) checkUpstream() error {
	if s.Upstream == "" {
		if s.Via != "" || s.Headers != nil {
			return setting.Errorf("", "via and headers apply to an upstream; add upstream: URL, or remove them")
		}
		return nil
	}
	if !strings.Contains(s.Upstream, "${") {
		if _, err := parseUpstream(s.Upstream); err != nil {
			return err
		}
	}
	return setting.OneOf("via", "protocol", cmp.Or(s.Via, "http"), []string{"http", "mcp"})
}

func names[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
