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

// An index holds the items of one turn, and finds them by hashes that several may share.
type index[T any] struct {
	items  []T
	links  []link
	newest map[uint64]int // the link under each hash, from 1
}

// A link leads to an item, and to the link before it under the same hash.
type link struct{ item, older int }

func (x *index[T]) add(item T, hashes ...uint64) {
	if x.newest == nil {
		x.newest = map[uint64]int{}
	}
	for _, hash := range hashes {
		x.links = append(x.links, link{item: len(x.items), older: x.newest[hash]})
		x.newest[hash] = len(x.links)
	}
	x.items = append(x.items, item)
}

// find gives the newest item under the hash that fits, or nil. It stays in place until the next add.
func (x *index[T]) find(hash uint64, fits func(*T) bool) *T {
	for at, n := x.newest[hash], 0; at > 0 && n < mostCompared; at, n = x.links[at-1].older, n+1 {
		if item := &x.items[x.links[at-1].item]; fits(item) {
			return item
		}
	}
	return nil
}

func (x *index[T]) reset() {
	if len(x.newest) > mostCompared { // clearing a map costs its peak size each time
		x.newest = nil
	}
	clear(x.newest)
	x.items, x.links = emptied(x.items), x.links[:0]
}
