// Package assert says what must hold. A Judge folds sessions into verdicts,
// whether they come from a live run, a saved one or a production log.
//
// The judge measures each session once (session.go), and shows it to every
// check, which reports its offences (tally.go). At the end each check weighs
// the run (run.go) and fills in a verdict (verdict.go). Gaps in the evidence
// (gaps.go) then keep that from passing or from failing.
//
// To add a check, write one file like transcript.go, and give it a line in Checks.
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

// settings is what each field of Checks implements. It may also have Validate,
// for the scenario's loader, and collective, for PerSession.
type settings interface{ start() check }

// A check folds sessions into one verdict, in whatever order they come.
type check interface {
	// add reports the session's offences, and keeps only counts.
	add(*session)
	// conclude amends a verdict that so far fails if any offence stands alone.
	// It changes nothing else, since more sessions may follow.
	conclude(*run, *verdict)
}

// all yields the checks that are on, by name.
func (c Checks) all(yield func(string, settings) bool) {
	for field, value := range reflect.ValueOf(c).Fields() {
		if !value.IsNil() && !yield(key(field), value.Interface().(settings)) {
			return
		}
	}
}

// key gives a field's name in a scenario.
func key(field reflect.StructField) string {
	return strings.TrimSuffix(field.Tag.Get("json"), ",omitzero")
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

// ToolNames maps the path of each setting that names a tool, such as
// "tools.required.0", to that name. Such settings have the tag names:"tool".
func (c Checks) ToolNames() map[string]string {
	names := map[string]string{}
	for check, s := range c.all {
		for field, value := range reflect.ValueOf(s).Elem().Fields() {
			if field.Tag.Get("names") != "tool" || value.IsZero() {
				continue
			}
			path := check + "." + key(field)
			switch value := value.Interface().(type) {
			case string:
				names[path] = value
			case []string:
				for i, tool := range value {
					names[path+"."+strconv.Itoa(i)] = tool
				}
			case map[string]int:
				for tool := range value {
					names[path+"."+tool] = tool
				}
			}
		}
	}
	return names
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
