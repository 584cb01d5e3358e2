package inject

import (
	"slices"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// crash kills the agent once its write has committed, before it hears of that.
// A session does so once, or an agent with no key would never get to its end.
func crash(s *strike) exchange.Reply {
	reply, kill := s.next(), s.session.in.Crash
	if reply.Effect != results.Created || kill == nil {
		return reply
	}
	if _, again := s.session.memory.LoadOrStore(s.Kind, true); again || !kill() {
		return reply
	}
	reply.Fate, reply.Hold = results.Dropped, 0
	return s.fired(reply, 0)
}

// Kills reports whether the rule needs Injector.Crash.
func (r Rule) Kills() bool { return r.Kind == "crash" }

// Interrupted gives the faults of a turn that so many crashes cut short, in whichever session they struck.
func Interrupted(crashes int) []results.Fault {
	return slices.Repeat([]results.Fault{{Kind: "crash"}}, crashes)
}
