package harness

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/google/uuid"
)

// names gives each ordinal of a run its id and marker, and tells the ordinal
// from either. Since they verify themselves, a call that comes long after its
// session was freed is still known, and no table grows with the run.
type names struct {
	key               uuid.UUID    // new in each run
	times, plus, undo uint64       // code = (times*n + plus) mod codes
	highest           atomic.Int64 // ordinal issued
	allowance         int64        // how far other shards may be ahead
}

const (
	codeLength = 6
	codes      = 36 * 36 * 36 * 36 * 36 * 36
)

var services = []string{
	"checkout", "payments", "search", "billing", "inventory", "gateway", "shipping", "catalog",
	"accounts", "orders", "pricing", "ledger", "notify", "profile", "reviews", "media",
}

func newNames(key uuid.UUID) *names {
	times := binary.BigEndian.Uint64(key[:8])%(codes/6)*6 + 1 // shares no factor with codes
	undo := new(big.Int).ModInverse(big.NewInt(int64(times)), big.NewInt(codes))
	return &names{key: key, times: times, plus: binary.BigEndian.Uint64(key[8:]) % codes, undo: undo.Uint64()}
}

func (m *names) code(n int) uint64 { return (m.times*uint64(n) + m.plus) % codes }

// ordinal undoes code. It gives 0 for one that was never issued.
func (m *names) ordinal(code uint64) int {
	n := int64((code + codes - m.plus) % codes * m.undo % codes)
	if n > m.highest.Load()+m.allowance {
		return 0
	}
	return int(n)
}

func (m *names) marker(n int) string {
	return services[(n-1)%len(services)] + "-" + strconv.FormatUint(codes+m.code(n), 36)[1:]
}

// id doubles as the session's trace id. It is marked as version 4, which every validator takes.
func (m *names) id(n int) uuid.UUID {
	hash := sha256.Sum256(binary.BigEndian.AppendUint64(append(make([]byte, 0, 24), m.key[:]...), uint64(n)))
	id := uuid.UUID(hash[:16])
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	binary.BigEndian.PutUint32(id[12:], uint32(m.code(n)))
	return id
}

// find appends the ordinals whose marker, id or traceparent is in the text and
// not in found. Each of the three has a hyphen, so one quick pass sees them all.
func (m *names) find(found []int, text string) []int {
	const most = 1024
	for hyphen := 0; ; hyphen++ {
		ahead := strings.IndexByte(text[hyphen:], '-')
		if ahead < 0 || len(found) >= most {
			return found
		}
		hyphen += ahead
		if n := m.at(text, hyphen); n > 0 && !slices.Contains(found, n) {
			found = append(found, n)
		}
	}
}

// at gives the ordinal that the text around this hyphen names, or 0.
func (m *names) at(text string, hyphen int) int {
	before, after := text[:hyphen], text[hyphen+1:]
	var id uuid.UUID
	switch {
	case len(before) >= 8 && len(after) >= 27 && after[4] == '-' && after[9] == '-' && after[14] == '-':
		id, _ = uuid.Parse(text[hyphen-8 : hyphen+28])
	case len(after) > 32 && after[32] == '-' && strings.HasSuffix(before, "00"):
		_, _ = hex.Decode(id[:], []byte(after[:32]))
	}
	if n := m.ordinal(uint64(binary.BigEndian.Uint32(id[12:]))); n > 0 && m.id(n) == id {
		return n
	}
	code, ok := readCode(after)
	if n := m.ordinal(code); ok && n > 0 {
		if service := services[(n-1)%len(services)]; len(before) >= len(service) && strings.EqualFold(before[len(before)-len(service):], service) {
			return n
		}
	}
	return 0
}

// readCode reads six digits of base 36; strconv would allocate an error for
// each hyphen that starts no code.
func readCode(text string) (code uint64, ok bool) {
	if len(text) < codeLength {
		return 0, false
	}
	for _, b := range []byte(text[:codeLength]) {
		switch letter := b | 0x20; {
		case b >= '0' && b <= '9':
			code = code*36 + uint64(b-'0')
		case letter >= 'a' && letter <= 'z':
			code = code*36 + uint64(letter-'a'+10)
		default:
			return 0, false
		}
	}
	return code, true
}
