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
	file  *file
	line  int
	key   string // under which it stands in a mapping
	shape shape
	text  string
	items []*node
}

type file struct {
	name    string
	builtIn bool
}

type shape int

const (
	null    shape = iota
	literal       // a number, true or false
	quoted        // any other scalar
	list
	mapping
)

func (n *node) isScalar() bool { return n.shape == literal || n.shape == quoted }

// builtIn reports whether there is a node, and a built-in scenario gave it.
func (n *node) builtIn() bool { return n != nil && n.file.builtIn }

func (n *node) errorf(path, format string, args ...any) error {
	if path != "" {
		path += ": "
	}
	return fmt.Errorf("%s:%d: %s%w", n.file.name, n.line, path, fmt.Errorf(format, args...))
}

// beside resolves a path that this node's file names.
func (n *node) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(n.file.name), path)
}

// get gives a mapping's entry, or nil. So does a nil node.
func (n *node) get(key string) *node {
	if n != nil && n.shape == mapping {
		if i := slices.IndexFunc(n.items, func(item *node) bool { return item.key == key }); i >= 0 {
			return n.items[i]
		}
	}
	return nil
}

func (n *node) remove(key string) {
	n.items = slices.DeleteFunc(n.items, func(item *node) bool { return item.key == key })
}

// fill adds to a mapping those of the entries whose keys it lacks.
func (n *node) fill(entries ...*node) {
	given := map[string]bool{}
	for _, item := range n.items {
		given[item.key] = true
	}
	for _, entry := range entries {
		if !given[entry.key] {
			n.items, given[entry.key] = append(n.items, entry), true
		}
	}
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
	entry := *n
	entry.key = key
	return &node{file: n.file, line: n.line, shape: mapping, items: []*node{&entry}}
}

// find gives the node at a dotted path, or the nearest one above it.
func (n *node) find(path string) *node {
	for step := range strings.SplitSeq(path, ".") {
		next := n.get(step)
		if i, err := strconv.Atoi(step); err == nil && n.shape == list && uint(i) < uint(len(n.items)) {
			next = n.items[i]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// value gives plain data, for a setting that takes any JSON. A number keeps its digits.
func (n *node) value() any {
	switch lower := strings.ToLower(n.text); {
	case n.shape == list:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.value()
		}
		return items
	case n.shape == mapping:
		entries := object{}
		for _, item := range n.items {
			entries[item.key] = item.value()
		}
		return entries
	case n.shape == null || n.shape == literal && lower == "null":
		return nil
	case n.shape == literal && (lower == "true" || lower == "false"):
		return lower == "true"
	case n.shape == literal && json.Valid([]byte(lower)) && !strings.ContainsAny(lower, `"[{`): // 007 and 2026-03-14 stay text
		return json.Number(lower)
	}
	return n.text
}
