// Package logs reads production logs and traces as sessions.
//
// Every format ends as rows of the plain log: spans are first gathered by trace,
// then rows by session. Both wait on a shelf, on disk when there are many, so
// that the order of the input never matters and memory does not follow its size.
package logs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	json "github.com/goccy/go-json"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// Options says how to read logs.
type Options struct {
	Mapping Mapping
	Label   func(*results.Call) // gives a call its role and identity; called concurrently; may be nil
	Stdin   io.Reader           // what the path "-" reads
}

// Open reads files and folders in any supported format.
func Open(paths []string, o Options) results.Source {
	return func(each func(*results.Session)) (*results.Facts, error) {
		l := &load{Options: o, columns: o.Mapping.columns(), idless: map[string]bool{}}
		l.parts, l.sources = o.Mapping.parts()
		defer l.rows.close()
		defer l.spans.close()
		if err := l.readPaths(paths); err != nil {
			return nil, err
		}
		if err := l.unpackTraces(); err != nil {
			return nil, err
		}
		facts := &l.facts
		facts.Run = results.Run{Format: results.Format, Origin: results.Imported, Name: name(paths)}
		sessions := 0
		err := l.sessions(func(s *results.Session) {
			sessions++
			l.noteIDs(s)
			from, to := s.Span()
			if facts.Start.IsZero() || from.Before(facts.Start) {
				facts.Start = from
			}
			if to.After(facts.End) {
				facts.End = to
			}
			each(s)
		})
		if err != nil {
			return nil, err
		}
		facts.Doubts = append(facts.Doubts, l.unread()...)
		if sessions == 0 && facts.Strays.Calls == 0 {
			return nil, errors.New(cmp.Or(append(facts.Doubts, facts.Name+" holds no prompt, tool call or answer; see docs/log-formats.md")...))
		}
		return facts, nil
	}
}

func name(paths []string) string {
	if len(paths) != 1 {
		return fmt.Sprintf("%d logs", len(paths))
	}
	return filepath.Base(display(paths[0]))
}

// A load is one reading of a set of files.
type load struct {
	Options
	columns map[string]column
	parts   []part   // those that the mapping names
	sources []string // the column of each
	files   []string
	rows    shelf // by session
	spans   shelf // by trace

	mu       sync.Mutex
	facts    results.Facts
	problems []problem // the first few
	skipped  int
	idless   map[string]bool // tools whose id a note has pointed out
}

// addRow shelves a row, using the buffer as scratch.
func (l *load) addRow(r *row, buffer *[]byte) error {
	if r.session != "" {
		*buffer = r.encode((*buffer)[:0])
		return l.rows.put(r.session, r.time, *buffer)
	}
	if r.tool == "" {
		return errors.New("it has no session; name that column under log.columns in the scenario")
	}
	r.decode(string(r.encode(nil))) // the call is kept, and the row's text lies in a buffer that is used again
	var call results.Call
	r.fill(&call, l.Label)
	call.Effect = r.effectOf(&call)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.facts.Strays.Add(&call)
	return nil
}

func (l *load) addSpan(s *Span) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return l.spans.put(s.TraceID, 0, data)
}

// unpackTraces turns each shelved trace into rows.
func (l *load) unpackTraces() error {
	type unpacked struct {
		rows []row
		gaps gaps
	}
	var all gaps
	var buffer []byte
	var failed error
	err := gather(&l.spans, func(_ string, records []string) (u unpacked, err error) {
		spans := make([]Span, len(records))
		for i, record := range records {
			if err := json.Unmarshal([]byte(record), &spans[i]); err != nil {
				return u, err
			}
		}
		u.rows, u.gaps = traceRows(spans)
		return u, nil
	}, func(u unpacked) {
		all.add(u.gaps)
		for i := range u.rows {
			failed = cmp.Or(failed, l.addRow(&u.rows[i], &buffer))
		}
	})
	all.tell(&l.facts)
	return cmp.Or(err, failed)
}

// sessions hands over each shelved session, numbered in order of start.
func (l *load) sessions(each func(*results.Session)) error {
	rank := l.rows.ranks()
	return gather(&l.rows, func(id string, records []string) (*results.Session, error) {
		if len(records) > limits.SessionCalls {
			return nil, fmt.Errorf("session %.80q has more than %d rows, the limit; is log.columns.session the right column?", id, limits.SessionCalls)
		}
		s := shelvedSession(id, records, l.Label)
		s.N = rank(id)
		return s, nil
	}, each)
}

// Sessions gives the sessions of whole traces, in order of start. The spans may
// come in any order, and more than once.
func Sessions(spans []Span, o Options) []*results.Session {
	traces := map[string][]Span{}
	for _, s := range spans {
		traces[s.TraceID] = append(traces[s.TraceID], s)
	}
	byID := map[string][]*row{}
	for traceID, trace := range traces {
		rows, _ := traceRows(trace)
		for i := range rows {
			id := cmp.Or(rows[i].session, traceID)
			byID[id] = append(byID[id], &rows[i])
		}
	}
	var sessions []*results.Session
	starts := map[string]time.Time{}
	for id, rows := range byID {
		s := session(id, rows, o.Label)
		starts[id], _ = s.Span()
		sessions = append(sessions, s)
	}
	slices.SortFunc(sessions, func(a, b *results.Session) int {
		return cmp.Or(starts[a.ID].Compare(starts[b.ID]), cmp.Compare(a.ID, b.ID))
	})
	return sessions
}
