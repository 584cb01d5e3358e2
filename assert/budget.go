package assert

import "github.com/badday/badday/results"

// A budget limits what the calls of one turn add up to.
type budget struct {
	cause cause
	unit  string // empty for money
	limit float64
	calls func(*turn) []*results.Call // that may cost something
	price func(*results.Call) float64

	most float64 // in any turn so far
}

func toModel(t *turn) []*results.Call { return t.requests }

// over forgives the noise of adding floats, and no more.
func (b *budget) over(amount float64) bool { return amount > b.limit*(1+1e-12) }

func (b *budget) words(amount float64) string {
	if b.unit == "" {
		return figure(amount)
	}
	return count(int(amount), b.unit)
}

// add charges a session, and marks the calls that it made beyond the budget.
func (b *budget) add(s *session) {
	var most float64
	var beyond []*results.Call
	for t := range s.eachTurn {
		var spent float64
		for _, c := range b.calls(t) {
			amount := b.price(c)
			if spent += amount; amount > 0 && b.over(spent) {
				beyond = append(beyond, c)
			}
		}
		most = max(most, spent)
	}
	b.most = max(b.most, most)
	if beyond != nil {
		s.offend(b.cause, b.words(most)+" against a budget of "+figure(b.limit), beyond...).weight = most
	}
}

// show makes the budget the verdict's figure.
func (b *budget) show(v *verdict) {
	v.Value, v.Limit = b.most, b.limit
	v.Measured, v.Rule = b.words(b.most)+" in one session", "max "+figure(b.limit)
	v.allWell = "at most " + v.Measured
}

// tippedBy is for strays of this total price, if they would break the budget
// were all the busiest session's.
func (b *budget) tippedBy(strays int, price float64) gap {
	return unattributed(strays).when(b.over(b.most + price))
}
