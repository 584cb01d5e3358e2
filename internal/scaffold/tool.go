package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A Tool is one entry for a scenario's tools.
type Tool struct {
	Name    string
	Spec    mocktools.Spec
	creates bool // its reply holds a new id
	marked  bool // it takes free text, so a call can hold its session's marker
}

var (
	keyName = regexp.MustCompile(`(?i)idempoten|^dedup(e|lication)?[_-]?(key|id)$|^client[_-]?(request[_-]?)?token$`)
	idName  = regexp.MustCompile(`(^|_|-)(id|ID)$|[a-z]I[dD]$`)
)

// describe completes a tool from the shapes of its arguments and its reply.
func (t *Tool) describe(args, reply *shape) {
	names := slices.Sorted(maps.Keys(args.properties))
	t.marked = takesText(args)
	t.Spec.Reply = reply.sample("", 2)
	if t.Spec.Role == results.Read {
		return
	}
	if t.Name == "escalate" {
		t.Spec.Role = results.Escalation
	}
	for _, name := range names {
		switch p := args.properties[name]; {
		case p.readOnly:
		case keyName.MatchString(name):
			t.Spec.Key = append(t.Spec.Key, name)
		case mocktools.Identifies(name) && (slices.Contains(args.required, name) || idName.MatchString(name)):
			t.Spec.Identity = append(t.Spec.Identity, name)
		}
	}
	if t.Spec.Key != nil {
		t.Spec.Idempotency = "replay"
	}
	// The default identity is safer than a list that cannot name all that matters.
	if t.Spec.Idempotency == "natural" || slices.ContainsFunc(names, func(name string) bool {
		p := args.properties[name]
		return strings.ContainsAny(name, `.*?#@|\`) || slices.Contains(args.required, name) && cmp.Or(p.items, p).kind == "object"
	}) {
		t.Spec.Identity = nil
	}
	if t.Spec.Idempotency = cmp.Or(t.Spec.Idempotency, "none"); t.Spec.Idempotency == "natural" {
		return
	}
	if t.Spec.Reply == nil {
		t.Spec.Reply = object{}
	}
	t.creates = placeID(t.Spec.Reply, reply, args)
}

func takesText(s *shape) bool {
	return s.kind == "string" && s.enum == nil && s.format == "" && !s.readOnly || s.items != nil && takesText(s.items) ||
		slices.ContainsFunc(slices.Collect(maps.Values(s.properties)), takesText)
}

// placeID puts a new id where a write's reply has one, also under a wrapper such as "data".
func placeID(sample any, reply, args *shape) bool {
	fields, _ := sample.(object)
	names := slices.Sorted(maps.Keys(fields))
	candidates := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !idName.MatchString(name) || args.properties[name] != nil })
	for _, name := range slices.Concat([]string{"id", "key"}, candidates) {
		switch p := reply.properties[name]; {
		case p == nil || fields[name] == nil:
		case p.kind == "integer" || p.kind == "number":
			fields[name] = "{{serial}}"
			return true
		case p.format == "uuid":
			fields[name] = "00000000-0000-4000-8000-000000{{serial}}"
			return true
		case p.kind == "string":
			fields[name] = "{{id}}"
			return true
		}
	}
	return len(names) <= 3 && slices.ContainsFunc(names, func(name string) bool { return placeID(fields[name], reply.properties[name], args) })
}

var unfit = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// toolName makes a name that models' APIs take, and that no other tool has. The
// spare serves where nothing is left of the wanted one, as of one in another script.
func toolName(wanted, spare string, taken []Tool) string {
	fit := func(name string) string { return strings.Trim(unfit.ReplaceAllString(name, "_"), "_") }
	name := cmp.Or(fit(wanted), fit(spare))
	name = name[:min(len(name), 64)]
	for name == results.Model || named(taken, name) {
		name += "_"
	}
	return name
}

func named(tools []Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == name })
}

// choose gives the tools that are named, in that order, or else all.
func choose(tools []Tool, only []string, source string) (chosen []Tool, err error) {
	if len(tools) == 0 {
		return nil, fmt.Errorf("%s describes no tools; run `badday init` alone to start from the built-in ones", source)
	}
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	for i, name := range only {
		if err := setting.OneOf("--tools", "tool", name, names); err != nil {
			return nil, err
		} else if !slices.Contains(only[:i], name) {
			chosen = append(chosen, tools[slices.Index(names, name)])
		}
	}
	if chosen == nil {
		return tools, nil
	}
	return chosen, nil
}
