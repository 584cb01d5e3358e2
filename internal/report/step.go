package report

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A step is one line of a story: a prompt, a call or an ending.
type step struct {
	At, Took time.Duration
	HeldFor  time.Duration // how long faults held a reply whose caller left
	Who      string        // the tool, "user" or "agent"
	Did      string        // what happened at the tool
	Heard    string        // what the agent got back, or what was said
	Faults   string
	Tone     string // ok, partial, lost, error, model, said or broke
	Retry    bool
	Marks    []string
	Key      string
	Args     string
	Result   string
	Skipped  int // steps left out before this one

	call  *results.Call       // only while the story is being told
	shows map[string][]string // the checks for which it is the main evidence, with their own marks
}

func ending(turn *results.Turn, from time.Time) step {
	st := step{At: turn.End().Sub(from), Who: "agent", Tone: "broke", Heard: line(join(": ", turn.Error, turn.Answer))}
	switch turn.Ending {
	case results.Answered:
		st.Did, st.Tone = "answered", "said"
		if turn.Escalated {
			st.Did = "escalated"
		}
	case results.HungUp:
		st.Who, st.Did, st.Tone = "user", "hung up", "said"
	case results.TimedOut:
		st.Did = "timed out"
	case results.Torn:
		st.Did = "broke off"
	default:
		st.Did = "failed"
	}
	return st
}

// describe puts a call into words: what the tool did, apart from what the agent heard.
func (st *step) describe(c *results.Call) {
	st.Who, st.Key, st.Faults = clip(c.Tool, nameBytes), clip(c.Key, nameBytes), spellFaults(c.Faults)
	st.Args, st.Result = payload(c.Args), payload(c.Result)
	st.Did = did(c)
	st.Heard, st.Tone = heard(c)
	if c.Tool == results.Model && st.Tone == "ok" && st.Faults == "" && st.Marks == nil {
		st.Tone = "model"
	}
	if c.Fate == results.Left || c.Fate == results.Cancelled {
		for _, f := range c.Faults {
			st.HeldFor += f.For
		}
	}
}

func payload(raw []byte) string {
	raw = setting.HideCredentials(raw) // a production log's are still there
	return clip(string(bytes.TrimSpace(raw[:min(len(raw), 2*payloadBytes)])), payloadBytes)
}

func did(c *results.Call) string {
	id := clip(c.ResultID, nameBytes)
	switch {
	case c.Problem != "":
		return strings.ReplaceAll(clip(string(c.Problem), nameBytes), "_", " ")
	case c.Effect == results.Unknown:
		return "may have written"
	case c.Owner != "":
		return join(" ", "replayed another session's", id)
	case c.Effect != results.NoEffect:
		return join(" ", clip(string(c.Effect), nameBytes), id)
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
	case !c.Answered():
		status := "failed"
		if c.Status != 0 {
			status = fmt.Sprint("error ", c.Status)
		}
		return join(": ", status+" after "+took, clip(c.Error, payloadBytes/2)), "error"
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
