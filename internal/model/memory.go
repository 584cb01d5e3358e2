package model

import (
	"cmp"
	"slices"
	"sync"

	"github.com/badday/badday/internal/limits"
)

// A memory holds the latest responses for previous_response_id. It has two
// generations, and forgets the older whenever the newer is full.
type memory struct {
	whole bool // keep the content of results too, since the plan reads it

	mu       sync.Mutex
	new, old map[string]*recollection
	size     int // of new, in bytes
}

// A recollection is what one request and its response added to a turn. It shares the
// rest, so that long turns do not push out responses which slow sessions have yet to use.
type recollection struct {
	before *recollection
	prompt raw
	calls  []call
	item   string // the model's own, as its id
	tokens int
}

func (m *memory) keep(id string, t *transcript, item string, tokens int) {
	const overhead = 200 // of an entry, and of a call
	r := &recollection{before: t.before, calls: slices.Clone(t.calls[t.recalledCalls:]), item: item, tokens: tokens}
	if r.before == nil {
		r.prompt = quote(lastOf(t.prompt, 4096))
	}
	size := overhead + len(r.prompt) + len(item)
	for i := range r.calls {
		c := &r.calls[i]
		if !m.whole {
			c.content = nil
		}
		size += overhead + len(c.args) + len(c.content)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size += size; m.new == nil || m.size > limits.ResponseBytes/2 {
		m.old, m.new, m.size = m.new, map[string]*recollection{}, size
	}
	m.new[id] = r
}

// recall begins a transcript where a response left off.
func (m *memory) recall(id string, t *transcript) bool {
	m.mu.Lock()
	last := cmp.Or(m.new[id], m.old[id])
	m.mu.Unlock()
	if last == nil {
		return false
	}
	last.replay(t)
	t.before, t.recalledCalls, t.recalledTokens = last, len(t.calls), last.tokens
	return readItem(last.item, t)
}

func (r *recollection) replay(t *transcript) {
	if r.before == nil {
		t.asked = []raw{r.prompt}
	} else {
		r.before.replay(t)
	}
	t.calls = append(t.calls, r.calls...)
}
