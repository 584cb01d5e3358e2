package assert

import (
	"errors"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Cost is a budget of money for each message, in the currency of the prices.
type Cost struct {
	Input  float64  `json:"input,omitzero" jsonschema:"the price of a million input tokens"`
	Output float64  `json:"output,omitzero" jsonschema:"the price of a million output tokens"`
	Max    *float64 `json:"max,omitzero" jsonschema:"the budget; 1 by default"`
}

// Validate refuses impossible settings, and a cost with no prices.
func (c Cost) Validate() error {
	if c.Input == 0 || c.Output == 0 {
		return setting.Errorf("", "cost needs both prices, each for a million tokens; write them like cost: {input: 3, output: 15, max: 0.25}")
	}
	return errors.Join(atLeast("input", &c.Input, 0), atLeast("output", &c.Output, 0), atLeast("max", c.Max, 0))
}

var overCost = cause{"over the cost budget", overTokens.fix}

func (c *Cost) start() check {
	return &tokenBudget{
		perToken: max(c.Input, c.Output) / 1e6,
		budget:   budget{cause: overCost, limit: or(c.Max, 1), calls: toModel, price: c.of},
	}
}

func (c *Cost) of(request *results.Call) float64 {
	if !billed(request) {
		return 0
	}
	return (float64(request.Usage.Input)*c.Input + float64(request.Usage.Output)*c.Output) / 1e6
}
