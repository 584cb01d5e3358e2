// Package scenarios says what to run: the scenario file, its defaults, and the
// built-in scenarios. docs/scenarios.md is the reference.
package scenarios

import (
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"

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

	source        *node // for the lines of errors
	inheritedGoal bool
	givesSessions bool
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
	if s.inheritedGoal {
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

// Validate checks what no section can check alone.
func (s Scenario) Validate() error {
	set, err := s.Toolset(nil)
	if err != nil {
		return within("tools", err)
	}
	roles := Roles(set)
	for i, rule := range s.Faults {
		if err := rule.ValidateTargets(roles); err != nil {
			return within(fmt.Sprint("faults.", i), err)
		}
	}
	mentioned := map[string]string{}
	for field, tool := range s.Checks.ToolNames() {
		mentioned["checks."+field] = tool
	}
	goals := map[string]*results.Goal{"goal": s.Goal}
	for i, prompt := range s.Prompts {
		if prompt.Goal != nil {
			goals[fmt.Sprintf("prompts.%d.goal", i)] = prompt.Goal
		}
	}
	for field, goal := range goals {
		if goal == nil {
			continue
		}
		if _, err := regexp.Compile(goal.Answer); err != nil {
			return within(field+".answer", err)
		}
		if goal.Tool != "" {
			mentioned[field+".tool"] = goal.Tool
		}
	}
	names := slices.Sorted(maps.Keys(roles))
	for _, field := range slices.Sorted(maps.Keys(mentioned)) {
		if err := setting.OneOf("", "tool", mentioned[field], names); err != nil {
			return setting.Errorf(field, "%w; declare a tool of your own under `tools:`", err)
		}
	}
	if _, _, err := net.SplitHostPort(s.Listen); s.Listen != "" && err != nil {
		return setting.Errorf("listen", "%q is not an address; write one like 127.0.0.1:7380", s.Listen)
	}
	if len(s.Prompts) == 0 {
		return setting.Errorf("prompts", "there are none; add one, or remove the section to use the default")
	}
	if s.Checks == (assert.Checks{}) {
		return setting.Errorf("checks", "there are none, so any agent would pass; add one, or remove the section to use the default")
	}
	return nil
}

// GivesSessions reports whether the count of sessions is the user's own, and not a built-in scenario's.
func (s *Scenario) GivesSessions() bool { return s.givesSessions }
