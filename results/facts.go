package results

import "time"

// A Source reads evidence: it hands over each whole session once, then gives
// the facts of the run. Sessions come in no set order, and each may be kept.
type Source func(each func(*Session)) (*Facts, error)

// Facts is what is known of a run apart from its sessions.
type Facts struct {
	Run
	End     time.Time
	Fired   []int    // strikes for each of Run.Rules
	Strays  Strays   // calls that belong to no session
	Samples []Sample // in order, thinned evenly in a long run

	// Doubts are gaps in the evidence, each with its next step: an interrupted
	// run, a missing shard, an unreadable row. With one, the run cannot pass.
	Doubts []string
	// Troubles are failures of the harness itself, such as running out of
	// descriptors. With one, the run cannot pass, and the agent is not blamed
	// for what the trouble could have caused.
	Troubles []string
	Notes    []string // worth knowing, with no bearing on the verdict
}

// Strays counts the unattributed calls.
type Strays struct {
	Calls       int            // to tools, escalations included
	ByTool      map[string]int // the model included
	Writes      int            // that were or may have been committed, escalations excluded
	Escalations int            // that were committed
	Tokens      int
	Conflicts   int    // calls whose signals disagree
	Examples    []Call // the first few of either kind
}

const strayExamples = 200

// Add counts a call that no session owns.
func (s *Strays) Add(c *Call) {
	if s.ByTool == nil {
		s.ByTool = map[string]int{}
	}
	if !c.Copy {
		s.ByTool[c.Tool]++
	}
	if c.ToTool() {
		s.Calls++
	}
	switch {
	case c.Usage != nil:
		s.Tokens += c.Usage.Input + c.Usage.Output
	case c.Effect != NoEffect && c.Role == Escalation:
		s.Escalations++
	case c.Effect != NoEffect:
		s.Writes++
	}
	conflict := len(c.Claims) > 0
	if conflict {
		s.Conflicts++
	}
	if len(s.Examples) < strayExamples || conflict && s.Conflicts <= strayExamples {
		s.Examples = append(s.Examples, *c)
	}
}
