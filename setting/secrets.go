package setting

import (
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
)

// Secrets is the set of credentials that a run has seen, kept out of its files.
// The zero value is empty, and so is nil, which ignores Add.
//
// Agents with a token for each session bring many thousands, so Redact does not
// look for each. It sieves the text for places where one could start, and there
// looks up the hash of as many bytes as the secrets with that start are long.
type Secrets struct {
	mu      sync.RWMutex
	added   int
	byHash  map[uint64]secret
	lengths map[head][]int
	sieve   sieve
	room    int // the size of byHash at which the index is built anew
}

type secret struct {
	head   head
	length int
	seen   int // the count of added ones when it last came
}

// A head is a secret's start, and so its least length: hiding "1" or "true"
// everywhere would wreck the evidence.
type head [6]byte

// The first credentials to come are the scenario's and the environment's, and are never forgotten.
const lastingSecrets = 2048

// Add remembers a credential, also as it reads in JSON, in a URL and in a write's
// identity, which is in lower case. Of "Bearer TOKEN" it remembers the token.
func (s *Secrets) Add(value string) {
	if scheme, token, ok := strings.Cut(value, " "); ok && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		value = strings.TrimSpace(token)
	}
	if s == nil || len(value) < len(head{}) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.byHash[xxhash.Sum64String(value)]; ok && (known.seen <= lastingSecrets || known.seen > s.added-limits.Credentials/2) {
		return
	}
	s.added++
	quoted, _ := json.Marshal(value)
	for _, form := range []string{value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value), strings.ToLower(value)} {
		if len(form) < len(head{}) { // some letters are shorter in lower case
			continue
		}
		if len(s.byHash) >= s.room {
			s.rebuild()
		}
		entry := secret{head([]byte(form[:len(head{})])), len(form), s.added}
		s.byHash[xxhash.Sum64String(form)] = entry
		s.index(entry)
	}
}

// rebuild forgets what has long been out of use, and makes room for as many again as are left.
func (s *Secrets) rebuild() {
	old := s.byHash
	s.byHash, s.lengths, s.sieve = map[uint64]secret{}, map[head][]int{}, make(sieve, 16<<bits.Len(uint(len(old)/4+8)))
	for hash, entry := range old {
		if entry.seen <= lastingSecrets || entry.seen > s.added-limits.Credentials {
			s.byHash[hash] = entry
			s.index(entry)
		}
	}
	s.room = len(s.byHash)*3/2 + 8
}

func (s *Secrets) index(entry secret) {
	if lengths := s.lengths[entry.head]; !slices.Contains(lengths, entry.length) {
		s.lengths[entry.head] = append(lengths, entry.length)
	}
	for i := range stride {
		word, bit := s.sieve.place(entry.head[i:])
		*word |= bit
	}
}

// A sieve has a bit set for each run of four bytes in a head. A head holds three
// such runs, so a look at every third place in a text misses none.
type sieve []uint64

const stride = 3

func (s sieve) place(text []byte) (word *uint64, bit uint64) {
	hash := uint64(binary.LittleEndian.Uint32(text)) * 0x9e3779b97f4a7c15
	return &s[hash>>32&uint64(len(s)-1)], 1 << (hash >> 58)
}

// Len grows as credentials are added.
func (s *Secrets) Len() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.added
}

// Redact gives the text without the credentials. It does not change its argument.
func (s *Secrets) Redact(text []byte) []byte {
	if s == nil || len(text) < len(head{}) {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.added == 0 {
		return text
	}
	var clean []byte
	done := 0
	for i := 0; i+4 <= len(text); i += stride {
		if word, bit := s.sieve.place(text[i:]); *word&bit == 0 {
			continue
		}
		for start := max(i-stride+1, 0); start <= i; start++ {
			if length := s.longest(text[start:]); length > 0 {
				if start >= done { // or else it overlaps the last one, and goes with it
					clean = append(append(clean, text[done:start]...), "[redacted]"...)
				}
				done = max(done, start+length)
			}
		}
	}
	if clean == nil {
		return text
	}
	return append(clean, text[done:]...)
}

// RedactText is Redact for a string.
func (s *Secrets) RedactText(text string) string { return loose.View(s.Redact(loose.Bytes(text))) }

// longest gives the length of the longest secret that the text starts with.
func (s *Secrets) longest(text []byte) (longest int) {
	if len(text) < len(head{}) {
		return 0
	}
	for _, length := range s.lengths[head(text)] {
		if length > longest && length <= len(text) && s.byHash[xxhash.Sum64(text[:length])].length == length {
			longest = length
		}
	}
	return longest
}
