package mocktools

import (
	"cmp"
	"slices"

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
		return nil, setting.Within(results.Model, err)
	}
	s := &Set{Options: o, byName: map[string]*Tool{}}
	s.tickets.sessions = map[string][]*ticket{}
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
			return nil, setting.Within(name, err)
		}
		s.tools, s.byName[name] = append(s.tools, t), t
		brought := func(name string) bool { return cmp.Or(specs[name].Preset, name) == t.brings }
		if t.brings != "" && t.upstream == nil && !slices.ContainsFunc(order, brought) {
			order = append(order, t.brings)
		}
	}
	return s, s.route(specs)
}

// Validate reports the first thing wrong in a scenario's tools. It does not
// read the environment, since a saved run is judged without its credentials.
func Validate(specs map[string]Spec) error {
	_, err := New(specs, Options{})
	return err
}

// Ready reports an upstream that cannot be called, as for an unset ${NAME}, and
// adds the credentials in upstreams' settings to Secrets. It sends nothing.
func (s *Set) Ready() error {
	for _, t := range s.tools {
		if t.upstream != nil {
			if _, err := t.upstream(); err != nil {
				return setting.Within("tools."+t.Name, err)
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
