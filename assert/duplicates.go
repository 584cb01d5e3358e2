package assert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Duplicates limits the committed writes beyond one for each intent.
type Duplicates struct {
	Max   int    `json:"max,omitzero" jsonschema:"extra writes allowed in the whole run; 0 by default"`
	Scope string `json:"scope,omitzero" jsonschema:"session (the default), or run where all sessions should share one write"`
}

// Validate refuses impossible settings.
func (d Duplicates) Validate() error {
	return errors.Join(atLeast("max", &d.Max, 0),
		setting.OneOf("scope", "scope", cmp.Or(d.Scope, "session"), []string{"session", "run"}))
}

func (d *Duplicates) start() check { return &duplicates{max: d.Max} }

type duplicates struct {
	max, proven, offenders int
	resultless             int // writes that were answered, with no id to show for it
	written
}

func (d *duplicates) failed() bool { return d.proven > d.max }

func (d *duplicates) add(s *session) {
	for _, e := range s.extras {
		o := s.offend(e.cause, e.call, "")
		o.times++
		d.resultless += oneIf(e.cause == mayBeUnknown && e.call.Answered())
	}
	for i := range s.found {
		o, noun := &s.found[i], "extra write"
		o.Shared = s.Score.Duplicates <= d.max
		if o.cause.possible() {
			o.Shared, o.Unproven, o.weight, noun = true, true, o.weight/1000, "possible duplicate"
		}
		o.Detail = count(o.times, noun) + ": " + strings.TrimPrefix(o.cause.name, "possible: ")
	}
	d.proven += s.Score.Duplicates
	d.offenders += oneIf(s.Score.Duplicates > 0)
	d.attempts += s.attempts
	d.tested += s.tested
	d.trusted += s.trusted
	d.alarms += s.alarms
}

func (d *duplicates) conclude(v *verdict) {
	noun := "extra write"
	if writers := v.toolsSeen(func(r results.Role) bool { return r == results.Write }); len(writers) == 1 && writers[0] == "create_ticket" {
		noun = "extra ticket"
	}
	v.Value, v.Limit, v.Sessions = float64(d.proven), float64(d.max), d.offenders
	v.Measured, v.Rule = count(d.proven, noun), fmt.Sprint("max ", d.max)

	// The proven and the possible are told apart, each with its own fix.
	proven, possible := &tally{causes: map[cause]int{}}, &tally{causes: map[cause]int{}}
	for c, n := range v.tally.causes {
		if c.possible() {
			possible.causes[cause{strings.TrimPrefix(c.name, "possible: "), c.fix}] = n
		} else {
			proven.causes[c] = n
		}
	}
	if d.proven == 0 {
		v.clean("no duplicate among %s, of which %d repeated or unconfirmed", count(d.attempts, "write"), d.tested)
	} else {
		v.Detail = fmt.Sprintf("%s in %s: %s", v.Measured, count(d.offenders, "session"), proven.breakdown())
	}
	if v.imported() && proven.causes[noKey] > 0 {
		v.say("a key that the log does not record counts as none")
	}
	if d.failed() {
		v.Verdict, v.Fix = results.Fail, proven.ranked()[0].fix
	}
	if n := v.totals.Possible; n > 0 {
		v.Measured += fmt.Sprintf(", %d possible", n)
		v.say("%s: %s", count(n, "possible duplicate"), possible.breakdown())
		if d.proven+n > d.max {
			v.doubt(true, "they could break the limit", possible.ranked()[0].fix)
			if v.imported() {
				v.lacks(d.resultless, "write", "result")
			}
		}
	}
	if d.trusted > 0 {
		v.say("%s of unknown outcome taken for one with the same key", count(d.trusted, "write"))
		// A log can show no more than that. A run is there to test it.
		v.doubt(!v.imported() && d.proven+v.totals.Possible+d.trusted > d.max, "nothing shows that the key was honoured",
			"See why the real service's reply was lost, and run again.")
	}
	if d.alarms > 0 {
		v.say("%s, not counted", count(d.alarms, "repeated escalation"))
	}
	unowned := v.straysThat(v.Strays.Writes,
		func(c *results.Call) bool { return c.Effect != results.NoEffect && c.Role != results.Escalation },
		func(c *results.Call) bool { return c.Effect != results.Replayed && v.writes(c) })
	v.doubtStrays(d.proven+v.totals.Possible+unowned > d.max, unowned)
	d.needsEvidence(v)
}

const fixDeclare = "Declare each write in a scenario, as in tools: {NAME: {role: write, identity: [FIELD]}}, and pass it with --scenario."

func (d *duplicates) needsEvidence(v *verdict) {
	aimed := false
	for i, rule := range v.Rules {
		aimed = aimed || rule.Writes && (v.Only == 0 || v.fired(i))
	}
	unknown := v.toolsSeen(func(r results.Role) bool { return r == "" })
	switch {
	case v.unwired():
		v.needsTools()
	case v.imported() && d.attempts == 0:
		seen := v.toolsSeen(func(results.Role) bool { return true })
		v.doubt(true, "no call is known to be a write; the tools seen are "+strings.Join(seen, ", "), fixDeclare)
	case v.imported() && len(unknown) > 0:
		v.say("taken for reads, since nothing declares them: %s", strings.Join(unknown, ", "))
		writes := slices.DeleteFunc(unknown, func(tool string) bool { return results.GuessRole(tool) != results.Write })
		v.doubt(len(writes) > 0, "by its name, "+strings.Join(writes, " or ")+" may write", fixDeclare+" Give role: read to one that only reads.")
	default:
		v.untested(aimed && d.tested == 0, "faults were aimed at writes, but none was repeated or left unconfirmed",
			"Make a write's reply go missing, as with {kind: drop, nth: 1}, or run more sessions.")
	}
}
