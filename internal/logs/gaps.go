package logs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

// gaps counts what traces show to be missing from them.
type gaps struct {
	executed  int // traces with a tool's span
	requested int // traces with none, though the model asked for a tool
	example   string
	startless int // spans
}

func gapsIn(nodes []*node) gaps {
	if slices.ContainsFunc(nodes, func(n *node) bool { return n.Kind == toolSpan }) {
		return gaps{executed: 1}
	}
	for _, n := range nodes {
		for tool := range strings.Lines(n.Requested) {
			if n.Kind == modelSpan && !strings.HasPrefix(tool, "final_") { // these carry the answer, and never run
				return gaps{requested: 1, example: strings.TrimSpace(tool)}
			}
		}
	}
	return gaps{}
}

func (g *gaps) add(other gaps) {
	*g = gaps{g.executed + other.executed, g.requested + other.requested, max(g.example, other.example), g.startless + other.startless}
}

func (g *gaps) tell(f *results.Facts) {
	if g.requested > 0 {
		text := fmt.Sprintf("in %d traces the model asked for a tool, such as %.60q, but no span shows one running, so none is counted; "+
			"instrument the agent's framework as well as its model client", g.requested, g.example)
		if g.executed == 0 {
			f.Doubts = append(f.Doubts, text)
		} else {
			f.Notes = append(f.Notes, text)
		}
	}
	if g.startless > 0 {
		f.Doubts = append(f.Doubts, fmt.Sprintf("%d runs have an end but no start; export whole traces", g.startless))
	}
}
