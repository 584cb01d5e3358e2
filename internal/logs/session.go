package logs

import (
	"cmp"
	"slices"
	"strings"
	"sync"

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
		return cmp.Or(cmp.Compare(a.stage(), b.stage()), cmp.Compare(a.order, b.order))
	})
	rows = withoutCopies(rows)
	calls, t := 0, newTurns(rows)
	for _, r := range rows {
		if r.tool != "" {
			calls++
		}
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
		if r.fill(c, label); c.Effect == results.Created && r.effect == "" {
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

// withoutCopies drops the rows that one file repeats from another, as exports
// that overlap do. Equal rows in one file are all kept.
func withoutCopies(rows []*row) []*row {
	if !slices.ContainsFunc(rows, func(r *row) bool { return r.file != rows[0].file }) {
		return rows
	}
	inFile, kept := map[row]int{}, map[row]int{}
	return slices.DeleteFunc(rows, func(r *row) bool {
		here, anywhere := *r, *r
		here.order, anywhere.order, anywhere.file = 0, 0, 0
		if inFile[here]++; inFile[here] > kept[anywhere] {
			kept[anywhere]++
			return false
		}
		// With whole seconds and no duration, two replicas may log two writes alike.
		if r.tool != "" && r.time%1e9 == 0 && r.took == 0 && r.resultID == "" && r.result == "" {
			r.effect = cmp.Or(r.effect, string(results.Unknown))
			return false
		}
		return true
	})
}
