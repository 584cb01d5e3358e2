package logs

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
)

const (
	binCount  = 512
	binBytes  = 32 << 10 // a bin this full goes to disk
	mostCores = 2        // each holds a bin's sessions in memory, and two keep a judge busy
)

// A shelf groups records by key. Keys are hashed into bins, which overflow into
// one temporary file and are read back one at a time. The zero value is empty.
type shelf struct {
	bins [binCount]bin

	mu      sync.Mutex
	file    *os.File
	size    int64
	removed bool
}

type bin struct {
	sync.Mutex
	tail    []byte
	extents []extent
	spilled int64
	last    struct {
		time int64
		hash uint64
	}
	first map[uint64]int64 // each key's earliest time, by its hash
}

type extent struct{ offset, size int64 }

// put adds a record; it is safe for concurrent use.
func (s *shelf) put(key string, time int64, record []byte) error {
	hash := xxhash.Sum64String(key)
	b := &s.bins[hash%binCount]
	b.Lock()
	defer b.Unlock()
	if b.first == nil {
		b.first = map[uint64]int64{}
	}
	if hash != b.last.hash || time < b.last.time { // a key's records mostly come together
		if first, ok := b.first[hash]; !ok || time < first {
			b.first[hash] = time
		}
		b.last.time, b.last.hash = time, hash
	}
	switch size := len(b.tail) + len(key) + len(record) + 2*binary.MaxVarintLen32; {
	case size > binBytes/16 && cap(b.tail) < binBytes: // this is no small log, so grow once
		b.tail = slices.Grow(b.tail, binBytes-len(b.tail))
	case size > binBytes:
		if err := s.spill(b, key); err != nil {
			return err
		}
	}
	b.tail = appendText(appendText(b.tail, key), loose.View(record))
	return nil
}

func (s *shelf) spill(b *bin, key string) (err error) {
	const noRoom = "cannot sort the log in a temporary file: %w; set TMPDIR to a folder with room for it"
	s.mu.Lock()
	defer s.mu.Unlock()
	// A bin is read back whole. Only one key makes it so much fuller than the rest.
	if b.spilled += int64(len(b.tail)); b.spilled > max(limits.SessionBytes, 4*s.size/binCount) {
		return refuse("session or trace %.80q holds over %d MiB, the limit; is log.columns.session the right column?", key, limits.SessionBytes>>20)
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "badday-log-"); err != nil {
			return refuse(noRoom, err)
		}
		s.removed = os.Remove(s.file.Name()) == nil // now, so that a kill leaves nothing; Windows waits for close
	}
	n, err := s.file.Write(b.tail)
	if err != nil {
		return refuse(noRoom, err)
	}
	b.extents = append(b.extents, extent{s.size, int64(n)})
	s.size += int64(n)
	if b.tail = b.tail[:0]; cap(b.tail) > 2*binBytes {
		b.tail = nil
	}
	return nil
}

func (s *shelf) close() {
	if s.removed {
		go s.file.Close() // freeing a large file takes a while
	} else if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

// starts gives each key's earliest time, in order.
func (s *shelf) starts() (times []int64) {
	for i := range s.bins {
		times = slices.AppendSeq(times, maps.Values(s.bins[i].first))
	}
	slices.Sort(times)
	return times
}

func (s *shelf) startOf(key string) int64 {
	hash := xxhash.Sum64String(key)
	return s.bins[hash%binCount].first[hash]
}

// gather builds a value from each key's records, on several cores, and hands
// the values over on the caller's goroutine. The key and the records are
// valid only during build.
func gather[T any](s *shelf, build func(key string, records []string) (T, error), each func(T)) (err error) {
	type batch struct {
		values []T
		err    error
	}
	cores := min(runtime.GOMAXPROCS(0), mostCores)
	batches := make([]chan batch, cores)
	for core := range batches {
		batches[core] = make(chan batch, 1)
		go func() {
			var r binReader
			for i := core; i < binCount; i += cores {
				var b batch
				b.err = r.read(s, &s.bins[i], func(key string, records []string) error {
					value, err := build(key, records)
					b.values = append(b.values, value)
					return err
				})
				batches[core] <- b
			}
		}()
	}
	for i := range binCount {
		b := <-batches[i%cores]
		if err = cmp.Or(err, b.err); err == nil {
			for _, value := range b.values {
				each(value)
			}
		}
	}
	return err
}

// A binReader keeps its buffers from one bin to the next.
type binReader struct {
	data   []byte
	groups [][]string // a key, then its records
}

func (r *binReader) read(s *shelf, b *bin, each func(key string, records []string) error) error {
	r.data = r.data[:0]
	for _, e := range b.extents {
		from := len(r.data)
		r.data = slices.Grow(r.data, int(e.size))[:from+int(e.size)]
		if _, err := s.file.ReadAt(r.data[from:], e.offset); err != nil {
			return fmt.Errorf("cannot read the log back from its temporary file: %w", err)
		}
	}
	r.data, b.tail = append(r.data, b.tail...), nil
	index := make(map[string]int, len(b.first))
	for rest := loose.View(r.data); rest != ""; {
		key := takeText(&rest)
		i, ok := index[key]
		if !ok {
			i = len(index)
			index[key] = i
			if i == len(r.groups) {
				r.groups = append(r.groups, nil)
			}
			r.groups[i] = append(r.groups[i][:0], key)
		}
		r.groups[i] = append(r.groups[i], takeText(&rest))
	}
	groups := r.groups[:len(index)]
	slices.SortFunc(groups, func(a, b []string) int { return strings.Compare(a[0], b[0]) }) // whatever order they came in
	for _, group := range groups {
		if err := each(group[0], group[1:]); err != nil {
			return err
		}
	}
	b.first = nil
	return nil
}

func appendText(to []byte, text string) []byte {
	return append(binary.AppendUvarint(to, uint64(len(text))), text...)
}

func takeText(from *string) (text string) {
	size, head := binary.Uvarint(loose.Bytes(*from))
	text, *from = (*from)[head:][:size], (*from)[head:][size:]
	return text
}
