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

type contextSize struct{ max, largest int }

func promptSize(c *results.Call) int { return or(c.Usage, results.Usage{}).Input }

func (k *contextSize) tooLarge(c *results.Call) bool { return promptSize(c) > k.max }

func repeatsTools(c *results.Call) bool { return c.Usage != nil && c.Usage.RepeatedTools > 0 }

// swollen reports whether next came after last with more in its prompt.
func swollen(last, next *results.Call) bool {
	return last != nil && promptSize(next) > promptSize(last) && follows(next, last)
}

// The tool list and a failed request may each grow once for good reason: a
// handoff, or a note on what went wrong.
func (k *contextSize) add(s *session) {
	var over []*results.Call
	var largest, tools, grown int
	for t := range s.eachTurn {
		var failed *results.Call // the request before, if it did
		swellings := 0           // in a row
		for _, c := range t.requests {
			if c.Usage == nil {
				continue
			}
			largest = max(largest, c.Usage.Input)
			if k.tooLarge(c) {
				over = append(over, c)
			}
			if repeatsTools(c) {
				s.offend(repeatedTools, fmt.Sprintf("%d of the %d tools offered repeat a name", c.Usage.RepeatedTools, c.Usage.Tools), c)
			}
			if tools > 0 && c.Usage.Tools > tools {
				if grown++; grown > 1 {
					s.offend(growingTools, fmt.Sprint("the tool list grew again, to ", c.Usage.Tools), c)
				}
			}
			tools = max(tools, c.Usage.Tools)
			if !swollen(failed, c) {
				swellings = 0
			} else if swellings++; swellings > 1 {
				s.offend(swelling, fmt.Sprintf("a failed request came back larger again, at %d tokens", c.Usage.Input), c)
			}
			if failed = c; c.Answered() {
				failed = nil
			}
		}
	}
	k.largest = max(k.largest, largest)
	if over != nil {
		s.offend(largePrompt, fmt.Sprintf("a prompt held %d tokens against a limit of %d", largest, k.max), over...).weight = float64(largest)
	}
}

func (k *contextSize) conclude(r *run, v *verdict) {
	largest := k.largest
	for i := range r.Strays.Examples {
		largest = max(largest, promptSize(&r.Strays.Examples[i]))
	}
	v.Value, v.Limit = float64(largest), float64(k.max)
	v.Measured, v.Rule = count(largest, "token")+" in one prompt", fmt.Sprint("max ", k.max)
	v.allWell = "at most " + v.Measured + ", and nothing piled up" + r.caveat("the tools that were offered")
	v.failStrays(r, largePrompt, k.tooLarge)
	v.failStrays(r, repeatedTools, repeatsTools)
	v.doubt(unattributed(r.strayRequests()), r.noUsage(), r.noModel())
	if len(v.Causes) == 1 && v.tally.causes.has(swelling) { // a request that succeeded in between would clear it
		v.excuse(clearing(v.tally.firm, r.strayRequests()))
	}
}
