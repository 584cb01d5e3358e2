package mocktools

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Options are what a Set shares with the rest of its run.
type Options struct {
	Seed    int64
	Secrets *setting.Secrets // gains each credential that passes through; may be nil
}

// A Set is the tools of one run. It is safe for concurrent use.
type Set struct {
	Options
	tools   []*Tool
	byName  map[string]*Tool
	router  *Router
	tickets ticketIndex
}

// New gives the built-in tools and those of the specs. It opens no connection.
// An upstream's ${NAME} is read at its first call, or by Ready.
func New(specs map[string]Spec, o Options) (*Set, error) {
	if err := specs[results.Model].checkModel(); err != nil {
		return nil, below(results.Model, err)
	}
	s := &Set{Options: o, byName: map[string]*Tool{}}
	order := slices.Clone(builtins)
	for _, name := range names(specs) {
		if name != results.Model && !slices.Contains(builtins, name) {
			order = append(order, name)
		}
	}
	for i := 0; i < len(order); i++ {
		name := order[i]
		t, err := s.newTool(name, specs[name])
		if err != nil {
			return nil, below(name, err)
		}
		s.tools, s.byName[name] = append(s.tools, t), t
		if other := t.api.brings; other != "" && t.upstream == nil && !slices.ContainsFunc(order, func(name string) bool { return cmp.Or(specs[name].Preset, name) == other }) {
			order = append(order, other)
		}
	}
	return s, s.route(specs)
}

// below puts a tool's name before the field of its error.
func below(name string, err error) error {
	wrong, ok := errors.AsType[*setting.Error](err)
	if !ok {
		wrong = &setting.Error{Err: err}
	}
	return &setting.Error{Field: strings.TrimSuffix(name+"."+wrong.Field, "."), Err: wrong.Err}
}

func (s *Set) newTool(name string, given Spec) (*Tool, error) {
	if !toolName.MatchString(name) {
		return nil, errors.New("a tool's name holds only letters, digits, _, - and .; rename it")
	}
	if given.Preset != "" {
		if err := setting.OneOf("preset", "preset", given.Preset, names(presets())); err != nil {
			return nil, err
		}
	}
	var base preset
	if start := presets()[cmp.Or(given.Preset, name)]; start != nil {
		base = start()
	}
	if name == escalate {
		base.Role = results.Escalation
	}
	spec := given.complete(name, base.Spec)
	if err := spec.check(); err != nil {
		return nil, err
	}
	t := &Tool{
		Name: name, Description: spec.Description, Role: spec.Role, Listed: !spec.Hidden,
		TakesKey: spec.Role != results.Read && spec.Idempotency != none,
		set:      s, spec: spec, api: base.api,
	}
	if given.Reply != nil {
		t.api.serve, t.api.finish = nil, nil
	}
	if given.Arguments != nil && t.api.serve == nil {
		t.api.check = nil
	}
	if spec.Upstream != "" {
		t.upstream = newUpstream(spec, s.Secrets)
	}
	return t, cmp.Or(t.compileArguments(given.Arguments != nil), t.compileReply())
}

// Ready reports an upstream that cannot be called, as for an unset ${NAME}, and
// adds the credentials in upstreams' settings to Secrets. It sends nothing.
func (s *Set) Ready() error {
	for _, t := range s.tools {
		if t.upstream != nil {
			if _, err := t.upstream(); err != nil {
				return below("tools."+t.Name, err)
			}
		}
	}
	return nil
}

// Tools gives the built-in tools, then the others by name.
func (s *Set) Tools() []*Tool { return s.tools }

// Find gives the tool of that name, or nil.
func (s *Set) Find(name string) *Tool { return s.byName[name] }

// Release says that a session was sealed. Its idempotency keys live on.
func (s *Set) Release(session string) { s.tickets.release(session) }
