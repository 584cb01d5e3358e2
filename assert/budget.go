package assert

import "github.com/badday/badday/results"

// A budget limits what the calls of one turn add up to.
type budget struct {
	cause       cause
	unit        string
	limit, most float64
}

// over forgives the noise of adding floats, and no more.
func (b *budget) over(amount float64) bool { return amount > b.limit*(1+1e-12) }

func (b *budget) broken() bool { return b.over(b.most) }

func (b *budget) words(amount float64) string {
	if b.unit == "" {
		return figure(amount)
	}
	return figure(amount) + " " + plural(int(amount), b.unit)
}

// spend charges a session, and marks the calls that it made beyond the budget.
func (b *budget) spend(s *session, price func(*results.Call) float64) {
	var most float64
	var beyond []uint64
	for i := range s.turns {
		var spent float64
		for _, c := range s.turns[i].calls {
			amount := price(c)
			if spent += amount; amount > 0 && b.over(spent) {
				beyond = append(beyond, c.ID)
			}
		}
		most = max(most, spent)
	}
	b.most = max(b.most, most)
	if beyond != nil {
		o := s.offend(b.cause, nil, "%s against a budget of %s", b.words(most), figure(b.limit))
		o.Calls, o.weight = beyond, most
	}
}

func (b *budget) show(v *verdict) {
	v.Value, v.Limit = b.most, b.limit
	v.Measured, v.Rule = b.words(b.most)+" in one session", "max "+figure(b.limit)
	v.clean("at most %s", v.Measured)
}

// doubtStrays asks whether unattributed calls of this total would break the
// budget if all were the busiest session's.
func (b *budget) doubtStrays(v *verdict, calls int, amount float64) {
	v.doubtStrays(b.over(b.most+amount), calls)
}
