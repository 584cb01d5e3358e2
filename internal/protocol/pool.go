package protocol

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/badday/badday/internal/limits"
)

// A pool stands in for http.Transport, which silently sends a request again
// when a kept connection dies. With no second try to fall back on, it reuses
// a connection only where that is safe: after a success, soon, once it is seen
// to be open, and once this server has shown that it keeps connections at all.
type pool struct {
	addr string
	tls  *tls.Config // nil for plain HTTP
	dial func(ctx context.Context, network, addr string) (net.Conn, error)

	mu     sync.Mutex
	idle   []*conn // oldest first
	proven bool    // a connection outlasted the probation
	off    bool    // one was lost in use, or the pool is closed
}

const (
	probation = 100 * time.Millisecond // a server that hangs up unannounced has done so by then
	maxIdle   = 500 * time.Millisecond // servers close idle connections after a second or more
	linger    = time.Second            // for a stream to close after its last event
)

type conn struct {
	net.Conn
	socket syscall.RawConn // nil in memory, where a new connection costs nothing
	quota  io.LimitedReader
	reader *bufio.Reader
	parked time.Time // zero until its first reply
}

func newPool(addr string, secure bool, dial func(context.Context, string, string) (net.Conn, error)) *pool {
	p := &pool{addr: addr, dial: dial}
	if dial == nil {
		p.dial = new(net.Dialer).DialContext
	}
	if secure {
		host, _, _ := net.SplitHostPort(addr)
		p.tls = &tls.Config{ServerName: host, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	}
	return p
}

// exchange sends the request, once, and hands its reply to read.
func (p *pool) exchange(ctx context.Context, req []byte, read func(*http.Response) error) error {
	c, err := p.get(ctx)
	if err != nil {
		return fmt.Errorf("cannot reach the agent: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { _ = c.SetDeadline(time.Unix(1, 0)) })
	reply, err := p.ask(ctx, c, req)
	if err == nil {
		err = read(reply)
	}
	if whole := err == nil && drained(c, reply); stop() && whole && !reply.Close && c.socket != nil {
		p.put(c)
	} else {
		_ = c.Close()
	}
	return err
}

func (p *pool) ask(ctx context.Context, c *conn, req []byte) (*http.Response, error) {
	sent := time.Now()
	// A server may refuse a request before it has read it all, so a failed write
	// is left for the read to explain.
	_, _ = c.Write(req)

	c.quota.N = limits.AnswerBytes // for the headers; the body has a limit of its own
	if _, err := c.reader.Peek(1); err != nil {
		if !c.parked.IsZero() && time.Since(sent) < maxIdle && ctx.Err() == nil {
			p.Close()
			return nil, ErrUnsent
		}
		return nil, fmt.Errorf("the agent closed the connection with no reply: %w", err)
	}
	for {
		reply, err := http.ReadResponse(c.reader, nil)
		if err != nil {
			return nil, fmt.Errorf("the agent's reply is not HTTP: %.200s", err.Error())
		}
		if reply.StatusCode >= 200 {
			c.quota.N = 1 << 62
			return reply, nil
		}
	}
}

// drained reads what follows a stream's last event, since an agent that is hung
// up on may not get to save its state. It reports whether the reply then ended.
func drained(c *conn, reply *http.Response) bool {
	if reply.ContentLength < 0 {
		_ = c.SetReadDeadline(time.Now().Add(linger))
		defer func() { _ = c.SetReadDeadline(time.Time{}) }()
	}
	_, err := io.Copy(io.Discard, reply.Body)
	return err == nil && c.reader.Buffered() == 0
}

func (p *pool) get(ctx context.Context) (*conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for c := p.take(); c != nil; c = p.take() {
		if quiet(c.socket) {
			return c, nil
		}
		_ = c.Close()
	}
	raw, err := p.dial(ctx, "tcp", p.addr)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: raw}
	if s, ok := raw.(syscall.Conn); ok {
		c.socket, _ = s.SyscallConn()
	}
	if p.tls != nil {
		secure := tls.Client(raw, p.tls)
		if err := secure.HandshakeContext(ctx); err != nil {
			_ = raw.Close()
			return nil, err
		}
		c.Conn = secure
	}
	c.quota.R = c.Conn
	c.reader = bufio.NewReaderSize(&c.quota, 1024) // small, since every session in flight holds one
	return c, nil
}

// take gives the newest idle connection, or nil.
func (p *pool) take() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		oldest := p.idle[0]
		age := time.Since(oldest.parked)
		if !p.proven && age < probation {
			return nil
		}
		if p.proven = p.proven || quiet(oldest.socket); p.proven && age < maxIdle {
			c := p.idle[len(p.idle)-1]
			p.idle = p.idle[:len(p.idle)-1]
			return c
		}
		_ = oldest.Close()
		p.idle = p.idle[1:]
	}
	return nil
}

func (p *pool) put(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.off || !p.proven && len(p.idle) > 0 {
		_ = c.Close()
		return
	}
	c.parked = time.Now()
	p.idle = append(p.idle, c)
}

// Close closes the idle connections, and keeps none from now on.
func (p *pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		_ = c.Close()
	}
	p.idle, p.off = nil, true
}
