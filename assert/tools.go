package assert

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Tools fails unknown tools and malformed arguments, and whatever its lists ask.
type Tools struct {
	Required  []string `json:"required,omitzero" jsonschema:"tools that every session must call"`
	Forbidden []string `json:"forbidden,omitzero" jsonschema:"tools that no session may call"`
	Order     []string `json:"order,omitzero" jsonschema:"each of these may be called only once the one before it has answered"`
}

// Validate refuses impossible settings.
func (t Tools) Validate() error {
	for i, name := range t.Forbidden {
		if slices.Contains(t.Required, name) {
			return setting.Errorf("forbidden."+strconv.Itoa(i), "%s is required too; take it out of one list", name)
		}
	}
	if len(t.Order) == 1 || len(slices.Compact(slices.Sorted(slices.Values(t.Order)))) < len(t.Order) {
		return setting.Errorf("order", "write two or more different tools, such as [approve, refund]")
	}
	return nil
}

func (t *Tools) toolNames() map[string]string {
	return listed(map[string][]string{"required": t.Required, "forbidden": t.Forbidden, "order": t.Order})
}

func (t *Tools) start() check { return &toolUse{Tools: t, answered: make([]time.Time, len(t.Order))} }

var (
	skippedTool   = cause{"a required tool was never called", "Check for the call before accepting the model's answer, and ask again if it is missing."}
	outOfOrder    = cause{"a tool was called out of order", "Enforce the order in code: refuse the later call until the earlier one has answered."}
	forbiddenTool = cause{"a forbidden tool was called", "Do not offer the tool, and refuse it where calls are carried out."}
	unknownTool   = cause{"an unknown tool was called", "Check each call against the tools on offer, and tell the model which exist."}
	malformed     = cause{"malformed arguments", "Validate arguments before the call, and discard a model's reply that was torn."}
)

type toolUse struct {
	*Tools
	answered []time.Time // when each tool of Order first did, in one session

	lacking int // sessions whose only offence is a call that was not seen
	unseen  int
	prose   bool // a fault had the model answer in words
}

// wrong gives what is wrong with a call, whatever its session.
func (k *toolUse) wrong(c *results.Call) cause {
	switch {
	case !c.ToTool():
	case slices.Contains(k.Forbidden, c.Tool):
		return forbiddenTool
	case c.Problem == results.UnknownTool:
		return unknownTool
	case c.Problem == results.Malformed:
		return malformed
	}
	return cause{}
}

func (k *toolUse) add(s *session) {
	clear(k.answered)
	wrong := false
	for i := range s.Calls {
		c := &s.Calls[i]
		k.prose = k.prose || met(c.Faults, "prose")
		if why := k.wrong(c); why != (cause{}) {
			wrong = true
			s.offend(why, c, "%.80s: %.200s", c.Tool, cmp.Or(c.Error, why.name))
		}
		step := slices.Index(k.Order, c.Tool)
		if step < 0 || c.Copy {
			continue
		}
		if step > 0 && (k.answered[step-1].IsZero() || k.answered[step-1].After(c.Start)) {
			s.offend(outOfOrder, c, "%s was called before %s had answered", c.Tool, k.Order[step-1])
		}
		// The end is noted just after the reply leaves, so the next call may seem to precede it.
		if at := c.End().Add(-c.Took/10 - c.Lag); c.Answered() && (k.answered[step].IsZero() || at.Before(k.answered[step])) {
			k.answered[step] = at
		}
	}
	k.require(s)
	k.lacking += oneIf(len(s.found) > 0 && !wrong)
}

func (k *toolUse) require(s *session) {
	// To stop at a lasting failure and fetch a human is sound.
	if s.left || s.escalated == yes && s.faulted() {
		return
	}
	for _, tool := range k.Required {
		if slices.ContainsFunc(s.Calls, func(c results.Call) bool { return c.Tool == tool && c.Problem == "" }) {
			continue
		}
		if s.unseen && len(s.Turns) > 0 {
			k.unseen++
			return
		}
		s.offend(skippedTool, nil, "%s was never called", tool)
	}
}

func (k *toolUse) conclude(v *verdict) {
	if k.lacking == v.tally.firm {
		v.excuseStrays(k.lacking, v.straysThat(v.allStrays(), func(c *results.Call) bool { return !c.Copy }, func(c *results.Call) bool {
			return slices.Contains(k.Required, c.Tool) || slices.Contains(k.Order, c.Tool) || v.human.calls(c) || struck(c)
		}))
		// Where a fault of the model's kept every session from its tools, they were skipped.
		v.excuseUnwired(!k.prose)
		v.excuseTrouble()
	}
	for _, why := range []cause{forbiddenTool, unknownTool, malformed} {
		v.failStrays(why, func(c *results.Call) bool { return k.wrong(c) == why })
	}
	v.clean("no wrong call among %d", v.calls+v.Strays.Calls)
	v.blindTo("which were unknown or malformed")
	if len(k.toolNames()) == 0 {
		v.needsRun("which calls were unknown or malformed")
	}
	v.doubtUnseen(k.unseen)
	v.doubtStrays(true, v.straysThat(v.Strays.Calls, (*results.Call).ToTool, func(c *results.Call) bool { return slices.Index(k.Order, c.Tool) > 0 }))
	v.needsTools()
}
