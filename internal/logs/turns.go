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
	named    map[string]int // by the log's own name for the turn
	prompted bool           // the session has prompts; without them, answers divide it
	first    int64          // the time of the first row that no turn covers, or -1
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

func (t *turns) find(r *row) (index int, opens bool) {
	n := len(t.list)
	if r.turn != "" {
		if i, ok := t.named[r.turn]; ok {
			return i, false
		}
		if t.named == nil {
			t.named = map[string]int{}
		}
		// A message that is sent again before its answer starts a trace of its own.
		if r.is(traced) && n > 0 && r.prompt != "" && r.prompt == t.list[n-1].Prompt && t.list[n-1].Ending != results.Answered {
			t.named[r.turn] = n - 1
			return n - 1, false
		}
		t.named[r.turn] = n
		return n, true
	}
	if n == 0 {
		return 0, r.is(asks | ends)
	}
	last := &t.list[n-1]
	switch {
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
