package protocol

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/badday/badday/internal/limits"
)

// A conn is a connection to the agent, with one request on it at a time.
type conn struct {
	net.Conn
	socket syscall.RawConn // nil in memory, where a new connection costs nothing
	quota  io.LimitedReader
	reader *bufio.Reader
	parked time.Time // zero until its first reply
	sent   time.Time // its latest request
}

func (c *conn) kept() bool { return !c.parked.IsZero() }
func (c *conn) interrupt() { _ = c.SetDeadline(time.Unix(1, 0)) }

func (c *conn) open() (ok bool) {
	_ = c.socket.Control(func(fd uintptr) { ok = quiet(fd) })
	return ok
}

// send writes the request, unless this is a kept connection that has closed. A server may
// refuse a request before it has read it all, so a failed write is left for the read to explain.
func (c *conn) send(req []byte) (sent bool) {
	if c.sent = time.Now(); !c.kept() {
		_, _ = c.Write(req)
		return true
	}
	// Looking at the socket is a read that finds nothing. Writing from inside that read
	// lets it wait for the reply too, which saves a second such read: a quarter of the system calls.
	_ = c.socket.Read(func(fd uintptr) (done bool) {
		if sent || !quiet(fd) {
			return true
		}
		_, err := c.Write(req)
		sent = true
		return err != nil
	})
	return sent
}

var errNoReply = errors.New("the agent closed the connection with no reply")

// receive reads the head of the reply, past any that only informs.
func (c *conn) receive() (*http.Response, error) {
	c.quota.N = limits.AnswerBytes // for the headers; the body has a limit of its own
	if _, err := c.reader.Peek(1); err != nil {
		return nil, fmt.Errorf("%w: %w", errNoReply, err)
	}
	for {
		reply, err := http.ReadResponse(c.reader, nil)
		if err != nil {
			return nil, fmt.Errorf("the agent's reply is not HTTP: %.200s", err.Error())
		}
		if reply.StatusCode >= http.StatusOK {
			c.quota.N = math.MaxInt64
			return reply, nil
		}
	}
}

// drain reads what follows a stream's last event, since an agent that is hung
// up on may not get to save its state. It reports whether the reply then ended.
func (c *conn) drain(reply *http.Response) (took time.Duration, ended bool) {
	began := time.Now()
	if reply.ContentLength < 0 {
		_ = c.SetReadDeadline(began.Add(linger))
		defer func() { _ = c.SetReadDeadline(time.Time{}) }()
	}
	_, err := io.Copy(io.Discard, reply.Body)
	return time.Since(began), err == nil && c.reader.Buffered() == 0
}
