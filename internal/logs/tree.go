package logs

import (
	"cmp"
	"slices"
)

// aboutTrace is the id of a span that only carries what a format says of its whole trace.
const aboutTrace = "trace"

// A node is a span in its tree.
type node struct {
	*Span
	up, top  *node
	children []*node
	depth    int
	owner    *node // the outermost span, from this one up, that names a session
	host     *node // the nearest tool, model or agent above it
	inner    []*node
}

func (n *node) isCall() bool { return n.Kind == toolSpan || n.Kind == modelSpan }

// absorb fills what the span lacks from another record of the same thing.
func (s *Span) absorb(other *Span) {
	theirs := other.texts()
	for i, text := range s.texts() {
		*text = cmp.Or(*text, *theirs[i])
	}
	s.Start, s.End, s.Status = cmp.Or(s.Start, other.Start), cmp.Or(s.End, other.End), cmp.Or(s.Status, other.Status)
	s.Input, s.Output, s.Escalated = cmp.Or(s.Input, other.Input), cmp.Or(s.Output, other.Output), s.Escalated || other.Escalated
}

// tree gives a trace's distinct spans in order of start, and what is said of the whole trace.
func tree(spans []Span) (nodes []*node, about Span, startless int) {
	byID := map[string]*node{}
	for i := range spans {
		if s := &spans[i]; s.SpanID == aboutTrace {
			about.absorb(s)
		} else if known := byID[s.SpanID]; known != nil {
			known.absorb(s)
		} else {
			byID[s.SpanID] = &node{Span: s}
		}
	}
	for id, n := range byID {
		if n.Start == 0 {
			startless++
			delete(byID, id)
		} else {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, func(a, b *node) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.SpanID, b.SpanID)) })
	for _, n := range nodes {
		if n.up = byID[n.Parent]; n.up != nil {
			n.up.children = append(n.up.children, n)
		}
	}
	for _, cycles := range []bool{false, true} { // a span that is its own ancestor becomes a top
		for _, n := range nodes {
			if n.depth == 0 && (n.up == nil || cycles) {
				n.up = nil
				descend(n)
			}
		}
	}
	return nodes, about, startless
}

func descend(top *node) {
	top.depth, top.top = 1, top
	for queue := []*node{top}; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if n.owner == nil && n.Session != "" {
			n.owner = n
		}
		for _, child := range n.children {
			if child.depth == 0 {
				child.depth, child.top, child.owner, child.host = n.depth+1, top, n.owner, n.host
				if n.isCall() || n.Kind == agentSpan {
					child.host = n
				}
				queue = append(queue, child)
			}
		}
	}
}
