package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/model"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// DefaultListen is where the tools are for an agent that is already running,
// unless the scenario says otherwise.
const DefaultListen = "127.0.0.1:7380"

// A server is the tools' address: everything that the agent calls.
type server struct {
	stage    *Stage
	url      string
	listener net.Listener
	returned *mailbox
	mux      *http.ServeMux
	http     *http.Server
	guest    atomic.Pointer[server] // that shares its address

	connections atomic.Int64 // open, less those that hold a call
	mu          sync.Mutex
	closing     bool
	busy        sync.WaitGroup // requests and held calls
}

func listen(stage *Stage) (*server, error) {
	s := &server{stage: stage, returned: newMailbox(), mux: http.NewServeMux()}
	s.http = &http.Server{Handler: s, ConnState: s.count, ErrorLog: log.New(io.Discard, "", 0)}
	if stage.options.Agent != nil {
		s.listener, s.url = newMailbox(), "http://badday.test"
		return s, nil
	}
	if host := stage.options.Beside; host != nil {
		s.listener, s.url = newMailbox(), host.URL()
		return s, nil
	}
	address := stage.scenario.Listen
	var err error
	if address == "" && (stage.scenario.Agent.Command == "" || stage.options.Serve) {
		s.listener, _ = net.Listen("tcp", DefaultListen) // if another run has it, the first line of output names ours
	}
	if s.listener == nil {
		if strings.HasPrefix(address, ":") { // every interface has to be asked for by name
			address = "127.0.0.1" + address
		}
		if s.listener, err = net.Listen("tcp", cmp.Or(address, "127.0.0.1:0")); err != nil {
			return nil, setting.Errorf("listen", "%w; stop what holds that address, or choose another", err)
		}
	}
	at := *s.listener.Addr().(*net.TCPAddr)
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	s.url = "http://" + at.String()
	return s, nil
}

func (s *server) serve() error {
	stage := s.stage
	upstream, err := stage.realModel()
	if err != nil {
		return err
	}
	endpoints := model.New(model.Options{Seed: stage.scenario.Seed, Plan: stage.scenario.Model, Upstream: upstream})
	for _, tool := range stage.tools.Tools() {
		endpoints = append([]exchange.Endpoint{tool}, endpoints...)
	}
	for _, endpoint := range endpoints {
		for _, route := range endpoint.Routes() {
			err := s.route(route, func(v *visit, r *http.Request) { stage.answer(v, r, endpoint) })
			if err != nil && route != "POST /messages" { // the model's spare path gives way to a tool
				return err
			}
		}
	}
	s.mux.Handle("GET /metrics", stage.log.metrics.Handler())
	s.mux.HandleFunc("GET /v1/models", model.Models)
	s.mux.HandleFunc("GET "+peerPath, stage.tellPeer)
	if err := cmp.Or(s.route(mcpPath, newMCP(stage).answer), s.route("/", stage.unknown)); err != nil {
		return err
	}
	if host := stage.options.Beside; host != nil {
		host.server.guest.Store(s)
	}
	for _, l := range []net.Listener{watchful{s.listener, stage}, s.returned} {
		stage.background.Go(func() { _ = s.http.Serve(l) })
	}
	return nil
}

func (s *server) route(pattern string, answer func(*visit, *http.Request)) (err error) {
	defer func() {
		if recover() != nil { // ServeMux has no other way to refuse a pattern
			err = setting.Errorf("tools", "the route %q collides with another; give that tool a different one", pattern)
		}
	}()
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { answer(w.(*visit), r) })
	return nil
}

// A visit is a request that has been read, and traced to its session.
type visit struct {
	http.ResponseWriter
	body   []byte
	unread string // why the body is missing
	claims []int  // the sessions that its signals name
	given  string // or, under Options.Serve, the id that it brings
}

