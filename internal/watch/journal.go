package watch

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	json "github.com/goccy/go-json"

	"github.com/badday/badday/internal/logs"
)

// An entry is one line of the journal: spans that came, or why some were lost.
type entry struct {
	At    time.Time   `json:"at"`
	Spans []logs.Span `json:"spans,omitempty"`
	Lost  string      `json:"lost,omitempty"`
}

// A journal is the file from which a restart fills the store again.
type journal struct {
	path    string
	file    *os.File
	size    int
	written int   // its size when it was last written afresh
	broken  error // a write failed, and may have left half a line
}

// journalGrowth is how much a journal may outgrow twice its fresh size.
const journalGrowth = 64 << 20

const journalName = "watch.jsonl"

// IsIn reports whether a folder holds what a watch saw.
func IsIn(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, journalName))
	return dir != "" && err == nil
}

func openJournal(dir string, s *store) (*journal, error) {
	j := &journal{path: filepath.Join(dir, journalName)}
	if err := j.replay(s); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("cannot read what the last watch saw: %w", err)
	}
	return j, j.rewrite(s)
}

func (j *journal) replay(s *store) error {
	file, err := os.Open(j.path)
	if err != nil {
		return err
	}
	defer file.Close()
	var settled time.Time
	for lines, n := bufio.NewReader(file), 1; ; n++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) { // a last line with no end was never acknowledged
			s.settle(time.Now())
			return nil
		} else if err != nil {
			return err
		}
		var e entry
		if json.Unmarshal(line, &e) != nil {
			e = entry{At: time.Now(), Lost: fmt.Sprintf("line %d of %s was unreadable", n, j.path)}
		} else if e.At.Sub(settled) >= time.Second {
			settled = e.At
			s.settle(settled)
		}
		s.take(e)
	}
}

func (j *journal) append(e entry) error {
	line, err := json.Marshal(e)
	if err == nil && j.broken == nil {
		_, err = j.file.Write(append(line, '\n'))
		j.size += len(line) + 1
	}
	if err != nil {
		j.broken = fmt.Errorf("cannot keep the spans: %w", err)
	}
	return j.broken
}

// trim keeps the file in proportion to the store, and mends it after a failed write.
func (j *journal) trim(s *store) error {
	if j.broken == nil && j.size < 2*j.written+journalGrowth {
		return nil
	}
	return j.rewrite(s)
}

// rewrite replaces the file with one that holds only what the store does.
func (j *journal) rewrite(s *store) error {
	// Spans hold what users wrote, so the file is its owner's alone, as CreateTemp makes it.
	file, err := os.CreateTemp(filepath.Dir(j.path), "watch-*.tmp")
	if err != nil {
		return fmt.Errorf("cannot keep the spans: %w", err)
	}
	defer os.Remove(file.Name())
	draft := journal{path: j.path, file: file}
	for _, t := range slices.SortedFunc(maps.Values(s.traces), func(a, b *trace) int { return a.last.Compare(b.last) }) {
		_ = draft.append(entry{At: t.last, Spans: t.spans})
	}
	if s.lost.Lost != "" {
		_ = draft.append(s.lost)
	}
	_ = j.file.Close() // Windows renames nothing that is open
	if err := cmp.Or(draft.broken, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), j.path); err != nil {
		return err
	}
	j.size, j.written, j.broken = draft.size, draft.size, nil
	j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}
