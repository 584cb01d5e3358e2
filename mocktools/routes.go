package mocktools

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/badday/badday/setting"
)

// Routes gives the tool's methods and paths, as the scenario writes them.
func (t *Tool) Routes() []string { return t.spec.Route }

// Match gives the tool at a request's method and path, or nil. It sets the request's Pattern.
func (s *Set) Match(r *http.Request) *Tool {
	method := r.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	found := s.router.literal[method].find(strings.TrimPrefix(r.URL.EscapedPath(), "/"))
	if found == nil {
		return nil
	}
	r.Pattern = found.route
	return found.tool
}

// route serves each tool at its routes. Those that the scenario did not ask for give way.
func (s *Set) route(specs map[string]Spec) error {
	s.router = NewRouter()
	var yielding []*Tool
	for _, t := range s.tools {
		if given, named := specs[t.Name]; !named || t.BuiltIn() && given.Route == nil && given.Preset+given.Upstream == "" {
			yielding = append(yielding, t)
			continue
		}
		for _, route := range t.spec.Route {
			if err := s.router.Add(route, t); err != nil {
				return setting.Within(t.Name+".route", err)
			}
		}
	}
	for _, t := range yielding {
		for _, route := range t.spec.Route {
			_ = s.router.Add(route, t)
		}
	}
	return nil
}

// A Router is a tree of routes, by method and then by each segment of the path.
// ServeMux refuses pairs that real APIs have, such as /orders/{id}/notes and
// /orders/tags/{tag}. Here the one with a literal part further left wins.
type Router struct {
	literal   map[string]*Router
	any, rest *Router // below {name}, and at {name...}
	route     string  // that ends here
	tool      *Tool
}

// NewRouter gives a Router that holds the paths that badday itself serves.
func NewRouter() *Router {
	r := new(Router)
	for _, route := range []string{
		"GET /mcp", "POST /mcp", "DELETE /mcp", "GET /metrics", "GET /_badday/shard",
		"GET /v1/models", "POST /v1/chat/completions", "POST /v1/responses", "POST /v1/messages",
	} {
		_ = r.Add(route, nil)
	}
	return r
}

var (
	wildcard  = regexp.MustCompile(`\{(\w+)(?:\.\.\.)?\}`)
	wellMade  = regexp.MustCompile(`^(GET|POST|PUT|PATCH|DELETE) /[^?]*$`)
	wholeOnly = regexp.MustCompile(`^\w+ (/[^/{}]*|/\{\w+\})*(/\{\w+\.\.\.\})?$`)
)

// Add takes a route for a tool, unless it is malformed or taken.
func (r *Router) Add(route string, t *Tool) error {
	switch {
	case !wellMade.MatchString(route):
		return fmt.Errorf("%q is not a route; write a method and a path with no query, like POST /orders/{id}/refund", route)
	case !wholeOnly.MatchString(route):
		return fmt.Errorf("%q has a {name} that is not one word and a whole segment; choose another path", route)
	case strings.Contains(route, " /s/"):
		return fmt.Errorf("%q starts with /s/, which names a session; choose another path", route)
	}
	for segment := range strings.SplitSeq(strings.Replace(route, " ", "", 1), "/") {
		r = r.below(segment)
	}
	if r.route != "" {
		return fmt.Errorf("%q is taken by another tool, or by badday itself; choose another path", route)
	}
	r.route, r.tool = route, t
	return nil
}

// below gives the branch for a segment of a route, and makes it if it is new.
func (r *Router) below(segment string) *Router {
	switch {
	case strings.HasSuffix(segment, "...}"):
		r.rest = cmp.Or(r.rest, new(Router))
		return r.rest
	case strings.HasPrefix(segment, "{"):
		r.any = cmp.Or(r.any, new(Router))
		return r.any
	case r.literal == nil:
		r.literal = map[string]*Router{}
	}
	segment = unescape(segment)
	r.literal[segment] = cmp.Or(r.literal[segment], new(Router))
	return r.literal[segment]
}

// find gives the end of the route that a path below r takes, or nil.
func (r *Router) find(path string) *Router {
	if r == nil {
		return nil
	}
	segment, rest, more := strings.Cut(path, "/")
	for _, next := range []*Router{r.literal[unescape(segment)], r.any} {
		if more {
			next = next.find(rest)
		}
		if next != nil && next.route != "" {
			return next
		} else if segment == "" { // which is no value for a {name}
			break
		}
	}
	return r.rest
}

func unescape(segment string) string {
	if plain, err := url.PathUnescape(segment); err == nil {
		return plain
	}
	return segment
}
