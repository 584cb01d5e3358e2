// Package scenarios says what to run: the scenario file, its defaults, and the
// built-in scenarios. docs/scenarios.md is the reference.
package scenarios

import (
	"github.com/badday/badday/assert"
	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/model"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A Scenario is an agent, the load and faults that it meets, and what must hold.
// Load and Parse fill each section that a file leaves out.
type Scenario struct {
	Extends string `json:"extends,omitzero" jsonschema:"the built-in scenario or file that supplies the sections left out; slow-tools by default"`
	Name    string `json:"name"`
	Seed    int64  `json:"seed" jsonschema:"decides every fault and all mock data"`
	Agent   Agent  `json:"agent,omitzero" jsonschema:"how to start and reach the agent"`
	Listen  string `json:"listen,omitzero" jsonschema:"the tools' address, for an agent that is already running"`

	Load    Traffic          `json:"load" jsonschema:"how many sessions, and how fast"`
	Drain   setting.Duration `json:"drain" jsonschema:"how long a session stays open after its end, for late writes"`
	Prompts []Prompt         `json:"prompts" jsonschema:"what users say; sessions take them in turn"`
	Goal    *results.Goal    `json:"goal,omitzero" jsonschema:"what a finished job is"`

	Tools  map[string]mocktools.Spec `json:"tools" jsonschema:"settings of the built-in tools, your own tools, and llm"`
	Model  model.Plan                `json:"model,omitzero" jsonschema:"the steps that the mock model takes"`
	Faults []inject.Rule             `json:"faults" jsonschema:"what goes wrong"`
	Checks assert.Checks             `json:"checks" jsonschema:"what must hold"`

	Margins Margins      `json:"margins,omitzero" jsonschema:"how much worse a candidate may be than its baseline"`
	Log     logs.Mapping `json:"log,omitzero" jsonschema:"how to read a production log"`

	source *node // what it was read from
}

// Finish gives the goal of a prompt that has none of its own.
func (s *Scenario) Finish() results.Goal {
	if s.Goal == nil {
		return results.Goal{}
	}
	return *s.Goal
}

// ForLog gives the scenario as it applies to prompts other than its own: a goal
// that only came with the default prompts is left out.
func (s *Scenario) ForLog() *Scenario {
	other := *s
	if s.source.get("goal").builtIn() {
		other.Goal = nil
	}
	return &other
}

// Prompt gives the prompt of the nth session, from 1.
func (s *Scenario) Prompt(n int) Prompt { return s.Prompts[(n-1)%len(s.Prompts)] }

// Toolset builds the scenario's tools. They open no socket until they are called.
func (s *Scenario) Toolset(secrets *setting.Secrets) (*mocktools.Set, error) {
	return mocktools.New(s.Tools, mocktools.Options{Seed: s.Seed, Secrets: secrets})
}

// Roles gives the name and role of each tool of a set.
func Roles(set *mocktools.Set) map[string]results.Role {
	roles := map[string]results.Role{}
	for _, tool := range set.Tools() {
		roles[tool.Name] = tool.Role
	}
	return roles
}

// GivesSessions reports whether the count of sessions is the user's own, and not a built-in scenario's.
func (s *Scenario) GivesSessions() bool {
	n := s.source.get("load").get("sessions")
	return n != nil && !n.builtIn()
}
