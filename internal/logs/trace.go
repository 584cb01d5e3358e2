package logs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// traceRows gives the rows of one trace. It changes the spans.
func traceRows(spans []Span) (rows []row, g gaps) {
	nodes, about, startless := tree(spans)
	g.startless = startless
	// A trace is mostly one session, named on any of its spans; a batch job's holds several.
	var ids []string
	parts := map[string][]*node{}
	for _, n := range nodes {
		id := ""
		if n.owner != nil {
			id = n.owner.Session
		}
		if parts[id] = append(parts[id], n); id != "" && len(parts[id]) == 1 {
			ids = append(ids, id)
		}
		if n.Kind == toolSpan {
			g.executed++
		}
		for tool := range strings.Lines(n.Requested) {
			if n.Kind == modelSpan && !strings.HasPrefix(tool, "final_") { // these carry the answer, and never run
				g.example = cmp.Or(g.example, strings.TrimSpace(tool))
			}
		}
	}
	if g.executed == 0 && g.example != "" {
		g.requested = 1
	} else {
		g.example = ""
	}
	trace := spans[0].TraceID
	if len(ids) <= 1 || about.Session != "" {
		return turnRows(nodes, cmp.Or(append(append([]string{about.Session}, ids...), trace)...), &about), g
	}
	if slices.ContainsFunc(parts[""], (*node).isCall) {
		rows = turnRows(parts[""], trace, &about)
	}
	for _, id := range ids {
		for _, n := range parts[id] {
			if n.owner == n {
				n.up, n.Parent = nil, ""
			}
		}
		rows = append(rows, turnRows(parts[id], id, &Span{})...)
	}
	return rows, g
}

// turnRows divides a session's spans in one trace into turns: a caller that
// sends one traceparent with every message puts them all in one.
func turnRows(nodes []*node, session string, about *Span) (rows []row) {
	if !slices.ContainsFunc(nodes, func(n *node) bool {
		return n.isCall() || n.Kind == agentSpan || n.up == nil && n.Error != "" && cmp.Or(n.Session, n.Prompt, about.Session) != "" // it failed before any call
	}) {
		return nil // a health check, say
	}
	if n := nodes[0]; n.Kind == toolSpan && n.Parent == "" && !slices.ContainsFunc(nodes, func(other *node) bool { return other.up == nil && other != n || other.Kind == agentSpan }) {
		// The tool lost its caller's context, so its trace is no turn, and no session unless it names one.
		rows = callRows(nodes)
		for i := range rows {
			if rows[i].version = n.Version; session != n.TraceID {
				rows[i].session = session
			}
		}
		return rows
	}
	var entries []*node // tops with an agent or a model below
	tops := map[*node]*node{}
	for _, n := range nodes {
		if n.Kind == agentSpan || n.Kind == modelSpan && n.up != nil {
			if top := topOf(n, tops); (top.Remote || top.Parent == "" && top.owner == top) && !top.isCall() && !slices.Contains(entries[max(len(entries)-1, 0):], top) {
				entries = append(entries, top)
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b *node) int { return cmp.Compare(a.Start, b.Start) })
	entries = slices.Compact(entries)
	for i := 0; len(nodes) > 0; i++ {
		size := len(nodes)
		if i+1 < len(entries) {
			size, _ = slices.BinarySearchFunc(nodes, entries[i+1].Start, func(n *node, start int64) int { return cmp.Compare(n.Start, start) })
		}
		if size == 0 {
			continue
		}
		from := len(rows)
		rows = append(append(rows, talkRows(nodes[:size], about)...), callRows(nodes[:size])...)
		version := about.Version
		for _, n := range nodes[:size] {
			if n.isCall() || n.Kind == agentSpan { // a gateway in the same trace has a version of its own
				version = cmp.Or(version, n.Version)
			}
		}
		turn := nodes[0].TraceID + "/" + strconv.Itoa(i)
		for j := from; j < len(rows); j++ {
			rows[j].session, rows[j].turn, rows[j].version, rows[j].at = session, turn, cmp.Or(version, nodes[0].Version), int64(j)
		}
		nodes = nodes[size:]
	}
	return rows
}

// talkRows gives a turn's prompt and, if one span covers the turn, its answer.
func talkRows(nodes []*node, about *Span) []row {
	var top, asked, answered *node
	// The model's own messages are the last resort; among the rest, the outermost span knows best.
	distance := func(n *node) int {
		if n.Kind == modelSpan {
			return len(nodes) + 1
		}
		return n.depth
	}
	handedOver, lastCall := about.Escalated, int64(0)
	for _, n := range nodes {
		if n.up == nil && !n.isCall() && (top == nil || n.End-n.Start > top.End-top.Start) {
			top = n
		}
		if n.Prompt != "" && n.Kind != toolSpan && (asked == nil || distance(n) < distance(asked)) {
			asked = n
		}
		if n.Answer != "" && n.Kind != toolSpan && (answered == nil || distance(n) <= distance(answered)) {
			answered = n
		}
		if n.isCall() {
			lastCall = n.Start
		}
		handedOver = handedOver || n.Escalated
	}
	prompt := row{time: nodes[0].Start, flags: asks | traced, prompt: about.Prompt}
	if asked != nil {
		prompt.prompt = cmp.Or(prompt.prompt, asked.Prompt)
	}
	if top == nil || top.End == 0 || top.Parent != "" && !top.Remote && (top.Start > prompt.time || top.End < lastCall) {
		return []row{prompt}
	}
	answer := row{time: max(top.End, prompt.time), flags: ends, answer: about.Answer}
	if answered != nil {
		answer.answer = cmp.Or(answer.answer, answered.Answer)
	}
	if handedOver {
		answer.flags |= escalated
	}
	answer.setOutcome(top.Error, top.Status)
	answer.ending = string(answer.endingOf())
	return []row{prompt, answer}
}
