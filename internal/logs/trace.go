package logs

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// traceRows gives the rows of one trace. It changes the spans.
func traceRows(spans []Span) (rows []row, g gaps) {
	trace := spans[0].TraceID
	nodes, about, startless := tree(spans)
	g = gapsIn(nodes)
	g.startless = startless

	// A trace is mostly one session, named on any of its spans; a batch job's holds several.
	var unnamed []*node
	named := map[string][]*node{}
	for _, n := range nodes {
		if n.owner == nil {
			unnamed = append(unnamed, n)
		} else {
			named[n.owner.Session] = append(named[n.owner.Session], n)
		}
	}
	ids := slices.Sorted(maps.Keys(named))
	if len(ids) <= 1 || about.Session != "" {
		rows = sessionRows(nodes, cmp.Or(about.Session, cmp.Or(ids...), trace), &about)
	} else {
		if slices.ContainsFunc(unnamed, (*node).isCall) {
			rows = sessionRows(unnamed, trace, &about)
		}
		for _, id := range ids {
			for _, n := range named[id] {
				n.top, n.owner.up, n.owner.Parent = n.owner, nil, ""
			}
			rows = append(rows, sessionRows(named[id], id, &Span{})...)
		}
	}
	first := int64(xxhash.Sum64String(trace) >> 2) // any fixed order will do for rows of one moment in two traces
	for i := range rows {
		rows[i].order = first + int64(i)
	}
	return rows, g
}

// sessionRows gives the rows of one session's spans in one trace.
func sessionRows(nodes []*node, session string, about *Span) (rows []row) {
	if !slices.ContainsFunc(nodes, func(n *node) bool {
		failedAtOnce := n.up == nil && n.Error != "" && cmp.Or(n.Session, n.Prompt, about.Session) != ""
		return n.isCall() || n.Kind == agentSpan || failedAtOnce
	}) {
		return nil // a health check, say
	}
	if root := nodes[0]; root.Kind == toolSpan && root.Parent == "" &&
		!slices.ContainsFunc(nodes, func(n *node) bool { return n.top != root || n.Kind == agentSpan }) {
		// The tool lost its caller's context, so its trace is no turn, and no session unless it names one.
		if session == root.TraceID {
			session = ""
		}
		return stamp(callRows(nodes), session, "", root.Version)
	}
	for i, turn := range turnsOf(nodes) {
		version := about.Version
		for _, n := range turn {
			if n.isCall() || n.Kind == agentSpan { // a gateway in the same trace has a version of its own
				version = cmp.Or(version, n.Version)
			}
		}
		name := turn[0].TraceID + "/" + strconv.Itoa(i)
		rows = append(rows, stamp(append(talkRows(turn, about), callRows(turn)...), session, name, cmp.Or(version, turn[0].Version))...)
	}
	return rows
}

func stamp(rows []row, session, turn, version string) []row {
	for i := range rows {
		rows[i].session, rows[i].turn, rows[i].version = session, turn, version
	}
	return rows
}

// turnsOf divides spans wherever a message enters the agent: a caller that
// sends one traceparent with every message puts them all in one trace.
func turnsOf(nodes []*node) (turns [][]*node) {
	thinks := map[*node]bool{} // tops with an agent or a model below
	for _, n := range nodes {
		if n.Kind == agentSpan || n.Kind == modelSpan {
			thinks[n.top] = true
		}
	}
	from, entered := 0, false
	for _, n := range nodes {
		if !thinks[n] || n.isCall() || !n.Remote && (n.Parent != "" || n.owner != n) {
			continue
		}
		at, _ := slices.BinarySearchFunc(nodes, n.Start, func(n *node, start int64) int { return cmp.Compare(n.Start, start) })
		if entered && at > from {
			turns, from = append(turns, nodes[from:at]), at
		}
		entered = true
	}
	return append(turns, nodes[from:])
}

// talkRows gives a turn's prompt and, if one span covers the turn, its answer.
func talkRows(nodes []*node, about *Span) []row {
	// The model's own messages are the last resort; among the rest, the outermost span knows best.
	distance := func(n *node) int {
		if n.Kind == modelSpan {
			return len(nodes) + 1
		}
		return n.depth
	}
	var top, asked, answered *node
	prompt, answer := row{time: nodes[0].Start, flags: asks | traced}, row{flags: ends}
	lastCall := int64(0)
	for _, n := range nodes {
		if n.up == nil && !n.isCall() && (top == nil || n.End-n.Start > top.End-top.Start) {
			top = n
		}
		if n.Prompt != "" && n.Kind != toolSpan && (asked == nil || distance(n) < distance(asked)) {
			asked, prompt.prompt = n, n.Prompt
		}
		if n.Answer != "" && n.Kind != toolSpan && (answered == nil || distance(n) <= distance(answered)) {
			answered, answer.answer = n, n.Answer
		}
		if n.isCall() {
			lastCall = n.Start
		}
		if n.Escalated || about.Escalated {
			answer.flags |= escalated
		}
	}
	prompt.prompt, answer.answer = cmp.Or(about.Prompt, prompt.prompt), cmp.Or(about.Answer, answer.answer)
	if top == nil || top.End == 0 {
		return []row{prompt}
	}
	if lostRoot := top.Parent != "" && !top.Remote; lostRoot && (top.Start > prompt.time || top.End < lastCall) {
		return []row{prompt}
	}
	answer.time = max(top.End, prompt.time)
	answer.setOutcome(top.Error, top.Status)
	return []row{prompt, answer}
}
