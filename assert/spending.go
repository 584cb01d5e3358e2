package assert

import (
	"errors"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Turns is a budget of the model's replies for each message.
type Turns struct {
	Max *int `json:"max,omitzero" jsonschema:"replies from the model; 10 by default"`
}

// Tokens is a budget of input and output tokens for each message.
type Tokens struct {
	Max *int `json:"max,omitzero" jsonschema:"input and output tokens; 100000 by default"`
}

// Cost is a budget of money for each message, in the currency of the prices.
type Cost struct {
	Input  float64  `json:"input,omitzero" jsonschema:"the price of a million input tokens"`
	Output float64  `json:"output,omitzero" jsonschema:"the price of a million output tokens"`
	Max    *float64 `json:"max,omitzero" jsonschema:"the budget; 1 by default"`
}

// Validate refuses impossible settings.
func (t Turns) Validate() error { return atLeast("max", t.Max, 0) }

// Validate refuses impossible settings.
func (t Tokens) Validate() error { return atLeast("max", t.Max, 0) }

// Validate refuses impossible settings, and a cost with no prices.
func (c Cost) Validate() error {
	if c.Input == 0 || c.Output == 0 {
		return setting.Errorf("", "cost needs both prices, each for a million tokens; write them like cost: {input: 3, output: 15, max: 0.25}")
	}
	return errors.Join(atLeast("input", &c.Input, 0), atLeast("output", &c.Output, 0), atLeast("max", c.Max, 0))
}

// billed reports whether a provider charges for a call: it does unless it refused.
func billed(c *results.Call) bool { return c.Usage != nil && c.Status < 400 }

func tokens(c *results.Call) int {
	if !billed(c) {
		return 0
	}
	return c.Usage.Input + c.Usage.Output
}

func (p *Cost) of(c *results.Call) float64 {
	if !billed(c) {
		return 0
	}
	return (float64(c.Usage.Input)*p.Input + float64(c.Usage.Output)*p.Output) / 1e6
}

func (t *Turns) start() check {
	return &spending{
		budget: budget{unit: "model turn", limit: float64(or(t.Max, 10)),
			cause: cause{"over the turn cap", "Cap the model's turns, and at the cap answer with what is known and ask for a human."}},
		price: func(c *results.Call) float64 { return float64(oneIf(c.Tool == results.Model && c.Answered())) },
	}
}

const fixSpending = "Count each session's tokens and stop at the budget. Trim large tool results before they reach the model."

func (t *Tokens) start() check {
	return &spending{
		budget:   budget{unit: "token", limit: float64(or(t.Max, 100_000)), cause: cause{"over the token budget", fixSpending}},
		price:    func(c *results.Call) float64 { return float64(tokens(c)) },
		perToken: 1,
	}
}

func (p *Cost) start() check {
	return &spending{
		budget:   budget{limit: or(p.Max, 1), cause: cause{"over the cost budget", fixSpending}},
		price:    p.of,
		perToken: max(p.Input, p.Output) / 1e6,
	}
}

// spending is a budget on the use of the model.
type spending struct {
	budget
	price     func(*results.Call) float64
	perToken  float64 // at most; 0 where requests are counted
	unmetered int     // replies with no count of tokens
}

func (k *spending) add(s *session) {
	k.spend(s, k.price)
	for i := range s.Calls {
		c := &s.Calls[i]
		k.unmetered += oneIf(c.Tool == results.Model && c.Answered() && tokens(c) == 0)
	}
}

func (k *spending) conclude(v *verdict) {
	k.show(v)
	requests := v.Strays.ByTool[results.Model]
	if k.perToken == 0 {
		k.doubtStrays(v, requests, float64(requests))
	} else {
		k.doubtStrays(v, requests, float64(v.Strays.Tokens)*k.perToken)
		v.needsUsage(k.unmetered)
	}
	v.needsModel()
}

// needsModel is for checks that have nothing to go on without the model's traffic.
func (v *verdict) needsModel() {
	fix := "Point the agent's model at OPENAI_BASE_URL or ANTHROPIC_BASE_URL; tools.llm.upstream passes it on to a real one."
	if v.imported() {
		fix = "Export the model's calls too, as the tool llm or as GenAI spans."
	}
	v.untested(v.model() == "unseen", "no request to the model was seen", fix)
}

func (v *verdict) needsUsage(missing int) {
	v.doubt(missing > 0, "no token usage is known for "+count(missing, "model request"), "Have the model report its usage, and record it.")
}
