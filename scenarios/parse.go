package scenarios

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/badday/badday/internal/limits"
)

// A reader reads the files of one scenario. It holds them to the limits
// together, since they are saved as one file, which must open again.
type reader struct{ values, bytes int }

// spend counts what the node adds to the scenario.
func (r *reader) spend(n *node, values, bytes int) error {
	r.values, r.bytes = r.values+values, r.bytes+bytes
	switch {
	case r.values > limits.ScenarioValues:
		return n.errorf("", "with its aliases and prompts, the scenario is past the limit of %d values; shorten it", limits.ScenarioValues)
	case r.bytes > limits.ScenarioBytes:
		return n.errorf("", "with its aliases and prompts, the scenario is over the limit of %d MiB; shorten it", limits.ScenarioBytes>>20)
	}
	return nil
}

// parse reads a file's one document.
func (r *reader) parse(f *file, text string) (*node, error) {
	if json.Valid([]byte(text)) {
		return r.read(f, parseJSON(text, 1), 0)
	}
	marks := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- ", "? ", ": "} {
		marks += strings.Count(text, mark)
	}
	if marks > 2*limits.ScenarioValues { // the library would take gigabytes before the values could be counted
		return nil, fmt.Errorf("%s is past the limit of %d lines or values; shorten it", f.name, limits.ScenarioValues)
	}
	text = strings.Replace(text, "%YAML 1.2\n", "%YAML 1.1\n", 1) // the library reads 1.2, and refuses to be told so
	root := &node{file: f, line: 1}
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, syntaxError(f, text, err)
		}
		switch n, err := r.read(f, document.Content[0], 0); {
		case err != nil:
			return nil, err
		case root.shape == null:
			root = n
		case n.shape != null:
			return nil, n.errorf("", "a second document; keep one to a file")
		}
	}
}

func syntaxError(f *file, text string, err error) error {
	wrong, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	at, begun := &node{file: f, line: wrong.Mark.Line}, ""
	if wrong.Stage == yaml.ReaderStage { // which counts bytes, and no lines
		at.line = 1 + strings.Count(text[:min(wrong.Mark.Index, len(text))], "\n")
	}
	if strings.Contains(wrong.Message, "max depth") {
		return at.tooDeep()
	}
	if line := wrong.ContextMark.Line; line > 0 && line != at.line {
		begun = fmt.Sprintf(" %s that begins on line %d", wrong.ContextMsg, line)
	}
	fix := "check the indentation, leave a space after each key, and put text that holds a colon, a brace or a backslash in 'single quotes'"
	lines := strings.Split(text, "\n")
	switch near := strings.Join(lines[min(max(at.line-2, 0), len(lines)):min(at.line, len(lines))], "\n"); {
	case strings.Contains(near, "```"):
		fix = "remove the code fence"
	case strings.ContainsAny(near, "\t\u00a0"):
		fix = "put plain spaces in place of the tabs or no-break spaces"
	}
	return at.errorf("", "%s%s; %s", wrong.Message, begun, fix)
}

func (n *node) tooDeep() error {
	return n.errorf("", "nested deeper than the limit of %d levels", limits.Nesting)
}

// read copies the library's tree, with each alias in full.
func (r *reader) read(f *file, from *yaml.Node, depth int) (*node, error) {
	from = cmp.Or(from.Alias, from)
	n := &node{file: f, line: from.Line, text: from.Value}
	switch tag := from.ShortTag(); {
	case depth > limits.Nesting:
		return nil, n.tooDeep()
	case !strings.HasPrefix(tag, "!!"):
		return nil, n.errorf("", "%s is a YAML tag, which means nothing here; quote text that starts with !", tag)
	case from.Kind == yaml.MappingNode:
		n.shape = mapping
	case from.Kind == yaml.SequenceNode:
		n.shape = list
	case tag == "!!str":
		n.shape = quoted
	case tag != "!!null":
		n.shape = literal
	}
	if err := r.spend(n, 1, len(n.text)); err != nil {
		return nil, err
	}
	if n.shape == mapping {
		return n, r.readEntries(n, from.Content, depth+1)
	}
	for _, value := range from.Content {
		item, err := r.read(f, value, depth+1)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	return n, nil
}

func (r *reader) readEntries(n *node, pairs []*yaml.Node, depth int) error {
	var merged []*node
	lines := map[string]int{}
	for pair := range slices.Chunk(pairs, 2) {
		key, value := cmp.Or(pair[0].Alias, pair[0]), pair[1]
		name := key.Value
		if before, after, ok := strings.Cut(name, ":"); ok && key.Style == 0 && value.Value == "" && value.ShortTag() == "!!null" {
			// {max:8}, which YAML takes for one word. The tag lets a value be a number if it reads as one.
			name, value = before, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!float", Value: after}
		}
		entry, err := r.read(n.file, value, depth)
		if err != nil {
			return err
		}
		entry.key, entry.line, r.bytes = name, pair[0].Line, r.bytes+len(name)
		switch {
		case key.Kind != yaml.ScalarNode:
			return entry.errorf("", "text that starts with a brace needs quotes")
		case key.ShortTag() == "!!merge":
			for _, other := range entry.asList() {
				if other.shape != mapping {
					return entry.errorf("", "<< takes the keys of a mapping, as in `<<: *name`")
				}
				merged = append(merged, other.items...)
			}
		case lines[name] > 0:
			return entry.errorf("", "%q is already on line %d; keep one of them", name, lines[name])
		default:
			n.items, lines[name] = append(n.items, entry), entry.line
		}
	}
	if merged != nil {
		n.fill(merged...)
	}
	return nil
}
