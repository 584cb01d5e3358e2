package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/badday/badday/internal/limits"
)

// parse reads one YAML document, whose first line is the one after start.
func parse(start position, text string) (*node, error) {
	r := reader{start: start, anchors: map[string]ast.Node{}}
	for _, mark := range []string{"\n", "[", "{", "- "} {
		if strings.Count(text, mark) > limits.ScenarioValues { // the lexer alone would take gigabytes
			return nil, fmt.Errorf("%s is past the limit of %d lines or values; split it", start.file, limits.ScenarioValues)
		}
	}
	tokens, depth := lexer.Tokenize(text), 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		if depth > limits.Nesting || t.Type == token.SequenceEntryType && t.Position.Column > 8*limits.Nesting {
			return nil, r.place(t).errorf("", "nested deeper than the limit of %d levels", limits.Nesting)
		}
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, r.place(syntax.GetToken()).errorf("", "%s; check the indentation, and quote text that holds a colon or a brace", syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", start.file, err)
	}
	docs := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	switch len(docs) {
	case 0:
		return &node{at: position{start.file, 1}}, nil
	case 1:
		return r.read(docs[0].Body, 0)
	}
	return nil, r.place(docs[1].Body.GetToken()).errorf("", "a second document; keep one to a file")
}

type reader struct {
	start   position
	anchors map[string]ast.Node
	values  int
	bytes   int // of text, each alias counted again
}

func (r *reader) place(t *token.Token) *node {
	n := &node{at: r.start}
	if t != nil {
		n.at.line += t.Position.Line
	}
	return n
}

func (r *reader) read(from ast.Node, depth int) (*node, error) {
	if from == nil {
		return r.place(nil), nil
	}
	n := r.place(from.GetToken())
	if r.values++; r.values > limits.ScenarioValues || depth > limits.Nesting {
		return nil, n.errorf("", "with its aliases expanded, the file is past the limit of %d values in %d levels", limits.ScenarioValues, limits.Nesting)
	}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		r.anchors[from.Name.GetToken().Value] = from.Value
		return r.read(from.Value, depth+1)
	case *ast.AliasNode:
		if target, ok := r.anchors[from.Value.GetToken().Value]; ok {
			return r.read(target, depth+1)
		}
		return nil, n.errorf("", "no anchor is named %s; quote text that starts with *", from.Value.GetToken().Value)
	case *ast.TagNode:
		tagged, err := r.read(from.Value, depth+1)
		if err == nil {
			tagged.quoted = from.Start.Value == "!!str"
		}
		return tagged, err
	case *ast.LiteralNode:
		n.shape, n.text, n.quoted = scalar, from.Value.Value, true
	case *ast.SequenceNode:
		n.shape = list
		for _, value := range from.Values {
			item, err := r.read(value, depth+1)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
	case ast.MapNode:
		return r.readMapping(n, from, depth)
	default:
		t := from.GetToken()
		n.shape, n.text, n.quoted = scalar, t.Value, t.Type == token.DoubleQuoteType || t.Type == token.SingleQuoteType
	}
	if r.bytes += len(n.text); r.bytes > limits.ScenarioBytes {
		return nil, n.errorf("", "with its aliases expanded, the file is over the limit of %d MiB", limits.ScenarioBytes>>20)
	}
	return n, nil
}

func (r *reader) readMapping(n *node, from ast.MapNode, depth int) (*node, error) {
	n.shape = mapping
	var merged []*node
	for entry := from.MapRange(); entry.Next(); {
		value, err := r.read(entry.Value(), depth+1)
		if err != nil {
			return nil, err
		}
		key := r.place(entry.Key().GetToken())
		key.shape, key.text = scalar, entry.Key().GetToken().Value
		if r.bytes += len(key.text); value.shape != scalar {
			value.at = key.at // a block begins on the line of its key
		}
		if entry.Key().IsMergeKey() {
			merged = append(merged, value.asList()...)
			continue
		}
		n.keys, n.items = append(n.keys, key), append(n.items, value)
	}
	for _, other := range merged {
		for i, key := range other.keys {
			if n.index(key.text) < 0 {
				n.keys, n.items = append(n.keys, key), append(n.items, other.items[i])
			}
		}
	}
	return n, nil
}
