package model

import (
	"slices"
	"sync"

	"github.com/badday/badday/internal/limits"
)

// A memory holds the latest responses for previous_response_id. It has two
// generations, and forgets the older whenever the newer is full.
type memory struct {
	whole bool // keep the content of results too, since the plan reads it

	mu       sync.Mutex
	new, old map[string]recollection
	size     int // of new, in bytes
}

// A recollection is a turn so far, and the item that the model added to it.
type recollection struct {
	prompt raw
	calls  []call
	item   string
	tokens int
}

func (m *memory) keep(id string, t *transcript, item string, tokens int) {
	const overhead = 200 // of an entry, and of a call
	r := recollection{quote(lastOf(t.prompt, 4096)), slices.Clone(t.calls), item, tokens}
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
		m.old, m.new, m.size = m.new, map[string]recollection{}, size
	}
	m.new[id] = r
}

// recall begins a transcript where a response left off.
func (m *memory) recall(id string, t *transcript) bool {
	m.mu.Lock()
	r, ok := m.new[id]
	if !ok {
		r, ok = m.old[id]
	}
	m.mu.Unlock()
	t.asked, t.calls, t.recalled = []raw{r.prompt}, slices.Clone(r.calls), r.tokens
	return ok && readItem(r.item, t)
}
