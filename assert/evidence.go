package assert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

// mostNames bounds the sets of names that an agent can add to at will.
const mostNames = 200

// seen counts what the sessions held, whichever checks are on.
type seen struct {
	totals       results.Totals
	times, spans results.Durations       // of sessions whose end was seen, and of the others
	tools        map[string]results.Role // that were called

	sessions int
	unseen   int // sessions whose end was not seen
	goalless int
	handed   int // sessions that got another's write
	texts    int // answers with any text
	calls    int // to tools
	requests int // to the model
	real     bool

	astray  int // calls to a route that no tool has
	misfits int
	misfit  string // the error of one
}

func (n *seen) add(s *session) {
	n.sessions++
	n.unseen += oneIf(s.unseen)
	if why := misfit(s.Session); why != "" {
		n.misfits, n.misfit = n.misfits+1, strings.Clone(why)
	}
	n.goalless += oneIf(s.goalless)
	n.handed += oneIf(s.handed != nil)
	for i := range s.Turns {
		n.texts += oneIf(s.Turns[i].Answer != "")
	}
	for i := range s.Calls {
		switch c := &s.Calls[i]; {
		case c.ToTool():
			n.calls++
			n.astray += oneIf(c.Problem == results.UnknownTool && strings.Contains(c.Tool, " /"))
			if _, known := n.tools[c.Tool]; !known && len(n.tools) < mostNames {
				n.tools[strings.Clone(c.Tool)] = c.Role
			}
		case !c.Copy:
			n.requests++
			n.real = n.real || c.Usage != nil && c.Usage.Real
		}
	}
	if s.Score.Ended {
		n.times.Add(s.Score.Time)
	} else {
		n.spans.Add(s.Score.Time)
	}
	n.totals.Calls[s.Score.Calls]++
	n.totals.Duplicates += s.Score.Duplicates
	n.totals.Possible += s.Score.Possible
	n.totals.Tokens += s.Score.Tokens
	n.totals.Cost += s.Score.Cost
	n.totals.Completed += oneIf(s.Score.Completed)
	n.totals.Escalated += oneIf(s.Score.Escalated)
}

// A run is all that a check may weigh beside its own counts.
type run struct {
	*results.Facts
	*seen
	*terms
}

func (r *run) imported() bool { return r.Origin == results.Imported }

// unwired reports that no tool was called, most likely since the agent's tools are elsewhere.
func (r *run) unwired() bool { return r.calls-r.astray+r.Strays.Calls == 0 }

// textless reports that a log holds the sessions' ends, if at all, without their words.
func (r *run) textless() bool { return r.imported() && r.texts == 0 }

func (r *run) fired(rule int) bool { return rule < len(r.Fired) && r.Fired[rule] > 0 }

func (r *run) model() string {
	switch {
	case r.requests+r.Strays.ByTool[results.Model] == 0:
		return "unseen"
	case r.real || r.imported() || r.strayed(func(c *results.Call) bool { return c.Usage != nil && c.Usage.Real }) > 0:
		return "real"
	}
	return "mock"
}

// evidence is the check on the run itself: what keeps it from passing, whatever the agent did.
func (r *run) evidence(checks int, crash string) results.Check {
	v := verdict{run: r, Check: results.Check{Name: "evidence", Verdict: results.Pass, Rule: "no gaps"}}
	gap := func(when bool, why, fix string) {
		if when {
			v.Value++
			v.doubt(true, why, fix)
		}
	}
	for _, trouble := range r.Troubles {
		gap(true, "badday itself had trouble: "+trouble, fixTrouble)
	}
	for _, doubt := range r.Doubts {
		gap(true, doubt, "")
	}
	gap(crash != "", "badday could not measure a session: "+crash, fixCrash)
	gap(r.sessions == 0, "no session was seen", r.fixSessions())
	gap(r.misunderstood(), "no answer could be read: "+r.misfit, fixMisfit)
	gap(r.sessions > 0 && r.unwired(), noTool, r.fixUnwired())
	gap(checks == 0, "no check is on", "Name at least one under checks:, such as duplicates: {}.")
	var idle []string
	for i, rule := range r.Rules {
		if !r.fired(i) && r.Only == 0 {
			idle = append(idle, fmt.Sprintf("%d (%s)", i+1, rule.Name))
		}
	}
	gap(len(idle) > 0, plural(len(idle), "fault rule")+" "+strings.Join(idle, ", ")+" never fired",
		"Run more sessions, raise the rule's chance, or aim it at a tool that the agent calls.")
	if v.Fix == "" {
		v.Fix = "Close the gap in the evidence, and judge it again."
	}
	v.Measured = count(int(v.Value), "gap")
	return v.Check
}

func (r *run) fixSessions() string {
	if r.Origin == results.Served {
		return "Send an X-Session-Id header with each tool call."
	}
	return "Give badday at least one whole session to judge."
}

func (r *run) fixUnwired() string {
	if r.imported() {
		return "Export the tool calls too, or map the column that names the tool under log:."
	}
	if r.misunderstood() {
		return fixMisfit
	}
	if r.astray > 0 {
		return "The agent calls routes that are not declared under tools:; badday doctor writes the entries."
	}
	return "Point the agent's tools at TOOLS_URL or MCP_URL; badday doctor shows what is missing."
}

// toolsSeen lists the tools that were called, of those with a role that fits.
func (r *run) toolsSeen(fits func(results.Role) bool) (names []string) {
	for name, role := range r.tools {
		if fits(role) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
