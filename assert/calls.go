package assert

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/badday/badday/results"
)

// Calls is a budget of tool calls for each turn. Escalations are exempt.
type Calls struct {
	Max   *int           `json:"max,omitzero" jsonschema:"calls to all tools; 8 unless only tools is given"`
	Tools map[string]int `json:"tools,omitzero" jsonschema:"calls to each of these tools"`
}

// Validate refuses impossible settings.
func (c Calls) Validate() error {
	err := atLeast("max", c.Max, 0)
	for _, tool := range slices.Sorted(maps.Keys(c.Tools)) {
		err = errors.Join(err, atLeast("tools."+tool, new(c.Tools[tool]), 0))
	}
	return err
}

const unlimited = math.MaxInt32

func (c *Calls) limit() int {
	if c == nil || c.Max == nil && len(c.Tools) > 0 {
		return unlimited
	}
	return or(c.Max, 8)
}

func (c *Calls) toolNames() map[string]string {
	names := map[string]string{}
	for tool := range c.Tools {
		names["tools."+tool] = tool
	}
	return names
}

func (c *Calls) start() check {
	const fix = "Count each session's calls, retries included. At the budget, stop, answer with what is known and ask for a human."
	check := &calls{all: budget{cause: cause{"over the call budget", fix}, unit: "call", limit: float64(c.limit())}}
	for _, tool := range slices.Sorted(maps.Keys(c.Tools)) {
		check.tools = append(check.tools, tool)
		check.each = append(check.each, budget{cause: cause{"over the budget for " + tool, fix}, unit: tool + " call", limit: float64(c.Tools[tool])})
	}
	return check
}

type calls struct {
	all   budget
	tools []string
	each  []budget
}

func (k *calls) add(s *session) {
	k.all.spend(s, func(c *results.Call) float64 { return float64(oneIf(s.charged(c))) })
	for i, tool := range k.tools {
		k.each[i].spend(s, func(c *results.Call) float64 { return float64(oneIf(c.Tool == tool && !c.Copy)) })
	}
}

func (k *calls) conclude(v *verdict) {
	// The figure shown is that of a broken budget, if there is one.
	shown := &k.all
	for i := range k.each {
		if shown.limit == unlimited || !shown.broken() && k.each[i].broken() {
			shown = &k.each[i]
		}
	}
	shown.show(v)
	if shown == &k.all {
		v.Measured = fmt.Sprint(shown.most, " in one session")
	}
	k.all.doubtStrays(v, v.chargedStrays(), float64(v.chargedStrays()))
	for i, tool := range k.tools {
		k.each[i].doubtStrays(v, v.Strays.ByTool[tool], float64(v.Strays.ByTool[tool]))
	}
	v.needsTools()
}
