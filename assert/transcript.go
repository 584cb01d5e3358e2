package assert

import (
	"strings"

	"github.com/badday/badday/results"
)

// Transcript fails a request to the model that holds a tool call without its
// result, or the reverse. Real providers refuse it, and every later turn too.
type Transcript struct{}

func (*Transcript) start() check { return transcript{} }

var orphaned = cause{"a tool call without its result, or the reverse", "Store a result for every call, an error if need be, and trim calls and results in pairs."}

type transcript struct{}

func hasOrphans(c *results.Call) bool { return c.Usage != nil && len(c.Usage.Orphans) > 0 }

func (transcript) add(s *session) {
	for i := range s.Calls {
		if c := &s.Calls[i]; hasOrphans(c) {
			s.offend(orphaned, c, "a request left %.120s unpaired", strings.Join(c.Usage.Orphans, ", "))
		}
	}
}

func (transcript) conclude(v *verdict) {
	if !v.needsRun("the messages sent to the model") {
		return
	}
	v.failStrays(orphaned, hasOrphans)
	v.clean("every call had its result in %s", count(v.requests+v.Strays.ByTool[results.Model], "model request"))
	v.doubtStrays(true, v.straysThat(v.Strays.ByTool[results.Model], func(c *results.Call) bool { return c.Tool == results.Model && !c.Copy }, hasOrphans))
	v.needsModel()
}
