package mocktools

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/badday/badday/setting"
)

// Routes gives the tool's patterns for http.ServeMux, less those that only
// Set.Overlapping finds.
func (t *Tool) Routes() []string { return t.patterns }

// Overlapping gives the tool for a request that matched none of the tools'
// Routes, or nil. It sets the request's path values.
func (s *Set) Overlapping(r *http.Request) *Tool {
	for _, mux := range s.router.layers[1:] {
		handler, _ := mux.Handler(r)
		if found, ok := handler.(routed); ok {
			mux.ServeHTTP(nil, r)
			return found.tool
		}
	}
	return nil
}

type routed struct{ tool *Tool }

func (routed) ServeHTTP(http.ResponseWriter, *http.Request) {}

// route gives each tool its patterns. Where two routes overlap, the one with a
// literal part further left wins, and a tool that the scenario names wins over
// one that it does not.
func (s *Set) route(specs map[string]Spec) error {
	type claim struct {
		route, order string
		tool         *Tool
		named        bool
	}
	var claims []claim
	for _, t := range s.tools {
		_, named := specs[t.Name]
		for _, route := range t.spec.Route {
			claims = append(claims, claim{route, fmt.Sprint(!named, route), t, named}) // "{" sorts after letters
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(a.order, b.order) })
	s.router = NewRouter()
	for _, c := range claims {
		if err := s.router.add(c.route, c.tool); err != nil && c.named {
			return &setting.Error{Field: c.tool.Name + ".route", Err: err}
		}
	}
	return nil
}

// A Router holds routes that can be served together. Real APIs have pairs such
// as /orders/{id}/notes and /orders/tags/{tag}, which one ServeMux refuses, so
// the later of them goes to a further layer.
type Router struct{ layers []*http.ServeMux }

// NewRouter gives a Router that holds the paths that badday itself serves.
func NewRouter() *Router {
	mux := http.NewServeMux()
	for _, route := range []string{"/mcp", "POST /mcp", "GET /metrics", "POST /v1/chat/completions", "POST /v1/responses", "POST /v1/messages"} {
		mux.Handle(route, routed{})
	}
	return &Router{[]*http.ServeMux{mux}}
}

// Add takes a route, unless it is malformed or taken.
func (r *Router) Add(route string) error { return r.add(route, new(Tool)) }

func (r *Router) add(route string, t *Tool) error {
	method, path, _ := strings.Cut(route, " ")
	if !slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, method) || !strings.HasPrefix(path, "/") || strings.Contains(path, "?") {
		return fmt.Errorf("%q is not a route; write a method and a path with no query, like POST /orders/{id}/refund", route)
	}
	if strings.HasPrefix(path, "/s/") {
		return fmt.Errorf("%q starts with /s/, which names a session; choose another path", route)
	}
	pattern := route
	if strings.HasSuffix(route, "/") { // which would match all below it
		pattern += "{$}"
	}
	for i := 0; ; i++ {
		if i == len(r.layers) {
			r.layers = append(r.layers, http.NewServeMux())
		}
		switch refusal := handle(r.layers[i], pattern, t); {
		case refusal == "":
			if i == 0 {
				t.patterns = append(t.patterns, pattern)
			}
			return nil
		case strings.Contains(refusal, "matches the same requests"):
			return fmt.Errorf("%q is taken by another tool, or by badday itself; choose another path", route)
		case !strings.Contains(refusal, "conflicts with"):
			return fmt.Errorf("%q cannot be served (%s); choose another path", route, refusal)
		}
	}
}

// handle gives the panic that is ServeMux's only way to refuse a pattern.
func handle(mux *http.ServeMux, pattern string, t *Tool) (refusal string) {
	defer func() {
		if problem := recover(); problem != nil {
			refusal = fmt.Sprint(problem)
		}
	}()
	mux.Handle(pattern, routed{t})
	return ""
}
