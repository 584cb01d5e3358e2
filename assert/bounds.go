package assert

import "strings"

// An agent can make any number of calls and invent any number of names. These
// types keep the judge's time linear and its memory flat all the same.
const (
	mostNames    = 200 // in a set that outlasts a session
	mostCompared = 32  // earlier calls that one is compared with
)

// byTool holds something for each tool. Past mostNames, the others share one.
type byTool[T any] map[string]*T

const otherTools = "other tools"

func (m byTool[T]) of(tool string) *T {
	if m[tool] == nil && len(m) >= mostNames-1 {
		tool = otherTools
	}
	if m[tool] == nil {
		m[strings.Clone(tool)] = new(T)
	}
	return m[tool]
}

// An index holds the items of one turn, and finds them by a hash that several may share.
type index[T any] struct {
	items  []T
	older  []int          // for each item, the one before it under its hash; -1 for none
	newest map[uint64]int // by hash
}

func (x *index[T]) add(hash uint64, item T) {
	if x.newest == nil {
		x.newest = map[uint64]int{}
	}
	older, found := x.newest[hash]
	if !found {
		older = -1
	}
	x.newest[hash] = len(x.items)
	x.items, x.older = append(x.items, item), append(x.older, older)
}

// find gives the newest item under the hash that fits, or nil. It stays in place until the next add.
func (x *index[T]) find(hash uint64, fits func(*T) bool) *T {
	i, found := x.newest[hash]
	for n := 0; found && i >= 0 && n < mostCompared; i, n = x.older[i], n+1 {
		if fits(&x.items[i]) {
			return &x.items[i]
		}
	}
	return nil
}

func (x *index[T]) reset() {
	if len(x.newest) > mostCompared { // clearing a map costs its peak size each time
		x.newest = nil
	}
	clear(x.newest)
	x.items, x.older = emptied(x.items), x.older[:0]
}
