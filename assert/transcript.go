package assert

import (
	"cmp"
	"fmt"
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
	for t := range s.eachTurn {
		for _, c := range t.requests {
			if hasOrphans(c) {
				s.offend(orphaned, fmt.Sprintf("a request left %.120s unpaired", strings.Join(c.Usage.Orphans, ", ")), c)
			}
		}
	}
}

func (transcript) conclude(r *run, v *verdict) {
	v.failStrays(r, orphaned, hasOrphans)
	v.allWell = "every call had its result in " + count(r.requests+r.strayRequests(), "model request")
	v.doubt(
		cmp.Or(r.notInLog("the messages sent to the model"), r.noModel()),
		unattributed(r.straysTo(results.Model, hasOrphans)))
}
