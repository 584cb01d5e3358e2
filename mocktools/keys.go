package mocktools

import (
	"encoding/binary"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/badday/badday/exchange"
)

// A keyStore remembers the write made under each idempotency key, in bounded
// memory. The keys last used are in two maps. Older ones go to a temporary
// file, where only a call from a session as old as theirs looks for them: a
// new session never pays for the disk, and a late repeat is still replayed.
type keyStore struct {
	mu         sync.Mutex
	young, old map[uint64]written // by the key's hash
	file       *os.File
	runs       []run
}

// A run is one generation on disk, in order of hash.
type run struct {
	records     *io.SectionReader
	first, last uint32 // ordinals of its sessions
}

const (
	generation = 1 << 14 // keys in each map
	recordSize = 34
)

// claim gives the living write under a key, or stores a new one.
func (s *keyStore) claim(key string, req *exchange.Request, lifetime time.Duration, create func() written) (w written, known bool) {
	hash := xxhash.Sum64String(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if w, known = s.young[hash]; !known {
		if w, known = s.old[hash]; !known {
			w, known = s.read(hash, uint32(req.N))
		}
	}
	if known = known && w.serial != 0 && req.Time.UnixNano()-w.at < int64(lifetime); !known {
		w = create()
	}
	s.put(hash, w)
	return w, known
}

// change edits the write under a key in recent use. A zeroed one is forgotten.
func (s *keyStore) change(key string, edit func(*written)) {
	hash := xxhash.Sum64String(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, keys := range []map[uint64]written{s.young, s.old} {
		if w, ok := keys[hash]; ok {
			edit(&w)
			keys[hash] = w
		}
	}
}

func (s *keyStore) put(hash uint64, w written) {
	if s.young == nil {
		s.young, s.old = map[uint64]written{}, map[uint64]written{}
	}
	// Where the disk fails, memory grows: a forgotten key would accuse the agent.
	if s.young[hash] = w; len(s.young)%generation == 0 && s.spill() == nil {
		clear(s.old)
		s.young, s.old = s.old, s.young
	}
}

// spill appends the older generation to the file.
func (s *keyStore) spill() (err error) {
	if len(s.old) == 0 {
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "badday-keys-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // it lasts while it is open
	}
	r, le := run{first: math.MaxUint32}, binary.LittleEndian
	out := make([]byte, 0, len(s.old)*recordSize)
	for _, hash := range slices.Sorted(maps.Keys(s.old)) {
		w := s.old[hash]
		if w.n != 0 {
			r.first, r.last = min(r.first, w.n), max(r.last, w.n)
		}
		out = le.AppendUint64(le.AppendUint64(le.AppendUint64(out, hash), w.serial), uint64(w.at))
		out = le.AppendUint16(le.AppendUint32(le.AppendUint32(out, w.n), w.print), w.failure)
	}
	offset, err := s.file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = s.file.Write(out)
	}
	if err == nil {
		r.records = io.NewSectionReader(s.file, offset, int64(len(out)))
		s.runs = append(s.runs, r)
	}
	return err
}

// read looks on disk, among the generations that hold sessions as old as the nth.
func (s *keyStore) read(hash uint64, n uint32) (written, bool) {
	for _, r := range slices.Backward(s.runs) {
		if n < r.first || n > r.last {
			continue
		}
		record, le := make([]byte, recordSize), binary.LittleEndian
		load := func(i int) uint64 {
			_, _ = r.records.ReadAt(record, int64(i)*recordSize)
			return le.Uint64(record)
		}
		count := int(r.records.Size() / recordSize)
		if i := sort.Search(count, func(i int) bool { return load(i) >= hash }); i < count && load(i) == hash {
			return written{
				serial: le.Uint64(record[8:]), at: int64(le.Uint64(record[16:])),
				n: le.Uint32(record[24:]), print: le.Uint32(record[28:]), failure: le.Uint16(record[32:]),
			}, true
		}
	}
	return written{}, false
}
