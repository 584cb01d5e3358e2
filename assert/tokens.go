package assert

import "github.com/badday/badday/results"

// Tokens is a budget of input and output tokens for each message.
type Tokens struct {
	Max *int `json:"max,omitzero" jsonschema:"input and output tokens; 100000 by default"`
}

// Validate refuses impossible settings.
func (t Tokens) Validate() error { return atLeast("max", t.Max, 0) }

var overTokens = cause{"over the token budget", "Count each session's tokens and stop at the budget. Trim large tool results before they reach the model."}

func (t *Tokens) start() check {
	return &tokenBudget{perToken: 1, budget: budget{
		cause: overTokens, unit: "token", limit: float64(or(t.Max, 100_000)),
		calls: toModel, price: func(c *results.Call) float64 { return float64(tokens(c)) },
	}}
}

// billed reports whether a provider charges for a call: it does unless it refused.
func billed(c *results.Call) bool { return c.Usage != nil && c.Status < 400 }

func tokens(c *results.Call) int {
	if !billed(c) {
		return 0
	}
	return c.Usage.Input + c.Usage.Output
}

type tokenBudget struct {
	budget
	perToken float64 // the highest price of one
}

func (k *tokenBudget) conclude(r *run, v *verdict) {
	k.show(v)
	v.doubt(k.tippedBy(r.strayRequests(), float64(r.Strays.Tokens)*k.perToken), r.noUsage(), r.noModel())
}
