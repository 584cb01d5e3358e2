package logs

import (
	"cmp"
	"time"

	"github.com/badday/badday/results"
)

// Resend is the kind of fault that marks a turn whose prompt came again.
const Resend = "resend"

// turns divides a session's rows, given in order, into turns.
type turns struct {
	list     []results.Turn
	named    map[string]int // by the log's own name for the turn; -1 until it opens
	prompted bool           // the session has prompts; without them, answers divide it
	told     bool           // some prompt has a row to itself, so that a model's is not the user's
	first    int64          // the time of the first row that no turn covers, or -1
}

// newTurns looks ahead at the rows. Many logs call each step of the agent a
// turn, which would give each call a budget of its own and hide every duplicate.
// So a name counts only if a prompt has it, or else an answer.
func newTurns(rows []*row) turns {
	t := turns{first: -1}
	for _, r := range rows {
		t.prompted, t.told = t.prompted || r.is(asks), t.told || r.is(asks) && r.tool == "" && !r.tokens()
	}
	for _, r := range rows {
		if r.turn != "" && (r.is(mapped) || r.tool == "" && (r.is(asks) || r.is(ends) && !t.prompted)) {
			if t.named == nil {
				t.named = map[string]int{}
			}
			t.named[r.turn] = -1
		}
	}
	return t
}

// add gives the index of the row's turn.
func (t *turns) add(r *row) int {
	i, opens := t.find(r)
	if t.first < 0 {
		t.first = r.time
	}
	if opens {
		start := t.first
		if r.is(asks) {
			start = r.time
		}
		t.list = append(t.list, results.Turn{Index: i, Start: instant(start)})
	}
	if i == len(t.list) {
		return i
	}
	t.first = -1
	turn := &t.list[i]
	if r.prompt != "" && r.prompt == turn.Prompt && r.tool == "" && !r.tokens() && (!r.is(ends) || turn.Ending != results.Unseen) && turn.Faults == nil {
		turn.Faults = []results.Fault{{Kind: Resend, For: instant(r.time).Sub(turn.Start)}}
	}
	turn.Prompt = cmp.Or(turn.Prompt, r.prompt)
	if r.is(ends) && (turn.Faults == nil || turn.Ending != results.Answered) { // of a message sent twice, the first answer counts
		turn.Took = max(turn.Took, time.Duration(r.time+r.took-turn.Start.UnixNano()))
		turn.Answer, turn.Ending = cmp.Or(r.answer, turn.Answer), r.ending()
		turn.Escalated = turn.Escalated || r.is(escalated)
		if r.tool == "" {
			turn.Error = r.err
		}
	}
	return i
}

// find gives the row's turn. One past the last is a turn that opens, now or later.
func (t *turns) find(r *row) (index int, opens bool) {
	n := len(t.list)
	if i, named := t.named[r.turn]; named {
		switch {
		case i >= 0 && (r.prompt == "" || r.tool != "" || r.tokens() || cmp.Or(t.list[i].Prompt, r.prompt) == r.prompt):
		case r.is(traced) && n > 0 && r.prompt != "" && r.prompt == t.list[n-1].Prompt && t.list[n-1].Ending != results.Answered:
			i = n - 1 // a message that is sent again before its answer starts a trace of its own
		default:
			i = n
		}
		t.named[r.turn] = i
		return i, i == n
	}
	if n == 0 {
		return 0, r.is(asks | ends)
	}
	last := &t.list[n-1]
	switch {
	case r.is(asks) && (r.tool == results.Model || r.tokens()) && (t.told || last.Ending == results.Unseen): // the model's own prompt
	case r.is(asks):
		// The same prompt is the same turn if it is sent again before an answer,
		// or merely repeated on each call's row.
		if r.prompt != last.Prompt || last.Ending == results.Answered && r.tool == "" {
			return n, true
		}
	case !t.prompted && r.is(ends):
		if r.answer != last.Answer || r.tool == "" {
			return n, true
		}
	case !t.prompted:
		return n, false
	case r.is(ends) && n > 1 && t.list[n-2].Ending == results.Unseen && last.Start.UnixNano() == r.time:
		return n - 2, false // a coarse clock put this answer and the next prompt at one moment
	}
	return n - 1, false
}
