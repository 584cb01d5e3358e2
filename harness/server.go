package harness

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/badday/badday/setting"
)

// DefaultListen is where the tools are for an agent that is already running,
// unless the scenario says otherwise.
const DefaultListen = "127.0.0.1:7380"

// parting is how long a connection that is about to close may take for its last bytes.
const parting = time.Second

// A server is the tools' address, and the connections to it.
type server struct {
	stage    *Stage
	url      string
	listener net.Listener // nil in memory, and at another's address
	mux      *http.ServeMux
	guest    atomic.Pointer[server] // that shares its address
	held     atomic.Int64           // connections on which a reply waits
	busy     sync.WaitGroup         // requests whose reply is not delivered yet

	mu      sync.Mutex
	conns   map[*conn]bool
	closing bool
}

func listen(stage *Stage) (s *server, err error) {
	s = &server{stage: stage, conns: map[*conn]bool{}}
	address := stage.scenario.Listen
	switch o := stage.options; {
	case o.Agent != nil:
		s.url = "http://badday.test"
		return s, nil
	case o.Beside != nil:
		s.url = o.Beside.URL()
		return s, nil
	case address == "" && (stage.scenario.Agent.Command == "" || o.Serve):
		s.listener, _ = net.Listen("tcp", DefaultListen) // if another run has it, the first line of output names ours
	case strings.HasPrefix(address, ":"): // every interface has to be asked for by name
		address = "127.0.0.1" + address
	}
	if s.listener == nil {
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

func (s *server) serve() (err error) {
	if s.mux, err = s.stage.routes(); err != nil {
		return err
	}
	if host := s.stage.options.Beside; host != nil {
		host.server.guest.Store(s)
	}
	if s.listener != nil {
		s.stage.background.Go(s.accept)
	}
	return nil
}

func (s *server) accept() {
	for {
		switch socket, err := s.listener.Accept(); {
		case err == nil:
			s.admit(socket)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			s.stage.exhausted(err)
			time.Sleep(beat / 10)
		}
	}
}

func (s *server) admit(socket net.Conn) {
	c := &conn{Conn: socket, server: s}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		_ = c.Close()
		return
	}
	s.conns[c] = true
	go c.converse()
}

// take makes the connection this server's, and keeps close waiting for one reply.
func (s *server) take(c *conn) (open bool) {
	moves := c.server != s
	if moves {
		c.server.forget(c)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return false
	}
	if moves {
		c.server, s.conns[c] = s, true
	}
	s.busy.Add(1)
	return true
}

func (s *server) drop(c *conn) {
	s.forget(c)
	_ = c.Close()
}

func (s *server) forget(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
}

// connections counts those that the agent keeps open, and not badday.
func (s *server) connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(len(s.conns)-int(s.held.Load()), 0)
}

// close returns once every call that came in is in the log.
func (s *server) close() {
	s.mu.Lock()
	s.closing = true
	conns := maps.Clone(s.conns)
	s.mu.Unlock()
	if s.listener != nil {
		_ = s.listener.Close()
	}
	for c := range conns {
		_ = c.SetWriteDeadline(time.Now().Add(parting))
	}
	s.busy.Wait()
	for c := range conns {
		_ = c.Close()
	}
}

// exhausted reports, and logs, whether an error is this machine's own limit.
func (s *Stage) exhausted(err error) bool {
	switch {
	case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE):
		s.trouble("badday ran out of file descriptors; raise the limit (ulimit -n) or lower the load")
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		s.trouble("badday ran out of local ports; lower the load or use shards")
	case errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM):
		s.trouble("badday could start no more processes; raise the limit (ulimit -u) or lower the load")
	default:
		return false
	}
	return true
}
