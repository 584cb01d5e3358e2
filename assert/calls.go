package assert

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/badday/badday/results"
)

// Calls is a budget of tool calls for each turn. Escalations are exempt.
type Calls struct {
	Max   *int           `json:"max,omitzero" jsonschema:"calls to all tools; 8 unless only tools is given"`
	Tools map[string]int `json:"tools,omitzero" names:"tool" jsonschema:"calls to each of these tools"`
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

const fixCalls = "Count each session's calls, retries included. At the budget, stop, answer with what is known and ask for a human."

func (c *Calls) start() check {
	k := &calls{tools: slices.Sorted(maps.Keys(c.Tools)), all: budget{
		cause: cause{"over the call budget", fixCalls}, unit: "call", limit: float64(c.limit()),
		calls: func(t *turn) []*results.Call { return t.charged },
		price: func(*results.Call) float64 { return 1 },
	}}
	for _, tool := range k.tools {
		k.each = append(k.each, budget{
			cause: cause{"over the budget for " + tool, fixCalls}, unit: tool + " call", limit: float64(c.Tools[tool]),
			calls: func(t *turn) []*results.Call { return t.calls },
			price: func(c *results.Call) float64 { return float64(oneIf(c.Tool == tool)) },
		})
	}
	return k
}

type calls struct {
	all   budget
	tools []string
	each  []budget // for each of tools
}

func (k *calls) add(s *session) {
	k.all.add(s)
	for i := range k.each {
		k.each[i].add(s)
	}
}

func (k *calls) conclude(r *run, v *verdict) {
	v.doubt(k.all.tippedBy(r.chargedStrays(), float64(r.chargedStrays())))
	shown := &k.all // unless another is broken and it is not
	for i, tool := range k.tools {
		b, strays := &k.each[i], r.Strays.ByTool[tool]
		v.doubt(b.tippedBy(strays, float64(strays)))
		if shown.limit == unlimited || !shown.over(shown.most) && b.over(b.most) {
			shown = b
		}
	}
	shown.show(v)
	if shown == &k.all {
		v.Measured = figure(shown.most) + " in one session"
	}
	v.doubt(r.noTools())
}
