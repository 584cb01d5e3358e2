package assert

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/badday/badday/results"
)

// evidence is the check on the run itself: what keeps it from passing, whatever the agent did.
func (r *run) evidence(checks int, crash string) results.Check {
	v := verdict{Check: results.Check{Name: "evidence", Verdict: results.Pass, Rule: "no gaps"}}
	for _, trouble := range r.Troubles {
		v.doubt(gap{why: "badday itself had trouble: " + trouble, fix: fixTrouble})
	}
	for _, doubt := range r.Doubts {
		v.doubt(gap{why: doubt})
	}
	v.doubt(
		crashed("badday could not measure a session", crash),
		r.noSessions(),
		gapIf(r.misunderstood(), "no answer could be read: "+r.misfit, fixMisfit),
		r.noTools().when(r.sessions > 0),
		gapIf(checks == 0, "no check is on", "Name at least one under checks:, such as duplicates: {}."),
		r.idleRules().when(r.Only == 0), // one session need not meet every fault
	)
	v.settle()
	v.Value, v.Measured = float64(len(v.doubts)), count(len(v.doubts), "gap")
	v.Fix = cmp.Or(v.Fix, "Close the gap in the evidence, and judge it again.")
	return v.Check
}

func (r *run) idleRules() gap {
	var idle []string
	for i, rule := range r.Rules {
		if !r.fired(i) {
			idle = append(idle, fmt.Sprintf("%d (%s)", i+1, rule.Name))
		}
	}
	return gapIf(len(idle) > 0, plural(len(idle), "fault rule")+" "+strings.Join(idle, ", ")+" never fired",
		"Run more sessions, raise the rule's chance, or aim it at a tool that the agent calls.")
}
