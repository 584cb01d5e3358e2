package assert

import (
	"fmt"

	"github.com/badday/badday/results"
)

// Context limits the largest prompt, and fails state that piles up in requests to the model.
type Context struct {
	Max *int `json:"max,omitzero" jsonschema:"tokens in one prompt; 100000 by default"`
}

// Validate refuses impossible settings.
func (c Context) Validate() error { return atLeast("max", c.Max, 0) }

func (c *Context) start() check { return &contextSize{max: or(c.Max, 100_000)} }

var (
	largePrompt   = cause{"a prompt over the limit", "Trim large tool results and old steps before they reach the model."}
	repeatedTools = cause{"a tool was offered twice", "Build the tool list anew for each request; do not append to it."}
	growingTools  = cause{"the tool list kept growing", repeatedTools.fix}
	swelling      = cause{"the prompt grew on each retry", "Resend a refused request as it was; append neither the message nor the error again."}
)

type contextSize struct{ max, largest, unmetered int }

func (k *contextSize) add(s *session) {
	var last *results.Call
	var largest, tools, grown, swollen int
	var over []uint64
	for i := range s.Calls {
		c := &s.Calls[i]
		u := c.Usage
		k.unmetered += oneIf(c.Tool == results.Model && c.Answered() && or(u, results.Usage{}).Input == 0)
		if u == nil {
			continue
		}
		largest = max(largest, u.Input)
		if u.Input > k.max {
			over = append(over, c.ID)
		}
		if u.RepeatedTools > 0 {
			s.offend(repeatedTools, c, "%d of the %d tools offered repeat a name", u.RepeatedTools, u.Tools)
		}
		// Either may grow once for good reason: a handoff, or a note on what went wrong.
		if tools > 0 && u.Tools > tools {
			if grown++; grown > 1 {
				s.offend(growingTools, c, "the tool list grew again, to %d", u.Tools)
			}
		}
		if last == nil || last.Answered() || last.Turn != c.Turn || !follows(c, last) || u.Input <= last.Usage.Input {
			swollen = 0
		} else if swollen++; swollen > 1 {
			s.offend(swelling, c, "a failed request came back larger again, at %d tokens", u.Input)
		}
		last, tools = c, max(tools, u.Tools)
	}
	k.largest = max(k.largest, largest)
	if over != nil {
		o := s.offend(largePrompt, nil, "a prompt held %d tokens against a limit of %d", largest, k.max)
		o.Calls, o.weight = over, float64(largest)
	}
}

func (k *contextSize) conclude(v *verdict) {
	largest := k.largest
	for _, c := range v.Strays.Examples {
		largest = max(largest, or(c.Usage, results.Usage{}).Input)
	}
	v.Value, v.Limit = float64(largest), float64(k.max)
	v.Measured, v.Rule = count(largest, "token")+" in one prompt", fmt.Sprint("max ", k.max)
	if len(v.Causes) == 1 && v.tally.causes[swelling] > 0 {
		// A request that succeeded in between would clear it.
		v.excuseStrays(v.tally.firm, v.Strays.ByTool[results.Model])
	}
	v.failStrays(largePrompt, func(c *results.Call) bool { return c.Usage != nil && c.Usage.Input > k.max })
	v.failStrays(repeatedTools, func(c *results.Call) bool { return c.Usage != nil && c.Usage.RepeatedTools > 0 })
	v.clean("at most %s, and nothing piled up", v.Measured)
	v.blindTo("the tools that were offered")
	v.doubtStrays(true, v.Strays.ByTool[results.Model])
	v.needsUsage(k.unmetered)
	v.needsModel()
}
