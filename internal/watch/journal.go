package watch

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	json "github.com/goccy/go-json"

	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/results"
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
	written int64 // its size when it was last written afresh
	broken  error // a write failed, and may have left half a line
}

// journalGrowth is how much a journal may outgrow twice its fresh size.
const journalGrowth = 64 << 20

const journalName = "watch.jsonl"

// openJournal goes on with the journal in dir, or else starts one in a new folder.
func openJournal(dir string, s *store) (_ *journal, err error) {
	j := &journal{path: filepath.Join(dir, journalName)}
	if _, missing := os.Stat(j.path); dir == "" || missing != nil {
		if dir, err = results.NewFolder(dir, "watch"); err != nil {
			return nil, err
		}
		j.path = filepath.Join(dir, journalName)
	} else if err := j.replay(s); err != nil {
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
		} else if s.unread > 2*s.openBytes { // that frees half at least, as no more was ever open
			s.settle(e.At)
		}
		s.take(e)
	}
}

func (j *journal) append(e entry) error {
	if j.broken == nil {
		if err := json.NewEncoder(j.file).Encode(e); err != nil {
			j.broken = fmt.Errorf("cannot keep the spans: %w", err)
		}
	}
	return j.broken
}

// trim keeps the file in proportion to the store, and mends it after a failed write.
func (j *journal) trim(s *store) error {
	if size, _ := j.file.Seek(0, io.SeekEnd); j.broken == nil && size < 2*j.written+journalGrowth {
		return nil
	}
	return j.rewrite(s)
}

// rewrite replaces the file with one that holds only what the store does.
func (j *journal) rewrite(s *store) error {
	// Spans hold what users wrote, so the file is its owner's alone, as CreateTemp makes it.
	draft, err := os.CreateTemp(filepath.Dir(j.path), "watch-*.tmp")
	if err != nil {
		return fmt.Errorf("cannot keep the spans: %w", err)
	}
	defer os.Remove(draft.Name())
	buffered := bufio.NewWriterSize(draft, 1<<20)
	lines := json.NewEncoder(buffered)
	for _, t := range slices.Concat(s.counted, s.open) {
		_ = lines.Encode(entry{At: t.last, Spans: t.spans}) // Flush gives the error
	}
	_ = lines.Encode(s.lost)
	_ = j.file.Close() // Windows renames nothing that is open
	if err := cmp.Or(buffered.Flush(), draft.Sync(), draft.Close()); err != nil {
		return fmt.Errorf("cannot keep the spans: %w", err)
	}
	if err := os.Rename(draft.Name(), j.path); err != nil {
		return err
	}
	if j.file, j.broken = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0); j.broken == nil {
		j.written, j.broken = j.file.Seek(0, io.SeekEnd)
	}
	return j.broken
}
