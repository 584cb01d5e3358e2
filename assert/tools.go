package assert

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Tools fails unknown tools and malformed arguments, and whatever its lists ask.
type Tools struct {
	Required  []string `json:"required,omitzero" names:"tool" jsonschema:"tools that every session must call"`
	Forbidden []string `json:"forbidden,omitzero" names:"tool" jsonschema:"tools that no session may call"`
	Order     []string `json:"order,omitzero" names:"tool" jsonschema:"each of these may be called only once the one before it has answered"`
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

	lacking int // sessions that a call which was not seen could clear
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
		if why := k.wrong(c); why.name != "" {
			wrong = true
			s.offend(why, fmt.Sprintf("%.80s: %.200s", c.Tool, cmp.Or(c.Error, why.name)), c)
		}
		if step := slices.Index(k.Order, c.Tool); step >= 0 && !c.Copy {
			k.step(s, step, c)
		}
	}
	k.require(s)
	k.lacking += oneIf(len(s.found) > 0 && !wrong)
}

// step judges a call to the tool at place i of Order.
func (k *toolUse) step(s *session, i int, c *results.Call) {
	if i > 0 && (k.answered[i-1].IsZero() || k.answered[i-1].After(c.Start)) {
		s.offend(outOfOrder, c.Tool+" was called before "+k.Order[i-1]+" had answered", c)
	}
	// The end is noted just after the reply leaves, so the next call may seem to precede it.
	if at := c.End().Add(-c.Took/10 - c.Lag); c.Answered() && (k.answered[i].IsZero() || at.Before(k.answered[i])) {
		k.answered[i] = at
	}
}

func (k *toolUse) require(s *session) {
	// To stop at a lasting failure and fetch a human is sound.
	if s.ending == results.HungUp || s.escalated == yes && s.faulted() {
		return
	}
	for _, tool := range k.Required {
		if s.made(func(c *results.Call) bool { return c.Tool == tool && c.Problem == "" }) {
			continue
		}
		if s.ending == results.Unseen && len(s.Turns) > 0 {
			k.unseen++
			return
		}
		s.offend(skippedTool, tool+" was never called")
	}
}

func (k *toolUse) conclude(r *run, v *verdict) {
	for _, why := range []cause{forbiddenTool, unknownTool, malformed} {
		v.failStrays(r, why, func(c *results.Call) bool { return k.wrong(c) == why })
	}
	v.allWell = fmt.Sprint("no wrong call among ", r.calls+r.Strays.Calls) + r.caveat("which were unknown or malformed")
	v.doubt(
		r.notInLog("which calls were unknown or malformed").when(len(k.Required)+len(k.Forbidden)+len(k.Order) == 0),
		r.noEnd(k.unseen),
		unattributed(r.straysToTools(func(c *results.Call) bool { return slices.Index(k.Order, c.Tool) > 0 })),
		r.noTools())

	if k.lacking < v.tally.firm || r.keptStrays(func(c *results.Call) bool { return k.wrong(c).name != "" }) > 0 {
		return // nothing excuses a wrong call
	}
	clears := func(c *results.Call) bool {
		return slices.Contains(k.Required, c.Tool) || slices.Contains(k.Order, c.Tool) || r.human.calledBy(c) || struck(c)
	}
	v.excuse(
		clearing(k.lacking, r.straysToTools(clears)+r.straysTo(results.Model, clears)),
		r.noTools().when(!k.prose), // where a fault of the model's kept every session from its tools, they were skipped
		r.trouble())
}
