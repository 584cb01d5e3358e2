package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/badday/badday/internal/prose"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A story is a session put into words, for the terminal and the page alike.
type story struct {
	Name     string
	Commands []labelled // that the reader can copy

	session *results.Session
	steps   []step           // as yet without words
	secrets *setting.Secrets // a production log's are still in it
}

type labelled struct{ Label, Text string }

// How much of a session is told.
const (
	nameBytes    = 64
	payloadBytes = 240
	saidBytes    = 600
	mainMarks    = 5  // marked calls, for each check
	headSteps    = 50 // of an abridged story, beside the main evidence
	tailSteps    = 10
)

func tell(s *results.Session) *story {
	var payloads [][]byte
	for i := range s.Calls {
		payloads = append(payloads, s.Calls[i].Args, s.Calls[i].Result)
	}
	t := &story{session: s, steps: stepsOf(s), Name: clip(s.ID, nameBytes), secrets: setting.CredentialsIn(payloads...)}
	for i := range s.Turns { // no more is shown of either, though a token that begins there may run on
		t.secrets.AddShapes(cut(s.Turns[i].Prompt, 2*lineBytes) + "\n" + cut(s.Turns[i].Answer, 2*lineBytes))
	}
	if s.N > 0 && s.Marker != "" {
		t.Name = fmt.Sprintf("%d (%s)", s.N, clip(s.Marker, nameBytes))
	}
	return t
}

// quote gives text of the session as one safe line, without its credentials.
func (t *story) quote(text string, bytes int) string {
	return clip(strings.TrimSpace(t.secrets.RedactText(text)), bytes)
}

// Payload quotes a call's arguments or result. It looks for their own
// credentials again, since the set of the whole session's is bounded.
func (t *story) Payload(doc []byte) string {
	return t.quote(string(setting.HideCredentials(doc)), payloadBytes)
}

// Figures sums up the session.
func (t *story) Figures() []string {
	score := &t.session.Score
	figures := []string{prose.Count(score.Calls, "call"), prose.Time(score.Time)}
	add := func(applies bool, text string) {
		if applies {
			figures = append(figures, text)
		}
	}
	add(score.Duplicates > 0, prose.Count(score.Duplicates, "duplicate"))
	add(score.Possible > 0, prose.Count(score.Possible, "possible duplicate"))
	add(score.Tokens > 0, prose.Count(score.Tokens, "token"))
	add(score.Ended && score.Completed, "completed")
	add(score.Ended && !score.Completed, "not completed")
	add(score.Escalated, "escalated")
	add(t.session.Version != "", "version "+clip(t.session.Version, nameBytes))
	return figures
}

// Offences says what the session did wrong, by check.
func (t *story) Offences() (offences []labelled) {
	for _, o := range t.session.Score.Offences {
		offences = append(offences, labelled{Line(o.Check), t.quote(cmp.Or(o.Detail, o.Cause), saidBytes)})
	}
	return offences
}

// whole gives every step.
func (t *story) whole() []step { return t.describe(slices.Clone(t.steps), lineBytes) }

// abridged gives the first steps, the last, and each check's main evidence.
func (t *story) abridged() []step {
	var kept []step
	skipped := 0
	for i, st := range t.steps {
		if i >= headSteps && i < len(t.steps)-tailSteps && st.shows == nil {
			skipped++
			continue
		}
		st.Skipped, skipped = skipped, 0
		kept = append(kept, st)
	}
	return t.describe(kept, saidBytes)
}

// excerpt gives the few steps that show how a check was broken: its main
// evidence, or else how the session ended.
func (t *story) excerpt(check string, said int) []step {
	var steps []step
	for _, st := range t.steps {
		if marks, ok := st.shows[check]; ok {
			st.Marks = marks
			steps = append(steps, st)
		}
	}
	if steps == nil {
		steps = slices.DeleteFunc(slices.Clone(t.steps), step.uneventful)
		steps = steps[max(0, len(steps)-mainMarks):]
	}
	return t.describe(steps, said)
}

// stepsOf lists a session's steps in order of time, with the offending ones marked.
func stepsOf(s *results.Session) []step {
	from, _ := s.Span()
	if len(s.Calls) > 0 && s.Calls[0].Start.Before(from) {
		from = s.Calls[0].Start
	}
	calls := make([]step, len(s.Calls))
	last := map[[2]string]*results.Call{}
	for i := range s.Calls {
		c := &s.Calls[i]
		calls[i] = step{At: c.Start.Sub(from), Took: c.Took, Call: c}
		if c.ToTool() {
			intent := [2]string{c.Tool, cmp.Or(c.Identity, string(c.Args))}
			before := last[intent]
			calls[i].Retry = before != nil && before.Turn == c.Turn && !before.Confirmed()
			last[intent] = c
		}
	}
	mark(calls, s)

	var prompts, endings []step
	for i := range s.Turns {
		turn := &s.Turns[i]
		if turn.Prompt != "" {
			prompts = append(prompts, step{At: turn.Start.Sub(from), begins: turn})
		}
		if turn.Ending != results.Unseen {
			endings = append(endings, step{At: turn.End().Sub(from), ends: turn})
		}
	}
	steps := slices.Concat(prompts, calls, endings)
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.At, b.At) })
	return steps
}

// mark tags the calls that offended. The first few of each check are its main
// evidence, each with the call that it repeats or follows.
func mark(calls []step, s *results.Session) {
	index := make(map[uint64]int, len(calls))
	for i := range s.Calls {
		index[s.Calls[i].ID] = i
	}
	shown := map[string]int{}
	for _, o := range s.Score.Offences {
		tag := tagOf(o)
		for _, id := range o.Calls {
			i, ok := index[id]
			if !ok || slices.Contains(calls[i].Marks, tag) {
				continue
			}
			calls[i].Marks = append(calls[i].Marks, tag)
			if shown[o.Check]++; shown[o.Check] <= mainMarks {
				calls[precedent(s.Calls, i)].show(o.Check)
				calls[i].show(o.Check, tag)
			}
		}
	}
}

// precedent finds the write that call i repeats, or else the last call to its
// tool, or else gives i.
func precedent(calls []results.Call, i int) int {
	c, found := &calls[i], i
	for j := range i {
		if before := &calls[j]; before.Tool == c.Tool {
			if c.Effect != results.NoEffect && before.Effect != results.NoEffect && before.Identity == c.Identity {
				return j
			}
			found = j
		}
	}
	return found
}

func tagOf(o results.Offence) string {
	switch {
	case o.Check == "duplicates" && o.Unproven:
		return "POSSIBLE DUPLICATE"
	case o.Check == "duplicates":
		return "DUPLICATE"
	case o.Check == "calls":
		return "OVER BUDGET"
	}
	return strings.ToUpper(strings.ReplaceAll(o.Check, "_", " "))
}
