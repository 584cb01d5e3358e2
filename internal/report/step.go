package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/results"
)

// A step is one line of a story: a call, or the beginning or the end of a turn.
type step struct {
	Call         *results.Call
	begins, ends *results.Turn

	At, Took time.Duration
	Retry    bool
	Marks    []string
	shows    map[string][]string // the checks for which it is the main evidence, with their own marks
	Skipped  int                 // steps left out before this one

	*words // set by describe, for the steps that are shown
}

type words struct {
	Who     string // the tool, "user" or "agent"
	Did     string // what happened at the tool
	Heard   string // what the agent got back, or what was said
	Tone    string // a class of page.css: ok, partial, lost, error, model, said or broke
	Faults  string
	HeldFor time.Duration // how long faults held a reply whose caller left
	Key     string
}

func (st *step) show(check string, marks ...string) {
	if st.shows == nil {
		st.shows = map[string][]string{}
	}
	st.shows[check] = append(st.shows[check], marks...)
}

// uneventful reports whether a step is the model's and went well, or is not the agent's at all.
func (st step) uneventful() bool {
	c := st.Call
	return c != nil && (c.Copy || c.Tool == results.Model && c.Confirmed() && len(c.Faults)+len(st.Marks) == 0)
}

// describe puts steps into words, with what was said cut to a length.
func (t *story) describe(steps []step, said int) []step {
	for i := range steps {
		switch st := &steps[i]; {
		case st.begins != nil:
			st.words = &words{Who: "user", Did: "asked", Tone: "said", Heard: t.quote(st.begins.Prompt, said), Faults: spellFaults(st.begins.Faults)}
		case st.ends != nil:
			st.words = ending(st.ends)
			st.Heard = t.quote(join(": ", st.ends.Error, st.ends.Answer), said)
		default:
			if st.words = t.call(st.Call); st.uneventful() {
				st.Tone = "model"
			}
			st.Heard = cut(st.Heard, said)
		}
	}
	return steps
}

func ending(turn *results.Turn) *words {
	switch {
	case turn.Ending == results.HungUp:
		return &words{Who: "user", Did: "hung up", Tone: "said"}
	case turn.Ending != results.Answered:
		how := map[results.Ending]string{results.TimedOut: "timed out", results.Torn: "broke off"}
		return &words{Who: "agent", Did: cmp.Or(how[turn.Ending], "failed"), Tone: "broke"}
	case turn.Escalated:
		return &words{Who: "agent", Did: "escalated", Tone: "said"}
	}
	return &words{Who: "agent", Did: "answered", Tone: "said"}
}

// call says what the tool did, apart from what the agent heard.
func (t *story) call(c *results.Call) *words {
	w := &words{Who: clip(c.Tool, nameBytes), Did: t.quote(did(c), 2*nameBytes), Faults: spellFaults(c.Faults), Key: t.quote(c.Key, nameBytes)}
	if w.Heard, w.Tone = heard(c); w.Tone == "error" {
		w.Heard = join(": ", w.Heard, t.quote(c.Error, payloadBytes/2))
	}
	if c.Fate == results.Left || c.Fate == results.Cancelled {
		for _, f := range c.Faults {
			w.HeldFor += f.For
		}
	}
	return w
}

func did(c *results.Call) string {
	switch {
	case c.Problem != "":
		return strings.ReplaceAll(string(c.Problem), "_", " ")
	case c.Effect == results.Unknown:
		return "may have written"
	case c.Owner != "":
		return "replayed another session's " + c.ResultID
	case c.Effect != results.NoEffect:
		return string(c.Effect) + " " + c.ResultID
	case c.Usage != nil:
		return prose.Count(c.Usage.Input+c.Usage.Output, "token")
	}
	return ""
}

func heard(c *results.Call) (text, tone string) {
	took := prose.Time(c.Took)
	switch {
	case c.Copy:
		return "a second delivery, not sent by the agent", "model"
	case c.Fate != results.Delivered:
		return map[results.Fate]string{
			results.Held:      "no reply in ",
			results.Left:      "the agent hung up at ",
			results.Cancelled: "the agent cancelled at ",
			results.Dropped:   "the connection closed at ",
			results.Cut:       "the reply was torn at ",
			results.Stalled:   "the reply stalled, given up at ",
		}[c.Fate] + took, "lost"
	case c.Status == 0:
		return "failed after " + took, "error"
	case !c.Answered():
		return fmt.Sprintf("error %d after %s", c.Status, took), "error"
	case c.Partial && c.Role != results.Read && c.Role != "":
		return "the reply had no id, after " + took, "partial"
	case c.Partial:
		return "a partial reply after " + took, "partial"
	case c.Status == 200: // also a log's "ok", which names no status
		return "answered after " + took, "ok"
	}
	return fmt.Sprintf("answered %d after %s", c.Status, took), "ok"
}

func spellFaults(faults []results.Fault) string {
	var names []string
	for _, f := range faults {
		if f.For > 0 {
			f.Kind += " " + prose.Time(f.For)
		}
		names = append(names, f.Kind)
	}
	return clip(strings.Join(names, ", "), nameBytes)
}
