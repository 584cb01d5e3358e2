package scaffold

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/badday/badday/internal/limits"
)

type object = map[string]any

// A library is the files of one API description. It keeps the first error met.
type library struct {
	files  map[string]any
	bytes  int
	sealed bool // it came from a server, so it may open no file
	err    error
}

// A node is a value in a description. Stepping into one follows its $ref.
type node struct {
	value any
	file  string
	ref   string // the last reference that led to it
	lib   *library
}

func (l *library) open(path string) node {
	if _, read := l.files[path]; !read {
		value, err := l.read(path)
		if l.files[path] = value; err != nil && l.err == nil {
			l.err = err
		}
	}
	return node{value: l.files[path], file: path, lib: l}
}

func (l *library) read(path string) (value any, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), int64(limits.DocumentBytes-l.bytes+1)))
	if l.bytes += len(text); l.bytes > limits.DocumentBytes {
		return nil, fmt.Errorf("%s takes the description over the limit of %d MiB; cut it down to the operations that the agent uses", path, limits.DocumentBytes>>20)
	}
	if err == nil && json.Unmarshal(text, &value) != nil { // YAML lacks some of JSON's escapes
		err = yaml.Unmarshal(text, &value)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as JSON or YAML (%w); look there for a tab, a non-breaking space or a code fence", path, err)
	}
	return value, nil
}

// fields gives a mapping's entries. YAML reads a key such as 200 as a number.
func (n node) fields() object {
	fields, _ := n.value.(object)
	if loose, ok := n.value.(map[any]any); ok {
		fields = object{}
		for key, value := range loose {
			fields[fmt.Sprint(key)] = value
		}
	}
	return fields
}

func (n node) keys() []string { return slices.Sorted(maps.Keys(n.fields())) }
func (n node) text() string   { text, _ := n.value.(string); return text }
func (n node) exists() bool   { return n.value != nil }

func (n node) get(key string) node { return n.holding(n.fields()[key]).follow() }

func (n node) holding(value any) node { return node{value: value, file: n.file, lib: n.lib} }

func (n node) items() (items []node) {
	list, _ := n.value.([]any)
	for _, item := range list {
		items = append(items, n.holding(item).follow())
	}
	return items
}

// follow resolves references within a file and to files beside it, never to a URL.
func (n node) follow() node {
	for range limits.Nesting {
		beside := n.fields()
		ref, ok := beside["$ref"].(string)
		if !ok {
			return n
		}
		from := n.file
		file, pointer, _ := strings.Cut(ref, "#")
		if strings.Contains(file, "://") || file != "" && n.lib.sealed {
			return n.fail("%s refers to %s, and badday fetches nothing; bundle the document into one file first", from, ref)
		} else if file != "" {
			file = filepath.Join(filepath.Dir(from), file)
		} else {
			file = from
		}
		n = n.lib.open(file)
		for _, step := range strings.Split(pointer, "/")[1:] {
			if plain, err := url.PathUnescape(step); err == nil {
				step = plain
			}
			list, _ := n.value.([]any)
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
				n.value = list[i]
			} else {
				n.value = n.fields()[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
			}
		}
		if n.ref = file + "#" + pointer; n.value == nil {
			return n.fail("%s refers to %s, which does not exist; correct the reference", from, ref)
		} else if len(beside) > 1 && n.fields() != nil {
			merged := maps.Clone(n.fields())
			for _, key := range []string{"readOnly", "nullable", "description"} { // these may stand beside a reference
				if value, ok := beside[key]; ok {
					merged[key] = value
				}
			}
			n.value = merged
		}
	}
	return n.fail("%s is a reference that leads back to itself; correct it", n.ref)
}

func (n node) fail(format string, args ...any) node {
	if n.lib.err == nil {
		n.lib.err = fmt.Errorf(format, args...)
	}
	return n.holding(nil)
}
