package assert

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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

func (d *Duplicates) start() check { return &duplicates{max: d.Max, tools: byTool[bool]{}} }

type duplicates struct {
	max, proven, offenders int

	attempts, tested, trusted int          // as in a ledger
	resultless                int          // writes that were answered, with no id to show for it
	alarms                    int          // escalations beyond the first of a turn
	tickets, others           bool         // create_ticket was called, and another write was
	tools                     byTool[bool] // whether each is undeclared; once a write is seen, only those are added
}

func (k *duplicates) failed() bool { return k.proven > k.max }

func (k *duplicates) add(s *session) {
	for _, e := range s.ledger.extras {
		s.offend(e.cause, "", e.call)
		k.resultless += oneIf(e.cause == mayBeUnknown && e.call.Answered())
	}
	for i := range s.found {
		o, noun := &s.found[i], "extra write"
		o.times, o.Shared = len(o.Calls), s.Score.Duplicates <= k.max
		if o.cause.possible() {
			o.Shared, o.Unproven, o.weight, noun = true, true, o.weight/1000, "possible duplicate"
		}
		o.Detail = count(o.times, noun) + ": " + strings.TrimPrefix(o.cause.name, unproven)
	}
	k.proven += s.Score.Duplicates
	k.offenders += oneIf(s.Score.Duplicates > 0)
	k.attempts += s.ledger.attempts
	k.tested += s.ledger.tested
	k.trusted += s.ledger.trusted
	for t := range s.eachTurn {
		k.alarms += max(0, t.alarms-1)
		for _, c := range t.calls {
			k.noteTool(c)
		}
	}
}

func (k *duplicates) noteTool(c *results.Call) {
	switch {
	case c.Tool == results.Model:
	case c.Role == "":
		*k.tools.of(c.Tool) = true
	case k.attempts == 0:
		k.tools.of(c.Tool)
	}
	if c.Role == results.Write {
		k.tickets, k.others = k.tickets || c.Tool == "create_ticket", k.others || c.Tool != "create_ticket"
	}
}

func (k *duplicates) conclude(r *run, v *verdict) {
	noun := "extra write"
	if k.tickets && !k.others {
		noun = "extra ticket"
	}
	v.Value, v.Limit, v.Sessions = float64(k.proven), float64(k.max), k.offenders
	v.Measured, v.Rule = count(k.proven, noun), fmt.Sprint("max ", k.max)

	// The proven and the possible are told apart, each with its own fix.
	proven := slices.DeleteFunc(slices.Clone(v.tally.causes), counted.possible)
	possible := slices.DeleteFunc(slices.Clone(v.tally.causes), func(c counted) bool { return !c.possible() })
	if k.proven == 0 {
		v.allWell = fmt.Sprintf("no duplicate among %s, of which %d repeated or unconfirmed", count(k.attempts, "write"), k.tested)
	} else {
		v.Detail = fmt.Sprintf("%s in %s: %s", v.Measured, count(k.offenders, "session"), proven)
	}
	if k.failed() {
		v.fail(proven[0].fix)
	}
	if r.imported() && proven.has(noKey) {
		v.say("a key that the log does not record counts as none")
	}
	if k.alarms > 0 {
		v.say("%s, not counted", count(k.alarms, "repeated escalation"))
	}

	room := k.max - k.proven - r.totals.Possible // for more, were every possible one real
	if k.trusted > 0 {
		v.say("%s of unknown outcome taken for one with the same key", count(k.trusted, "write"))
	}
	if n := r.totals.Possible; n > 0 {
		v.Measured += fmt.Sprintf(", %d possible", n)
		v.say("%s: %s", count(n, "possible duplicate"), possible)
		v.doubt(
			gapIf(room < 0, "they could break the limit", possible[0].fix),
			lacking("result", k.resultless, "write").when(room < 0 && r.imported()))
	}
	v.doubt(
		// A log can show no more than the key. A run is there to test it.
		gapIf(k.trusted > max(room, 0) && !r.imported(), "nothing shows that the key was honoured", "See why the real service's reply was lost, and run again."),
		unattributed(r.strayWrites()).when(r.strayWrites() > room))
	switch {
	case r.unwired():
		v.doubt(r.noTools())
	case r.imported():
		k.doubtRoles(v)
	default:
		v.doubt(untestedIf(k.tested == 0 && r.aimedAtWrites(), "faults were aimed at writes, but none was repeated or left unconfirmed",
			"Make a write's reply go missing, as with {kind: drop, nth: 1}, or run more sessions."))
	}
}

// doubtRoles asks whether a log's writes may be among the tools that nothing declares.
func (k *duplicates) doubtRoles(v *verdict) {
	tools := slices.Sorted(maps.Keys(k.tools))
	if k.attempts == 0 {
		v.doubt(gap{why: "no call is known to be a write; the tools seen are " + strings.Join(tools, ", "), fix: fixDeclare})
		return
	}
	tools = slices.DeleteFunc(tools, func(tool string) bool { return !*k.tools[tool] })
	if len(tools) > 0 {
		v.say("taken for reads, since nothing declares them: %s", strings.Join(tools, ", "))
	}
	const fix = fixDeclare + " Give role: read to one that only reads."
	v.doubt(gapIf(slices.Contains(tools, otherTools), "they are too many to tell by their names", fix))
	tools = slices.DeleteFunc(tools, func(tool string) bool { return results.GuessRole(tool) != results.Write })
	v.doubt(gapIf(len(tools) > 0, "by its name, "+strings.Join(tools, " or ")+" may write", fix))
}

// aimedAtWrites reports whether a fault rule could strike a write; in a rerun, whether one did.
func (r *run) aimedAtWrites() bool {
	for i, rule := range r.Rules {
		if rule.Writes && (r.Only == 0 || r.fired(i)) {
			return true
		}
	}
	return false
}
