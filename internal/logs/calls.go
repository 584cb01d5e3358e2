package logs

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/badday/badday/results"
)

// sameCallee reports whether two spans are of one tool, perhaps with its server's name before it, or both of the model.
func sameCallee(a, b *node) bool {
	prefixed := func(long, short string) bool {
		server, ok := strings.CutSuffix(long, short)
		return ok && (server == "" || short != "" && strings.ContainsAny(server[len(server)-1:], "_./:-"))
	}
	return a.Kind == b.Kind && (a.Kind == modelSpan || prefixed(a.Name, b.Name) || prefixed(b.Name, a.Name))
}

// callRows gives one row for each time that a tool or the model was really called.
//
// A framework, an MCP client and an MCP server each record the same call, one
// inside the other: a chain of such spans is one call. Several inside one are
// retries, and so is a failed request that the tool's HTTP client sent again.
func callRows(nodes []*node) (rows []row) {
	var outermost []*node
	byCallID := map[[2]string]*node{}
	for _, n := range nodes {
		switch twin := byCallID[[2]string{n.Name, n.CallID}]; {
		case n.Kind == requestSpan && n.host != nil && n.host.Kind == toolSpan && n.up.Kind != requestSpan,
			n.isCall() && n.host != nil && sameCallee(n, n.host):
			n.host.inner = append(n.host.inner, n)
		case n.Kind == toolSpan && twin != nil && n.Start < twin.End && !outlasts(n, twin): // two layers that do not know of each other
			twin.Args, twin.Result = cmp.Or(twin.Args, n.Args), cmp.Or(twin.Result, n.Result)
		case n.isCall():
			outermost = append(outermost, n)
			if n.CallID != "" {
				byCallID[[2]string{n.Name, n.CallID}] = n
			}
		}
	}
	for _, n := range outermost {
		for _, s := range attempts(n, 0) {
			r := row{tool: cmp.Or(s.Name, "unnamed"), time: s.Start, took: max(s.End-s.Start, 0), args: s.Args, result: s.Result, key: s.Key}
			if s.Kind == modelSpan {
				r = row{tool: results.Model, time: r.time, took: r.took, input: s.Input, output: s.Output, requested: s.Requested}
			}
			if r.setOutcome(cmp.Or(s.Error, failureIn(s.Result)), s.Status); s.End == 0 {
				r.status, r.fate = 0, string(results.Held)
			}
			rows = append(rows, r)
		}
	}
	return rows
}

// outlasts reports whether a span is a retry that began while the first attempt ran on.
func outlasts(n, first *node) bool {
	return n.End > first.End && n.Result != "" && first.Result != "" && n.Result != first.Result
}

func attempts(n *node, depth int) (all []Span) {
	const deepest = 50
	var requests []*node
	for _, inner := range n.inner {
		if inner.Kind == requestSpan {
			requests = append(requests, inner)
		} else if depth < deepest {
			all = append(all, attempts(inner, depth+1)...)
		}
	}
	if all == nil {
		all = resent(n, requests)
	}
	for i := range all {
		s := &all[i]
		s.Args, s.Key = cmp.Or(s.Args, n.Args), cmp.Or(s.Key, n.Key)
		if i < len(all)-1 {
			continue
		}
		// The outer span has the caller's view of the last attempt, and the inner one knows what was done.
		if s.Result == "" || n.Error == "" && n.Result != "" {
			s.Result = n.Result
		}
		s.Input, s.Output, s.Requested = cmp.Or(s.Input, n.Input), cmp.Or(s.Output, n.Output), cmp.Or(s.Requested, n.Requested)
		if s.Error == "" && n.Error != "" {
			s.Error, s.End = n.Error, n.End
		}
	}
	return all
}

// resent gives the span itself, after each failed request of its own that was sent again.
func resent(n *node, requests []*node) (all []Span) {
	last := *n.Span
	for i, r := range requests {
		failed := r.Error != "" || r.Status >= http.StatusBadRequest
		if last.Key = cmp.Or(r.Key, last.Key); failed && i+1 < len(requests) && requests[i+1].Name == r.Name {
			all = append(all, Span{Kind: toolSpan, Name: n.Name, Start: r.Start, End: r.End, Error: r.Error, Status: r.Status, Key: r.Key})
			last.Start = requests[i+1].Start
		} else if failed && i+1 == len(requests) && n.Error != "" {
			last.Status, last.Error = cmp.Or(last.Status, r.Status), cmp.Or(r.Error, last.Error)
		}
	}
	return append(all, last)
}
