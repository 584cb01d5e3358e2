// Package inject decides what goes wrong: rules say which calls a fault
// strikes, and each fault wraps a tool to spoil its work or its reply.
package inject

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A Rule is a kind of fault, where it applies, and when.
type Rule struct {
	Kind  string   `json:"kind" jsonschema:"the kind of fault"`
	Tools []string `json:"tools,omitzero" jsonschema:"the tools that it strikes, llm being the model; by default every tool but escalate and llm"`

	Chance   *setting.Share   `json:"chance,omitzero" jsonschema:"of each call"`
	Nth      Ordinals         `json:"nth,omitzero" jsonschema:"the session's nth call to that tool: 1, 2..4 or 3.."`
	Sessions *setting.Share   `json:"sessions,omitzero" jsonschema:"an exact share of the sessions"`
	During   Window           `json:"during,omitzero" jsonschema:"a window of the run, such as 10s..30s"`
	Every    setting.Duration `json:"every,omitzero" jsonschema:"the period with which that window comes again"`

	Phase      Phase            `json:"phase,omitzero" jsonschema:"before or after the tool has done its work"`
	For        Spread           `json:"for,omitzero" jsonschema:"a time: 3s, 2s..5s or p50=1s p99=9s"`
	Status     int              `json:"status,omitzero" jsonschema:"error: the HTTP status, 503 by default"`
	RetryAfter setting.Duration `json:"retry_after,omitzero" jsonschema:"error: the wait to ask for"`
	Code       string           `json:"code,omitzero" jsonschema:"error: the API's own code, such as tool_use_failed"`
	Message    string           `json:"message,omitzero" jsonschema:"error, opaque: the text of the error"`
	Silent     bool             `json:"silent,omitzero" jsonschema:"partial: do not flag the reply"`
	Capacity   int              `json:"capacity,omitzero" jsonschema:"overload: calls that each tool serves at once"`
	Queue      *int             `json:"queue,omitzero" jsonschema:"overload: calls that may wait; more get a 503"`
	Size       int              `json:"size,omitzero" jsonschema:"oversized: bytes in the reply"`
	Tokens     int              `json:"tokens,omitzero" jsonschema:"token_limit: tokens a minute; context_limit: tokens in one prompt"`
}

// A Phase says whether the tool has done its work when a fault strikes.
type Phase string

// The phases.
const (
	Before Phase = "before"
	After  Phase = "after"
)

// Validate refuses a rule that is incomplete, or has a setting that would do nothing.
func (r Rule) Validate() error {
	if r.Kind == "" {
		return setting.Errorf("", "a fault needs a `kind`: one of %s", strings.Join(Kinds(), ", "))
	} else if rank(r.Kind) < 0 {
		return setting.OneOf("kind", "fault", r.Kind, Kinds())
	}
	k := &kinds[rank(r.Kind)]
	value := reflect.ValueOf(r)
	for field := range value.Type().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		given := value.FieldByIndex(field.Index)
		switch {
		case given.IsZero() && slices.Contains(k.needs, name):
			return setting.Errorf("", "a %s fault needs `%s` (%s)", r.Kind, name, field.Tag.Get("jsonschema"))
		case given.IsZero():
		case !k.accepts(name):
			return setting.Errorf(name, "means nothing to a %s fault; remove it", r.Kind)
		case given.Kind() == reflect.Int && given.Int() < 0:
			return setting.Errorf(name, "must be above 0")
		}
	}
	switch {
	case r.Phase != "" && r.Phase != Before && r.Phase != After:
		return setting.OneOf("phase", "phase", string(r.Phase), []string{string(Before), string(After)})
	case r.Status != 0 && (r.Status < 400 || r.Status > 599):
		return setting.Errorf("status", "%d is no error; give one from 400 to 599", r.Status)
	case r.Chance != nil && *r.Chance == 0:
		return setting.Errorf("chance", "at 0%% the rule never fires; raise it or remove the rule")
	case r.Sessions != nil && *r.Sessions == 0:
		return setting.Errorf("sessions", "at 0%% the rule never fires; raise it or remove the rule")
	case r.Tools != nil && len(r.Tools) == 0:
		return setting.Errorf("tools", "is empty; name a tool, or remove it to strike them all")
	case r.Every > 0 && (r.During.Until == 0 || r.During.Until-r.During.From >= r.Every):
		return setting.Errorf("every", "needs a `during` window shorter than it, such as `during: 0s..30s` with `every: 5m`")
	case r.Queue != nil && *r.Queue < 0:
		return setting.Errorf("queue", "must be 0 or more")
	case r.Size > limits.RequestBytes:
		return setting.Errorf("size", "is over the limit of %d bytes", limits.RequestBytes)
	}
	return nil
}

// ValidateTargets refuses a valid rule that names a tool which is not among
// these, or one that its fault cannot strike. The model is always among them.
func (r Rule) ValidateTargets(tools map[string]results.Role) error {
	for i, name := range r.Tools {
		field, aim := fmt.Sprint("tools.", i), kinds[rank(r.Kind)].aim
		if _, known := tools[name]; !known && name != results.Model {
			return setting.OneOf(field, "tool", name, append(slices.Collect(maps.Keys(tools)), results.Model))
		}
		if aim&aimOf(name, tools[name]) == 0 {
			return setting.Errorf(field, "a %s fault strikes %s, so not %s", r.Kind, aim, name)
		}
	}
	return nil
}

// Describe gives what checks need to know of the rule.
func (r Rule) Describe(tools map[string]results.Role) results.Rule {
	described := results.Rule{Name: r.Kind, From: r.During.From.D(), Until: r.During.Until.D(), Every: r.Every.D()}
	if len(r.Tools) > 0 {
		described.Name += " on " + strings.Join(r.Tools, ", ")
	}
	described.Writes = slices.ContainsFunc(r.targets(tools), func(name string) bool { return tools[name] == results.Write })
	return described
}

// targets gives what the rule strikes, each once.
func (r *Rule) targets(tools map[string]results.Role) (names []string) {
	aim := kinds[rank(r.Kind)].aim
	switch {
	case aim == atUser:
		return []string{theUser}
	case len(r.Tools) > 0:
		return slices.Compact(slices.Sorted(slices.Values(r.Tools)))
	case aim == atModel:
		return []string{results.Model}
	}
	for name, role := range tools {
		if aim&aimOf(name, role) != 0 && role != results.Escalation {
			names = append(names, name)
		}
	}
	return names
}
