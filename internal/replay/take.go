package replay

import (
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A take is one recorded call, with the copies of it that a proxy delivered.
type take struct {
	*results.Call
	copies int
}

// takes gives a session's calls by tool, in order.
func takes(s *results.Session) map[string][]take {
	byTool := map[string][]take{}
	for i := range s.Calls {
		if c := &s.Calls[i]; !c.Copy {
			byTool[c.Tool] = append(byTool[c.Tool], take{Call: c})
		}
	}
	for _, c := range s.Calls {
		if list := byTool[c.Tool]; c.Copy && len(list) > 0 {
			after, _ := slices.BinarySearchFunc(list, c.Start.Add(1), startsAt)
			list[max(after-1, 0)].copies++
		}
	}
	return byTool
}

func startsAt(t take, at time.Time) int { return t.Start.Compare(at) }

// presumed reports whether a write is replayed as committed though the log does
// not say so.
func (t take) presumed() bool {
	return t.Effect == results.Unknown && (t.Fate != results.Delivered || t.Status >= http.StatusBadRequest)
}

func (t take) spoilt() bool {
	return t.Problem == "" && (t.Fate != results.Delivered || t.Status >= http.StatusBadRequest || t.Partial)
}

// unconfirmed reports whether a write did or may have happened without the agent's knowing.
func (t take) unconfirmed() bool {
	return t.Role == results.Write && t.Effect != results.NoEffect && t.spoilt()
}

// faults gives the rules that make a tool behave as it did in this call.
func (t take) faults() (rules []inject.Rule) {
	// A write is done before its fault strikes, unless the record says that it was not.
	done := inject.After
	if t.Effect == results.NoEffect && t.Role != "" && t.Role != results.Read {
		done = inject.Before
	}
	add := func(r inject.Rule) {
		r.Tools = []string{t.Tool}
		rules = append(rules, r)
	}
	if t.Took > 0 {
		add(inject.Rule{Kind: "delay", For: inject.Exactly(t.Took)})
	}
	switch t.Fate {
	case results.Left, results.Cancelled, results.Held: // the record cannot tell when the reply would have come
		add(inject.Rule{Kind: "hang", Phase: done})
	case results.Dropped:
		add(inject.Rule{Kind: "drop", Phase: done})
	case results.Cut:
		add(inject.Rule{Kind: "cut", Phase: done})
	case results.Stalled:
		add(inject.Rule{Kind: "stall", Phase: done})
	}
	if t.Status >= http.StatusBadRequest {
		if done = inject.Before; t.Effect == results.Created || t.Effect == results.Replayed || t.presumed() {
			done = inject.After
		}
		add(inject.Rule{Kind: "error", Phase: done, Status: t.Status, RetryAfter: setting.Duration(t.RetryAfter)})
	}
	if t.Partial {
		add(inject.Rule{Kind: "partial", Silent: gjson.GetBytes(t.Result, "partial").Type == gjson.False})
	}
	for range t.copies {
		add(inject.Rule{Kind: "redeliver"})
	}
	return rules
}
