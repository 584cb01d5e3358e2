package scenarios

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A node is a YAML value with its aliases resolved. It remembers where it was
// written, and keeps a scalar as it was typed, so that 1.10 stays 1.10.
type node struct {
	at     position
	shape  shape
	text   string
	quoted bool
	keys   []*node // of a mapping, beside its items
	items  []*node
}

type position struct {
	file string
	line int
}

type shape int

const (
	null shape = iota
	scalar
	list
	mapping
)

func (n *node) errorf(path, format string, args ...any) error {
	if path != "" {
		path += ": "
	}
	return fmt.Errorf("%s:%d: %s%w", n.at.file, n.at.line, path, fmt.Errorf(format, args...))
}

// beside resolves a path that this node's file names.
func (n *node) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(n.at.file), path)
}

func (n *node) index(key string) int {
	return slices.IndexFunc(n.keys, func(k *node) bool { return k.text == key })
}

func (n *node) get(key string) *node {
	if i := n.index(key); i >= 0 {
		return n.items[i]
	}
	return nil
}

// with gives a copy of a mapping in which key has this value.
func (n *node) with(key string, value *node) *node {
	other := n.without(key)
	other.keys, other.items = append(other.keys, &node{at: value.at, shape: scalar, text: key}), append(other.items, value)
	return other
}

func (n *node) without(key string) *node {
	other := &node{at: n.at, shape: mapping, keys: slices.Clone(n.keys), items: slices.Clone(n.items)}
	if i := n.index(key); i >= 0 {
		other.keys, other.items = slices.Delete(other.keys, i, i+1), slices.Delete(other.items, i, i+1)
	}
	return other
}

// asList reads a lone value as a list of one.
func (n *node) asList() []*node {
	if n.shape == list || n.shape == null {
		return n.items
	}
	return []*node{n}
}

// asMapping reads anything but a mapping as the value of this key.
func (n *node) asMapping(key string) *node {
	if n.shape == mapping {
		return n
	}
	return (&node{at: n.at}).with(key, n)
}

// find gives the node at a dotted path, or the nearest one above it.
func (n *node) find(path string) *node {
	for step := range strings.SplitSeq(path, ".") {
		i, err := strconv.Atoi(step)
		if n.shape != list || err != nil {
			i = n.index(step)
		}
		if i < 0 || i >= len(n.items) {
			break
		}
		n = n.items[i]
	}
	return n
}

// appendJSON appends the value, for a setting that takes any JSON.
func (n *node) appendJSON(out []byte) []byte {
	switch lower := strings.ToLower(n.text); {
	case n.shape == null:
		return append(out, "null"...)
	case n.shape == scalar && !n.quoted && json.Valid([]byte(lower)) && !strings.ContainsAny(lower, `"[{`):
		return append(out, lower...)
	case n.shape == scalar:
		quoted, _ := json.Marshal(n.text)
		return append(out, quoted...)
	}
	brackets := map[shape]string{list: "[]", mapping: "{}"}[n.shape]
	out = append(out, brackets[0])
	for i, item := range n.items {
		if i > 0 {
			out = append(out, ',')
		}
		if n.shape == mapping {
			key, _ := json.Marshal(n.keys[i].text)
			out = append(append(out, key...), ':')
		}
		out = item.appendJSON(out)
	}
	return append(out, brackets[1])
}
