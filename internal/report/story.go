package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/results"
)

// A story is a session put into words, for the terminal and the page alike.
type story struct {
	Session results.Session // with no calls, and one empty turn that keeps its Span
	Name    string
	Span    time.Duration // from the first step to the end of the last
	Steps   []step
}

// How much of a session a story holds.
const (
	nameBytes    = 64
	payloadBytes = 240
	saidBytes    = 600
	mainMarks    = 5  // marked calls, for each check
	headSteps    = 50 // of an abridged story, beside the main evidence
	tailSteps    = 10
	mostOffences = 3 // for each check
)

// tell puts a session into words. Abridged, its size is bounded.
func tell(s *results.Session, abridged bool) *story {
	t := &story{Session: results.Session{ID: s.ID, Start: s.Start, Score: s.Score}, Name: clip(s.ID, nameBytes)}
	if s.N > 0 && s.Marker != "" {
		t.Name = fmt.Sprintf("%d (%s)", s.N, clip(s.Marker, nameBytes))
	}
	from, to := s.Span()
	t.Session.Turns, t.Session.Score.Offences = []results.Turn{{Start: from, Took: to.Sub(from)}}, nil
	seen := map[string]int{}
	for _, o := range s.Score.Offences {
		if seen[o.Check]++; !abridged || seen[o.Check] <= mostOffences {
			o.Detail, o.Calls = clip(cmp.Or(o.Detail, o.Cause), saidBytes), nil
			t.Session.Score.Offences = append(t.Session.Score.Offences, o)
		}
	}

	steps := stepsOf(s)
	skipped := 0
	for i, st := range steps {
		t.Span = max(t.Span, st.At+st.Took)
		if abridged && i >= headSteps && i < len(steps)-tailSteps && st.shows == nil {
			skipped++
			continue
		}
		if st.call != nil {
			st.describe(st.call)
		} else if abridged {
			st.Heard = clip(st.Heard, saidBytes)
		}
		st.call, st.Skipped, skipped = nil, skipped, 0
		t.Steps = append(t.Steps, st)
	}
	return t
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
		calls[i] = step{At: c.Start.Sub(from), Took: c.Took, call: c}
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
			prompts = append(prompts, step{At: turn.Start.Sub(from), Who: "user", Did: "asked", Tone: "said",
				Heard: line(turn.Prompt), Faults: spellFaults(turn.Faults)})
		}
		if turn.Ending != results.Unseen {
			endings = append(endings, ending(turn, from))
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
		for _, id := range o.Calls {
			i, ok := index[id]
			tag := tagOf(o)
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

func (st *step) show(check string, marks ...string) {
	if st.shows == nil {
		st.shows = map[string][]string{}
	}
	st.shows[check] = append(st.shows[check], marks...)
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

// excerpt gives the few steps that show how a check was broken: its main
// evidence, or else how the session ended.
func (t *story) excerpt(check string) []step {
	var steps []step
	for _, st := range t.Steps {
		if marks, ok := st.shows[check]; ok {
			st.Marks = marks
			steps = append(steps, st)
		}
	}
	if len(steps) == 0 {
		steps = slices.DeleteFunc(slices.Clone(t.Steps), func(st step) bool { return st.Tone == "model" })
		steps = steps[max(0, len(steps)-mainMarks):]
	}
	return steps
}
