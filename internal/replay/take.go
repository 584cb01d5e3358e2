package replay

import (
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/inject"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A take is how a tool behaved in one recorded call. A day has many, so it is
// small, and holds none of the log's text.
type take struct {
	Start            int64         // in Unix nanoseconds
	Took, RetryAfter time.Duration `json:",omitzero"`
	Loss             string        `json:",omitzero"` // the kind of fault that loses a reply in the same way
	Status, Copies   int32         `json:",omitzero"` // of an error, and deliveries beyond the first
	Write, Done      bool          `json:",omitzero"` // a write that may have been done counts as done
	Partial, Silent  bool          `json:",omitzero"`
}

func takeOf(c *results.Call) take {
	t := take{
		Start: c.Start.UnixNano(), Took: c.Took, RetryAfter: c.RetryAfter,
		Write: c.Role == results.Write || c.Role == results.Escalation, Done: c.Effect != results.NoEffect,
		Partial: c.Partial, Silent: c.Partial && gjson.GetBytes(c.Result, "partial").Type == gjson.False,
	}
	if c.Status >= http.StatusBadRequest {
		t.Status = int32(c.Status)
	}
	if c.Status == http.StatusServiceUnavailable && c.Effect == results.Unknown {
		t.Done = false // as it mostly is; to stage the rare other case would accuse a sound retry
	}
	switch c.Fate {
	case results.Left, results.Cancelled, results.Held: // the record cannot tell when the reply would have come
		t.Loss = "hang"
	case results.Dropped:
		t.Loss = "drop"
	case results.Cut:
		t.Loss = "cut"
	case results.Stalled:
		t.Loss = "stall"
	}
	return t
}

func (t take) spoilt() bool { return t.Loss != "" || t.Status != 0 || t.Partial }

// unconfirmed reports whether a write did or may have happened without the agent's knowing.
func (t take) unconfirmed() bool { return t.Write && t.Done && t.spoilt() }

// faults gives the rules that make a tool behave as it did in this call.
func (t take) faults(tool string) (rules []inject.Rule) {
	add := func(applies bool, r inject.Rule) {
		if applies {
			r.Tools = []string{tool}
			rules = append(rules, r)
		}
	}
	add(t.Took > 0, inject.Rule{Kind: "delay", For: inject.Exactly(t.Took)})
	add(t.Loss != "", inject.Rule{Kind: t.Loss, Phase: phase(t.Done || !t.Write)})
	add(t.Status != 0, inject.Rule{Kind: "error", Phase: phase(t.Done), Status: int(t.Status), RetryAfter: setting.Duration(t.RetryAfter)})
	add(t.Partial, inject.Rule{Kind: "partial", Silent: t.Silent})
	for range t.Copies {
		add(true, inject.Rule{Kind: "redeliver"})
	}
	return rules
}

func phase(done bool) inject.Phase {
	if done {
		return inject.After
	}
	return inject.Before
}
