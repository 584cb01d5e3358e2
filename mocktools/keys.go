package mocktools

import (
	"encoding/binary"
	"io"
	"math"
	"os"
	"slices"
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
	newest     uint32 // the last ordinal in any of them
}

// A run is one generation on disk: a table of records, half of them empty, in
// which a key is at the place that its hash gives or the next free one.
type run struct {
	offset, slots int64
	first, last   uint32 // ordinals of its sessions
}

const (
	generation = 1 << 14 // keys in each map
	recordSize = 34
)

// hashOf is never 0, which marks an empty record.
func hashOf(key string) uint64 { return max(xxhash.Sum64String(key), 1) }

// claim gives the living write under a key, or stores a new one.
func (s *keyStore) claim(key string, req *exchange.Request, lifetime time.Duration, create func() written) (w written, known bool) {
	hash := hashOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if w, known = s.young[hash]; !known {
		if w, known = s.old[hash]; !known && uint32(req.N) <= s.newest {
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
	hash := hashOf(key)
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
	r, le := run{slots: 2 * int64(len(s.old)), first: math.MaxUint32}, binary.LittleEndian
	table := make([]byte, r.slots*recordSize)
	for hash, w := range s.old {
		if w.n != 0 {
			r.first, r.last = min(r.first, w.n), max(r.last, w.n)
		}
		slot := int64(hash % uint64(r.slots))
		for le.Uint64(table[slot*recordSize:]) != 0 {
			slot = (slot + 1) % r.slots
		}
		record := le.AppendUint64(le.AppendUint64(le.AppendUint64(table[:slot*recordSize], hash), w.serial), uint64(w.at))
		le.AppendUint16(le.AppendUint32(le.AppendUint32(record, w.n), w.print), w.failure)
	}
	if r.offset, err = s.file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	if _, err = s.file.Write(table); err == nil {
		s.runs, s.newest = append(s.runs, r), max(s.newest, r.last)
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
		for slot := int64(hash % uint64(r.slots)); ; slot = (slot + 1) % r.slots {
			if _, err := s.file.ReadAt(record, r.offset+slot*recordSize); err != nil || le.Uint64(record) == 0 {
				break
			} else if le.Uint64(record) == hash {
				return written{
					serial: le.Uint64(record[8:]), at: int64(le.Uint64(record[16:])),
					n: le.Uint32(record[24:]), print: le.Uint32(record[28:]), failure: le.Uint16(record[32:]),
				}, true
			}
		}
	}
	return written{}, false
}
