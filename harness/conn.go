package harness

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/badday/badday/internal/limits"
)

// A conn is one of the agent's connections to the tools. net/http reads and
// writes its messages. http.Server is not used, since it keeps three buffers and
// two goroutines for a reply that waits, and cannot tear or stall one.
type conn struct {
	net.Conn
	server *server // that answered its last request
	early  []byte  // what came in while a reply waited
}

// A reader reads requests. A connection gives it back while a reply waits.
type reader struct {
	*bufio.Reader
	limit io.LimitedReader
}

var readers = sync.Pool{New: func() any { return &reader{Reader: bufio.NewReader(nil)} }}

// converse answers requests until the connection closes, or a reply has to wait.
// That goes on in a new goroutine, whose stack is still small.
func (c *conn) converse() {
	in := readers.Get().(*reader)
	in.limit.R = c
	in.Reset(&in.limit)
	defer readers.Put(in)
	for v := new(visit); ; {
		r, err := c.next(in, v)
		if err != nil || !c.server.answer(v, r) {
			break
		}
		if v.waits() {
			unread, _ := in.Peek(in.Buffered())
			c.early = append(bytes.Clone(unread), c.early...)
			go c.resume(v, time.Now().Add(v.reply.Hold))
			return
		}
		if !v.deliver(0) {
			break
		}
	}
	c.server.drop(c)
}

func (c *conn) resume(v *visit, due time.Time) {
	if v.deliverAt(due) {
		c.converse()
	} else {
		c.server.drop(c)
	}
}

// next reads a request into v, with its whole body, without which a caller's leaving
// would go unnoticed.
func (c *conn) next(in *reader, v *visit) (r *http.Request, err error) {
	in.limit.N = limits.HeaderBytes
	for first, _ := in.Peek(1); len(first) > 0 && (first[0] == '\r' || first[0] == '\n'); first, _ = in.Peek(1) {
		_, _ = in.Discard(1) // RFC 9112 allows empty lines between requests
	}
	if r, err = http.ReadRequest(in.Reader); err != nil {
		_ = c.SetWriteDeadline(time.Now().Add(parting))
		if !errors.Is(err, io.EOF) {
			_, _ = io.WriteString(c, "HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\nthe tools speak HTTP/1.1, without TLS, and take up to 1 MiB of headers\n")
		}
		return nil, err
	}
	*v = visit{conn: c, head: r.Method == http.MethodHead, minor: r.ProtoMinor, last: r.Close || !r.ProtoAtLeast(1, 1)}
	if strings.EqualFold(r.Header.Get("Expect"), "100-continue") {
		_, _ = io.WriteString(c, "HTTP/1.1 100 Continue\r\n\r\n")
	}
	in.limit.N = 8 * limits.RequestBytes // with room for the frames of small chunks
	if size := r.ContentLength; size >= 0 && size <= 1<<20 {
		v.body = make([]byte, size)
		_, err = io.ReadFull(r.Body, v.body)
	} else if v.body, err = io.ReadAll(io.LimitReader(r.Body, limits.RequestBytes+1)); len(v.body) > limits.RequestBytes {
		v.unread, v.last = fmt.Sprintf("the request is over the limit of %d MiB; send less", limits.RequestBytes>>20), true
	}
	return r, err
}

func (c *conn) Read(p []byte) (int, error) {
	if len(c.early) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.early)
	c.early = c.early[n:]
	return n, nil
}

// stays reports whether the caller is still there at the read deadline. A read
// is the only way to see it leave.
func (c *conn) stays() bool {
	defer c.SetReadDeadline(time.Time{}) //nolint:errcheck // the next read fails too
	for buffer := make([]byte, 16); len(c.early) <= limits.RequestBytes; buffer = make([]byte, 4096) {
		n, err := c.Conn.Read(buffer)
		if c.early = append(c.early, buffer[:n]...); err != nil {
			return errors.Is(err, os.ErrDeadlineExceeded)
		}
	}
	return false
}

// staysUntil waits for this time, or with none until the caller leaves.
func (c *conn) staysUntil(t time.Time) bool {
	_ = c.SetReadDeadline(t)
	return c.stays()
}

// stillThere takes a brief look: a deadline that has passed would look at nothing.
func (c *conn) stillThere() bool { return c.staysUntil(time.Now().Add(time.Millisecond)) }

// watch calls left if the caller leaves before stop.
func (c *conn) watch(left func()) (stop func()) {
	var watching sync.WaitGroup
	watching.Go(func() {
		if !c.stays() {
			left()
		}
	})
	return func() {
		_ = c.SetReadDeadline(time.Now())
		watching.Wait()
	}
}
