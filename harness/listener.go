package harness

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"
)

// A mailbox is a listener whose connections are handed to it: those of a
// network in memory, or those that come back after a held call.
type mailbox struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newMailbox() *mailbox { return &mailbox{conns: make(chan net.Conn), closed: make(chan struct{})} }

func (m *mailbox) Accept() (net.Conn, error) {
	select {
	case conn := <-m.conns:
		return conn, nil
	case <-m.closed:
		return nil, net.ErrClosed
	}
}

func (m *mailbox) Close() error {
	m.once.Do(func() { close(m.closed) })
	return nil
}

func (m *mailbox) Addr() net.Addr { return &net.UnixAddr{Name: "memory", Net: "memory"} }

// put hands over a connection, or closes it if nobody listens any more.
func (m *mailbox) put(conn net.Conn) error {
	select {
	case m.conns <- conn:
		return nil
	case <-m.closed:
		_ = conn.Close()
		return syscall.ECONNREFUSED
	}
}

func (m *mailbox) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	return near, m.put(far)
}

// watchful is a listener that tells when the harness runs out of descriptors,
// which net/http would ride out in silence while the agent's calls wait.
type watchful struct {
	net.Listener
	stage *Stage
}

func (l watchful) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	l.stage.exhausted(err)
	return conn, err
}

// exhausted reports, and logs, whether an error is this machine's own limit.
func (s *Stage) exhausted(err error) bool {
	switch {
	case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE):
		s.trouble("badday ran out of file descriptors; raise the limit (ulimit -n) or lower the load")
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		s.trouble("badday ran out of local ports; lower the load or use shards")
	default:
		return false
	}
	return true
}