func (v *visit) Unwrap() http.ResponseWriter { return v.ResponseWriter }

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.hold() {
		panic(http.ErrAbortHandler)
	}
	defer s.busy.Done()
	if origin := r.Header["Origin"]; origin != nil && !isLocal(origin[0]) { // a proxy may lend it credentials
		http.Error(w, "the tools do not answer web pages from other sites", http.StatusForbidden)
		return
	}
	v := &visit{ResponseWriter: w}
	if err := v.read(r); err != nil {
		panic(http.ErrAbortHandler) // the caller left before it had asked
	}
	whole, prefix := r.URL, ""
	if rest, ok := strings.CutPrefix(r.URL.Path, "/s/"); ok {
		inner := *r.URL
		prefix, rest, _ = strings.Cut(rest, "/")
		inner.Path, inner.RawPath = "/"+rest, strings.TrimPrefix(inner.RawPath, "/s/"+prefix)
		r.URL = &inner
	}
	if s.stage.options.Serve {
		v.given = strings.ToValidUTF8(givenID(r, prefix, v.body), "\uFFFD")
	} else {
		v.claims = s.stage.claims(r, prefix, v.body)
	}
	if other := s.sharer(v, r, prefix); other != s {
		if s = other; !s.hold() {
			panic(http.ErrAbortHandler)
		}
		defer s.busy.Done()
	}
	if peer := s.stage.owner(v, r); peer != "" {
		r.URL = whole
		s.stage.passOn(v, r, peer)
		return
	}
	s.mux.ServeHTTP(v, r)
}

// sharer gives the server that a call is for, where two share an address. A
// connection can end up with either. What names no session goes to the host.
func (s *server) sharer(v *visit, r *http.Request, prefix string) *server {
	other := s.guest.Load()
	if host := s.stage.options.Beside; host != nil {
		other = host.server
	}
	if other == nil || len(v.claims) > 0 {
		return s
	}
	if v.claims = other.stage.claims(r, prefix, v.body); len(v.claims) > 0 || s.stage.options.Beside != nil {
		return other
	}
	return s
}

// isLocal reports whether a URL names this machine by its loopback address.
func isLocal(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// read takes in the whole body, without which a caller's leaving goes unnoticed.
func (v *visit) read(r *http.Request) (err error) {
	if r.ContentLength == 0 {
		return nil
	}
	if r.ContentLength > 0 && r.ContentLength <= 1<<20 {
		v.body = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, v.body)
		return err
	}
	if v.body, err = io.ReadAll(io.LimitReader(r.Body, limits.RequestBytes+1)); len(v.body) > limits.RequestBytes {
		v.unread = fmt.Sprintf("the request is over the limit of %d MiB; send less", limits.RequestBytes>>20)
	}
	return err
}

// unknown answers a path that is no tool's. It is a call only if it belongs to
// a session, since browsers and health probes come by too.
func (s *Stage) unknown(v *visit, r *http.Request) {
	if tool := s.tools.Overlapping(r); tool != nil {
		s.answer(v, r, tool)
		return
	}
	var routes []string
	for _, tool := range s.tools.Tools() {
		routes = append(routes, tool.Routes()...)
	}
	name := r.Method + " " + r.URL.Path[:min(len(r.URL.Path), 100)]
	message := fmt.Sprintf("no tool is at %s; the tools are at %s, and at %s over MCP", name, strings.Join(routes, ", "), mcpPath)
	if (len(v.claims) > 0 || v.given != "") && !providersPath(r.URL.Path) {
		s.refuse(v, name, results.UnknownTool, http.StatusNotFound, message)
	}
	v.Header().Set("Content-Type", "application/json")
	v.WriteHeader(http.StatusNotFound)
	_ = json.NewEncoder(v).Encode(map[string]string{"error": message})
}

func (s *server) count(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.connections.Add(1)
	case http.StateClosed, http.StateHijacked:
		s.connections.Add(-1)
	}
}

// hold keeps close waiting until busy.Done, unless it has begun.
func (s *server) hold() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closing {
		s.busy.Add(1)
	}
	return !s.closing
}

// close returns once every call that came in is in the log.
func (s *server) close() {
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	_, _, _ = s.http.Close(), s.listener.Close(), s.returned.Close()
	s.busy.Wait()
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
