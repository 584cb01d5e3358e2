package assert

// A truth is what the evidence says of a claim.
type truth int8

const (
	no truth = iota
	maybe
	yes
)

func sure(is bool) truth {
	if is {
		return yes
	}
	return no
}

func (a truth) and(b truth) truth { return min(a, b) }

func (a truth) or(b truth) truth { return max(a, b) }

func (a truth) not() truth { return yes - a }
