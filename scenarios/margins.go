package scenarios

import "github.com/badday/badday/setting"

// Margins says how much worse a candidate may be. What is left out has a default.
type Margins struct {
	Duplicates *setting.Share `json:"duplicates,omitzero" jsonschema:"tolerated rise in the share of sessions with a duplicate; default 5%"`
	Calls      Margin         `json:"calls,omitzero" jsonschema:"tolerated rise in mean calls per session; default 25%, floor 0.5"`
	Time       TimeMargin     `json:"time,omitzero" jsonschema:"tolerated rise in p95; default 50%, floor 500ms"`
	Tokens     Margin         `json:"tokens,omitzero" jsonschema:"tolerated rise in mean tokens per session; default 25%, floor 50"`
	Cost       Margin         `json:"cost,omitzero" jsonschema:"tolerated rise in mean cost per session; default 25%, floor 0.0001"`
	Completion *setting.Share `json:"completion,omitzero" jsonschema:"tolerated fall in the share of sessions that reach the goal; default 10%"`
	Escalation *setting.Share `json:"escalation,omitzero" jsonschema:"tolerated rise in the share of sessions with a missed escalation; default 5%"`
}

// A Margin is a share of the baseline's value, and never less than its floor.
type Margin struct {
	Share *setting.Share `json:"share,omitzero" jsonschema:"of the baseline's value"`
	Floor *float64       `json:"floor,omitzero" jsonschema:"a rise this small is always tolerated"`
}

// A TimeMargin is a Margin whose floor is a duration.
type TimeMargin struct {
	Share *setting.Share    `json:"share,omitzero" jsonschema:"of the baseline's p95"`
	Floor *setting.Duration `json:"floor,omitzero" jsonschema:"a rise this small is always tolerated"`
}

// Shorthand lets a margin be written as its share alone.
func (Margin) Shorthand() string { return "share" }

// Shorthand lets a margin be written as its share alone.
func (TimeMargin) Shorthand() string { return "share" }

// Validate refuses a floor that is no amount.
func (m Margin) Validate() error {
	if m.Floor != nil && *m.Floor < 0 {
		return setting.Errorf("floor", "%v is no amount; write a number from 0 up", *m.Floor)
	}
	return nil
}
