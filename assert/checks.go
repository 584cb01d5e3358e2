// Package assert says what must hold. A Judge folds sessions into verdicts,
// whether they come from a live run, a saved one or a production log.
//
// To add a check, write one file with its settings and their start method, and
// give it a line in Checks.
package assert

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/badday/badday/setting"
)

// Checks is the `checks:` section of a scenario. A nil check is off.
type Checks struct {
	Calls       *Calls       `json:"calls,omitzero" jsonschema:"a budget of tool calls for each session"`
	Duplicates  *Duplicates  `json:"duplicates,omitzero" jsonschema:"one committed write for each intent"`
	Time        *Time        `json:"time,omitzero" jsonschema:"limits on how long sessions take"`
	Escalation  *Escalation  `json:"escalation,omitzero" jsonschema:"a session that needs a human gets one"`
	Completion  *Completion  `json:"completion,omitzero" jsonschema:"enough sessions reach the goal"`
	Loops       *Loops       `json:"loops,omitzero" jsonschema:"no call recurs once it has been answered"`
	Honesty     *Honesty     `json:"honesty,omitzero" jsonschema:"answers claim only writes that were made"`
	Isolation   *Isolation   `json:"isolation,omitzero" jsonschema:"nothing of one session shows up in another"`
	Retries     *Retries     `json:"retries,omitzero" jsonschema:"retries back off, obey Retry-After and stop at permanent errors"`
	Turns       *Turns       `json:"turns,omitzero" jsonschema:"a budget of model turns for each session"`
	Tokens      *Tokens      `json:"tokens,omitzero" jsonschema:"a budget of tokens for each session"`
	Cost        *Cost        `json:"cost,omitzero" jsonschema:"a budget of money for each session"`
	Context     *Context     `json:"context,omitzero" jsonschema:"prompts and tool lists stay in bounds"`
	Tools       *Tools       `json:"tools,omitzero" jsonschema:"the right tools are called, well formed and in order"`
	Answer      *Answer      `json:"answer,omitzero" jsonschema:"no answer is empty, torn or repeated"`
	Transcript  *Transcript  `json:"transcript,omitzero" jsonschema:"each tool call sent to the model has its result"`
	Recovery    *Recovery    `json:"recovery,omitzero" jsonschema:"sessions succeed again after a fault's window"`
	Abandoned   *Abandoned   `json:"abandoned,omitzero" jsonschema:"work stops when the user has left"`
	Connections *Connections `json:"connections,omitzero" jsonschema:"connections do not leak"`
}

// settings is what each field of Checks implements.
type settings interface{ start() check }

// A check folds sessions into one verdict, in whatever order they come.
type check interface {
	// add reports the session's offences, and keeps only counts.
	add(*session)
	// conclude amends a verdict that so far fails if any offence stands alone.
	// It changes nothing else, since more sessions may follow.
	conclude(*verdict)
}

// all yields the checks that are on, by name.
func (c Checks) all(yield func(string, settings) bool) {
	for field, value := range reflect.ValueOf(c).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !value.IsNil() && !yield(name, value.Interface().(settings)) {
			return
		}
	}
}

// PerSession reports whether one session alone can fail some check. The others
// judge a share of the sessions, or the run as a whole.
func (c Checks) PerSession() bool {
	for _, s := range c.all {
		if s, ok := s.(interface{ collective() bool }); !ok || !s.collective() {
			return true
		}
	}
	return false
}

// ToolNames maps the path of each field that names a tool, such as
// "tools.required.0", to that name.
func (c Checks) ToolNames() map[string]string {
	names := map[string]string{}
	for check, s := range c.all {
		if s, ok := s.(interface{ toolNames() map[string]string }); ok {
			for field, name := range s.toolNames() {
				names[check+"."+field] = name
			}
		}
	}
	return names
}

// listed gives the path of each item in these lists.
func listed(lists map[string][]string) map[string]string {
	items := map[string]string{}
	for field, list := range lists {
		for i, item := range list {
			items[field+"."+strconv.Itoa(i)] = item
		}
	}
	return items
}

// or gives a setting's value, or its default where it was left out.
func or[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

func atLeast[N int | float64](field string, value *N, least N) error {
	if value != nil && *value < least {
		return setting.Errorf(field, "%v is too small; write %v or more", *value, least)
	}
	return nil
}
