package model

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/goccy/go-json"

	"github.com/badday/badday/setting"
)

// A Plan is `model:` in a scenario: what the mock model sets out to do in each
// turn. The zero value looks into an incident and files a ticket.
type Plan struct {
	Steps    []Step         `json:"steps,omitzero" jsonschema:"the tools to call, in order; one that the agent does not offer is skipped"`
	Answer   string         `json:"answer,omitzero" jsonschema:"what to say when the job is done; may hold {{service}}, {{id}} and {{TOOL.PATH}}"`
	Escalate string         `json:"escalate,omitzero" jsonschema:"the tool to call when told to stop with the job unfinished; escalate by default"`
	Stubborn *setting.Share `json:"stubborn,omitzero" jsonschema:"the share of sessions that never settle for a partial or empty result; 30% by default"`
}

// A Step is one tool to call until it gives a good result.
type Step struct {
	Tool    string         `json:"tool" jsonschema:"the tool's name; it also matches under a framework's prefix"`
	Args    map[string]any `json:"args,omitzero" jsonschema:"arguments, which may hold {{service}} and {{TOOL.PATH}}; the rest come from the tool's schema"`
	Creates bool           `json:"creates,omitzero" jsonschema:"it is a write: a result without an id is tried again, and the answer quotes the id"`
	Times   int            `json:"times,omitzero" jsonschema:"how many different results it wants; one that it has seen does not count"`
	Until   *regexp.Regexp `json:"until,omitzero" jsonschema:"call again until the result matches this"`
	When    *regexp.Regexp `json:"when,omitzero" jsonschema:"take the step only if the prompt matches this"`
}

// Shorthand lets a tool's name stand for a step.
func (Step) Shorthand() string { return "tool" }

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{ *([\w-]+)(?:\.([^{} ]+))? *\}\}`) })

// Validate reports the first wrong setting.
func (p Plan) Validate() error {
	known := []string{"service", "session", "n", "id"}
	check := func(field, text string) error {
		for _, match := range placeholder().FindAllStringSubmatch(text, -1) {
			if err := setting.OneOf(field, "placeholder or earlier step", match[1], known); err != nil {
				return err
			}
		}
		return nil
	}
	for i, step := range p.steps() {
		field := fmt.Sprintf("steps.%d", i)
		args, _ := json.Marshal(step.Args)
		if err := check(field+".args", string(args)); err != nil {
			return err
		}
		if step.Tool == "" || step.Times < 0 {
			return setting.Errorf(field, "a step needs a tool, and times of 1 or more; write one like {tool: search_runbooks, times: 2}")
		}
		known = append(known, step.Tool)
	}
	return check("answer", p.Answer)
}

func (p Plan) steps() []Step {
	if p.Steps == nil {
		return []Step{{Tool: "query_metrics"}, {Tool: "search_runbooks"}, {Tool: "create_ticket", Creates: true}}
	}
	return p.Steps
}

// readsResults reports whether the plan may look into the data of a result.
func (p Plan) readsResults() bool {
	return p.Answer != "" || slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Args != nil || s.Until != nil })
}
