package assert

import "github.com/badday/badday/results"

// Turns is a budget of the model's replies for each message.
type Turns struct {
	Max *int `json:"max,omitzero" jsonschema:"replies from the model; 10 by default"`
}

// Validate refuses impossible settings.
func (t Turns) Validate() error { return atLeast("max", t.Max, 0) }

var overTurns = cause{"over the turn cap", "Cap the model's turns, and at the cap answer with what is known and ask for a human."}

func (t *Turns) start() check {
	return &turnBudget{budget{
		cause: overTurns, unit: "model turn", limit: float64(or(t.Max, 10)),
		calls: toModel, price: func(c *results.Call) float64 { return float64(oneIf(c.Answered())) },
	}}
}

type turnBudget struct{ budget }

func (k *turnBudget) conclude(r *run, v *verdict) {
	k.show(v)
	v.doubt(k.tippedBy(r.strayRequests(), float64(r.strayRequests())), r.noModel())
}
