// Package logs reads production logs and traces as sessions, and exports sessions.
//
// A file is split into records, which are decoded on all cores into rows of the
// plain log or into spans. Spans are gathered by trace and become rows too, and
// rows are gathered by session. Both wait on a shelf, on disk when there are
// many, so that their order never matters and memory does not follow their number.
package logs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	json "github.com/goccy/go-json"
	"golang.org/x/sync/errgroup"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
)

// Options says how to read logs.
type Options struct {
	Mapping Mapping
	Label   func(*results.Call) // gives a call its role and identity; called concurrently; may be nil
	Stdin   io.Reader           // what the path "-" reads
}

// A load is one reading of a set of files.
type load struct {
	Options
	problems
	columns  map[string][]column // by folded name
	paths    []string            // the mapping's columns that may be dotted paths
	rows     shelf               // by session
	spans    shelf               // by trace
	files    int
	batches  int64
	workers  errgroup.Group
	decoders sync.Pool

	mu    sync.Mutex // guards the strays
	facts results.Facts
}

// Open reads files and folders in any supported format.
func Open(paths []string, o Options) results.Source {
	return func(each func(*results.Session)) (*results.Facts, error) {
		l := &load{Options: o, columns: o.Mapping.columns(), paths: o.Mapping.paths()}
		defer l.rows.close()
		defer l.spans.close()
		l.decoders.New = func() any { return &decoder{load: l} }
		l.workers.SetLimit(min(runtime.GOMAXPROCS(0), mostWorkers))
		err := l.readPaths(paths)
		if err := cmp.Or(l.workers.Wait(), l.refusal(), err); err != nil {
			return nil, err
		}
		l.facts.Run = results.Run{Format: results.Format, Origin: results.Imported, Name: filepath.Base(display(paths[0]))}
		if len(paths) > 1 {
			l.facts.Name = fmt.Sprintf("%d logs", len(paths))
		}
		if err := l.unpackTraces(); err != nil {
			return nil, err
		}
		if err := l.sessions(each); err != nil {
			return nil, err
		}
		facts := l.facts // a copy, which keeps nothing else of the load
		facts.Doubts = append(facts.Doubts, l.doubts()...)
		if facts.Start.IsZero() && len(facts.Strays.Examples) == 0 {
			return nil, errors.New(cmp.Or(append(facts.Doubts, facts.Name+" holds no prompt, tool call or answer; see docs/log-formats.md")...))
		}
		return &facts, nil
	}
}

func (l *load) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(l.facts.Notes, text) {
		l.facts.Notes = append(l.facts.Notes, text)
	}
}

// addRow shelves a row, or counts it as a stray. The buffer is scratch.
func (l *load) addRow(r *row, buffer *[]byte) error {
	*buffer = r.encode((*buffer)[:0])
	if r.session != "" {
		return l.rows.put(r.session, r.time, *buffer)
	}
	if r.tool == "" {
		return errors.New("it has no session; name that column under log.columns in the scenario")
	}
	r.decode(string(*buffer)) // the call is kept, and the row's text lies in a buffer that is used again
	var call results.Call
	r.fill(&call, l.Label)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.facts.Strays.Add(&call)
	return nil
}

// unpackTraces turns each shelved trace into rows.
func (l *load) unpackTraces() error {
	var all gaps
	defer all.tell(&l.facts)
	return gather(&l.spans, func(_ string, records []string) (_ gaps, err error) {
		spans := make([]Span, len(records))
		for i, record := range records {
			err = cmp.Or(err, json.Unmarshal(loose.Bytes(record), &spans[i]))
		}
		rows, found := traceRows(spans)
		var buffer []byte
		for i := range rows {
			err = cmp.Or(err, l.addRow(&rows[i], &buffer))
		}
		return found, err
	}, all.add)
}

// sessions hands over each shelved session, numbered in order of start.
func (l *load) sessions(each func(*results.Session)) error {
	starts := l.rows.starts()
	ties := make([]int32, len(starts)) // how many sessions of each moment have had their number
	hinted := map[string]bool{}
	return gather(&l.rows, func(id string, records []string) (*results.Session, error) {
		if len(records) > limits.SessionCalls {
			return nil, fmt.Errorf("session %.80q has more than %d rows, the limit; is log.columns.session the right column?", id, limits.SessionCalls)
		}
		s := shelvedSession(id, records, l.Label)
		s.N, _ = slices.BinarySearch(starts, l.rows.startOf(id))
		return s, nil
	}, func(s *results.Session) {
		ties[s.N]++
		s.N += int(ties[s.N])
		from, to := s.Span()
		if l.facts.Start.IsZero() || from.Before(l.facts.Start) {
			l.facts.Start = from
		}
		if to.After(l.facts.End) {
			l.facts.End = to
		}
		l.hintAtIDs(s, hinted)
		each(s)
	})
}
