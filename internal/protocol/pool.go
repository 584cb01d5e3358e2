package protocol

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"syscall"
	"time"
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

func newPool(u *url.URL, dial func(context.Context, string, string) (net.Conn, error)) *pool {
	p, port := &pool{dial: dial}, "80"
	if dial == nil {
		p.dial = new(net.Dialer).DialContext
	}
	if u.Scheme == "https" {
		p.tls, port = &tls.Config{ServerName: u.Hostname(), ClientSessionCache: tls.NewLRUClientSessionCache(1)}, "443"
	}
	p.addr = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
	return p
}

// exchange sends the request, once, and hands its reply to read. It reports how
// long it then waited for the reply to end.
func (p *pool) exchange(ctx context.Context, req []byte, read func(*http.Response) error) (lingered time.Duration, err error) {
	c, stop, err := p.send(ctx, req)
	if err != nil {
		return 0, fmt.Errorf("cannot reach the agent: %w", err)
	}
	ended := false
	reply, err := c.receive()
	switch {
	case errors.Is(err, errNoReply) && c.kept() && time.Since(c.sent) < maxIdle && ctx.Err() == nil:
		p.Close()
		err = ErrUnsent
	case err == nil:
		if err = read(reply); err == nil {
			lingered, ended = c.drain(reply)
		}
	}
	if reusable := stop() && ended && !reply.Close && c.socket != nil; !reusable || !p.put(c) {
		_ = c.Close()
	}
	return lingered, err
}

// send writes the request on the first connection that takes it. Until stop is
// called, the end of the context interrupts that connection.
func (p *pool) send(ctx context.Context, req []byte) (c *conn, stop func() bool, err error) {
	for {
		if c, err = p.get(ctx); err != nil {
			return nil, nil, err
		}
		if stop = context.AfterFunc(ctx, c.interrupt); c.send(req) {
			return c, stop, nil
		}
		stop()
		_ = c.Close()
	}
}

// get gives a kept connection, or else a new one.
func (p *pool) get(ctx context.Context) (*conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if c := p.take(); c != nil {
		return c, nil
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
		if p.proven = p.proven || oldest.open(); p.proven && age < maxIdle {
			c := p.idle[len(p.idle)-1]
			p.idle = p.idle[:len(p.idle)-1]
			return c
		}
		_ = oldest.Close()
		p.idle = p.idle[1:]
	}
	return nil
}

// put keeps a connection, if there is use for it. One is enough for the probation.
func (p *pool) put(c *conn) (kept bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.off || !p.proven && len(p.idle) > 0 {
		return false
	}
	c.parked, p.idle = time.Now(), append(p.idle, c)
	return true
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
