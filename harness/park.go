package harness

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// A parked call has been taken from net/http, whose buffers and two goroutines
// would be most of its cost. Its connection goes back once the reply is sent.
type parked struct {
	*flight
	conn     net.Conn
	due      time.Time
	fate     results.Fate
	wire     []byte         // the reply as it will be sent
	streamed *http.Response // or one that is still coming in
	last     bool           // the caller asked to close the connection
	early    []byte         // the start of its next request
}

func (f *flight) park(w http.ResponseWriter, r *http.Request, reply *exchange.Reply) {
	p := &parked{flight: f, due: time.Now().Add(reply.Hold), fate: reply.Fate, last: r.Close || !r.ProtoAtLeast(1, 1)}
	if reply.Stream != nil && p.fate != results.Delivered {
		reply.Body, _ = io.ReadAll(io.LimitReader(reply.Stream, limits.RequestBytes))
		_, reply.Stream = reply.Stream.Close(), nil
	}
	response := &http.Response{StatusCode: reply.Status, ProtoMajor: 1, ProtoMinor: r.ProtoMinor, Request: r, Header: http.Header{}, Close: p.last}
	setHeader(response.Header, reply)
	if reply.Stream != nil {
		response.Body, response.ContentLength, response.TransferEncoding = reply.Stream, -1, []string{"chunked"}
		p.streamed = response
	} else if p.fate != results.Dropped && p.fate != results.Held {
		var wire bytes.Buffer
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(reply.Body)), int64(len(reply.Body))
		_ = response.Write(&wire)
		if p.wire = bytes.Clone(wire.Bytes()); p.fate != results.Delivered {
			p.wire = p.wire[:max(len(p.wire)-len(reply.Body)/2-1, 0)] // a reply to HEAD has no body
		}
	}
	f.hold(p.fate == results.Held || p.fate == results.Stalled)
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		p.end(f.gone(), 0)
		return
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	p.conn, p.early = conn, bytes.Clone(early)
	f.stage.server.busy.Add(1)
	go p.run()
}

func (p *parked) run() {
	server := p.stage.server
	defer server.busy.Done()
	stop := context.AfterFunc(p.stage.life, func() { _ = p.conn.Close() })
	if reusable := p.send(); !stop() || !reusable {
		_ = p.conn.Close()
		return
	}
	_ = p.conn.SetReadDeadline(time.Time{})
	if len(p.early) > 0 {
		p.conn = rewound{p.conn, io.MultiReader(bytes.NewReader(p.early), p.conn)}
	}
	_ = server.returned.put(p.conn)
}

// send waits and writes, and reports whether the connection can serve again.
func (p *parked) send() bool {
	if p.fate == results.Held {
		p.due = time.Time{}
	}
	if !p.wait(p.due) {
		p.end(p.gone(), 0)
		return false
	}
	lag := max(time.Since(p.due), 0)
	switch {
	case p.streamed != nil:
		if p.streamed.Write(p.conn) != nil {
			p.fate = results.Cut
		}
		p.end(p.fate, lag)
	case p.fate == results.Stalled:
		_, _ = p.conn.Write(p.wire)
		p.wait(time.Time{})
		p.end(p.fate, lag)
	default:
		p.end(p.fate, lag)
		if len(p.wire) > 0 {
			_, _ = p.conn.Write(p.wire) // if this fails, so does the next read
		}
	}
	return p.fate == results.Delivered && !p.last
}

// wait reports whether the caller is still there at the deadline. A read is
// both the timer and the only way to see a caller leave.
func (p *parked) wait(deadline time.Time) bool {
	_ = p.conn.SetReadDeadline(deadline)
	for buffer := make([]byte, 16); len(p.early) <= limits.RequestBytes; buffer = make([]byte, 4096) {
		n, err := p.conn.Read(buffer)
		if p.early = append(p.early, buffer[:n]...); err != nil {
			return errors.Is(err, os.ErrDeadlineExceeded)
		}
	}
	return false
}

func (p *parked) end(fate results.Fate, lag time.Duration) {
	if p.streamed != nil {
		_ = p.streamed.Body.Close()
	}
	p.finish(fate, lag)
}

// rewound is a connection with bytes put back.
type rewound struct {
	net.Conn
	reader io.Reader
}

func (c rewound) Read(p []byte) (int, error) { return c.reader.Read(p) }
