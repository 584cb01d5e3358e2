package logs

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/badday/badday/results"
)

type decoded struct {
	rows  []row
	order []*row
}

var scratch = sync.Pool{New: func() any { return new(decoded) }}

// shelvedSession copies the records into one block, which all the session's
// text shares: keeping a session must not keep its whole bin.
func shelvedSession(id string, records []string, label func(*results.Call)) *results.Session {
	d := scratch.Get().(*decoded)
	defer scratch.Put(d)
	d.rows, d.order = slices.Grow(d.rows[:0], len(records))[:len(records)], d.order[:0]
	block := strings.Join(records, "")
	if len(records) == 1 { // Join does not copy then
		block = strings.Clone(block)
	}
	for i, record := range records {
		d.rows[i].decode(block[:len(record)])
		block = block[len(record):]
		d.order = append(d.order, &d.rows[i])
	}
	return session(strings.Clone(id), d.order, label)
}

// session puts one session's rows together.
func session(id string, rows []*row, label func(*results.Call)) *results.Session {
	slices.SortFunc(rows, func(a, b *row) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Or(cmp.Compare(a.stage(), b.stage()), cmp.Compare(a.at, b.at))
	})
	calls, t := 0, turns{first: -1}
	for _, r := range rows {
		if r.tool != "" {
			calls++
		}
		t.prompted = t.prompted || r.is(asks)
	}
	s := &results.Session{ID: id, Calls: make([]results.Call, 0, calls)}
	var w writes
	for _, r := range rows {
		s.Version = cmp.Or(s.Version, r.version)
		turn := t.add(r)
		if r.tool == "" {
			continue
		}
		s.Calls = s.Calls[:len(s.Calls)+1]
		c := &s.Calls[len(s.Calls)-1]
		c.ID, c.Turn = uint64(len(s.Calls)), turn
		r.fill(c, label)
		if c.Effect = r.effectOf(c); c.Effect == results.Created && r.effect == "" {
			w.settle(c)
		}
	}
	s.Turns = t.list
	for i := len(s.Calls) - 1; i >= 0 && s.Calls[i].Turn == len(s.Turns); i-- {
		s.Calls[i].Turn = max(len(s.Turns)-1, 0) // no later answer came, so these were late
	}
	return s
}

// stage orders rows of one moment.
func (r *row) stage() int {
	switch {
	case r.is(asks):
		return 0
	case r.is(ends):
		return 2
	}
	return 1
}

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
	turn.Prompt = cmp.Or(turn.Prompt, r.prompt)
	if r.is(ends) {
		turn.Took = max(turn.Took, time.Duration(r.time+r.took-turn.Start.UnixNano()))
		turn.Answer, turn.Ending = cmp.Or(r.answer, turn.Answer), results.Ending(r.ending)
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

// writes tells which of a session's successful writes only gave back an earlier one.
type writes struct {
	first *results.Call // most sessions have one, and need no map
	seen  map[[3]string]*results.Call
}

func (w *writes) settle(c *results.Call) {
	if w.first == nil {
		w.first = c
		return
	}
	if w.seen == nil {
		w.seen = map[[3]string]*results.Call{}
		w.settle(w.first)
	}
	byID, byKey := [3]string{c.Tool, c.ResultID, ""}, [3]string{c.Tool, "", c.Key}
	// Only two different ids prove that a tool ignored a key.
	if earlier := w.seen[byKey]; earlier != nil && (earlier.ResultID == "" || c.ResultID == "") {
		c.Effect = results.Replayed
		earlier.ResultID = cmp.Or(earlier.ResultID, c.ResultID)
	} else if w.seen[byID] != nil {
		c.Effect = results.Replayed
	}
	if c.ResultID != "" {
		w.seen[byID] = c
	}
	if c.Key != "" && w.seen[byKey] == nil {
		w.seen[byKey] = c
	}
}
