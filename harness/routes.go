package harness

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/model"
	"github.com/badday/badday/results"
)

// routes gives all that the agent may call but the tools, which find their own requests.
func (s *Stage) routes() (*http.ServeMux, error) {
	upstream, err := s.realModel()
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	for _, endpoint := range model.New(model.Options{Seed: s.scenario.Seed, Plan: s.scenario.Model, Upstream: upstream}) {
		for _, pattern := range endpoint.Routes() {
			route(mux, pattern, func(v *visit, r *http.Request) { s.answer(v, r, endpoint) })
		}
	}
	mux.Handle("GET /metrics", s.log.metrics)
	mux.HandleFunc("GET /v1/models", model.Models)
	mux.HandleFunc("GET "+peerPath, s.tellPeer)
	route(mux, mcpPath, newMCP(s).answer)
	route(mux, "/", s.unknown)
	return mux, nil
}

func route(mux *http.ServeMux, pattern string, answer func(*visit, *http.Request)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { answer(w.(*visit), r) })
}

// answer traces a request to its session and makes its reply. Unless it gives
// false because the tools have stopped, that reply must be delivered.
func (s *server) answer(v *visit, r *http.Request) (open bool) {
	whole, prefix := r.URL, ""
	if rest, ok := strings.CutPrefix(r.URL.Path, "/s/"); ok {
		inner := *r.URL
		prefix, rest, _ = strings.Cut(rest, "/")
		inner.Path, inner.RawPath = "/"+rest, strings.TrimPrefix(inner.RawPath, "/s/"+prefix)
		r.URL = &inner
	}
	if s = s.attribute(v, r, prefix); !s.take(v.conn) {
		return false
	}
	defer func() {
		if p := recover(); p != nil {
			s.stage.trouble(fmt.Sprintf("badday failed on a call to %s (%v); please report this", r.URL.Path, p))
			v.reply, open = exchange.Reply{Fate: results.Dropped}, true
		}
	}()
	switch origin, peer, tool := r.Header["Origin"], s.stage.owner(v, r), s.stage.tools.Match(r); {
	case origin != nil && !isLocal(origin[0]): // a proxy may lend it credentials
		http.Error(v, "the tools do not answer web pages from other sites", http.StatusForbidden)
	case peer != "":
		r.URL = whole
		s.stage.passOn(v, r, peer)
	case tool != nil:
		s.stage.answer(v, r, tool)
	default:
		s.mux.ServeHTTP(v, r)
	}
	return true
}

// attribute notes whose call this is, and gives the server that it is for: where
// two share an address, what names no session of the guest's goes to the host.
func (s *server) attribute(v *visit, r *http.Request, prefix string) *server {
	if host := s.stage.options.Beside; host != nil {
		s = host.server
	}
	if s.stage.options.Serve {
		v.given = strings.ToValidUTF8(givenID(r, prefix, v.body), "\uFFFD")
		return s
	}
	v.claims = s.stage.claims(r, prefix, v.body)
	if guest := s.guest.Load(); guest != nil && len(v.claims) == 0 {
		if v.claims = guest.stage.claims(r, prefix, v.body); len(v.claims) > 0 {
			return guest
		}
	}
	return s
}

// isLocal reports whether a URL names this machine by its loopback address.
func isLocal(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// unknown answers a path that is no tool's. It is a call only if it belongs to
// a session, since browsers and health probes come by too.
func (s *Stage) unknown(v *visit, r *http.Request) {
	var routes []string
	for _, tool := range s.tools.Tools() {
		routes = append(routes, tool.Routes()...)
	}
	name := r.Method + " " + r.URL.Path[:min(len(r.URL.Path), 100)]
	message := fmt.Sprintf("no tool is at %s; the tools are at %.1000s, and at %s over MCP", name, strings.Join(routes, ", "), mcpPath)
	if (len(v.claims) > 0 || v.given != "") && !providersPath(r.URL.Path) {
		s.refuse(v, name, results.UnknownTool, http.StatusNotFound, message)
	}
	v.WriteHeader(http.StatusNotFound)
	_ = json.NewEncoder(v).Encode(map[string]string{"error": message})
}

// providersPath reports whether a path is one that a model's client or a trace
// exporter may try here. Any other under /v1 may be a tool's, as /v1/refunds is.
func providersPath(path string) bool {
	rest, versioned := strings.CutPrefix(path, "/v1/")
	first, _, _ := strings.Cut(rest, "/")
	return versioned && slices.Contains([]string{
		"chat", "completions", "responses", "messages", "models", "embeddings", "moderations", "conversations",
		"files", "vector_stores", "audio", "images", "traces", "metrics", "logs",
	}, first)
}
