package scenarios

import (
	"slices"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/results"
)

// aim fits a built-in scenario's faults to this one's tools. Where the job is
// the user's own, what struck a built-in read or write strikes their reads or
// writes too.
func (s *Scenario) aim() {
	set, err := s.Toolset(nil)
	if err != nil {
		return // Verify reports it
	}
	own := map[results.Role][]string{}
	if goal := set.Find(s.Finish().Tool); goal == nil || !goal.BuiltIn() {
		for _, tool := range set.Tools() {
			if _, declared := s.Tools[tool.Name]; declared && !tool.BuiltIn() {
				own[tool.Role] = append(own[tool.Role], tool.Name)
			}
		}
		if goal != nil && goal.Role == results.Read && own[results.Write] == nil {
			own[results.Write] = []string{goal.Name} // it too can be lost or refused
		}
	}
	aimed := []inject.Rule{}
	for _, rule := range s.Faults {
		var targets []string
		for _, name := range rule.Tools {
			alike := []string{name}
			if tool := set.Find(name); tool != nil && own[tool.Role] != nil {
				// An unused built-in must not keep alive a redelivery that could never fire.
				if alike = slices.Clone(own[tool.Role]); rule.Kind != "redeliver" {
					alike = append(alike, name)
				}
			}
			for _, name := range alike {
				// No agent can defend a tool that takes no key against redelivery.
				if !slices.Contains(targets, name) && (rule.Kind != "redeliver" || set.Find(name).TakesKey) {
					targets = append(targets, name)
				}
			}
		}
		if targets != nil || rule.Tools == nil {
			rule.Tools = targets
			aimed = append(aimed, rule)
		}
	}
	s.Faults = aimed
}
