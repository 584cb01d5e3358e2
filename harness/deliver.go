package harness

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
)

// A visit is a request that has been read, and then its reply. As an
// http.ResponseWriter it takes that from a handler that is no tool.
type visit struct {
	conn       *conn
	head, last bool // it wants no body; its connection closes after it
	minor      int  // its version is HTTP/1.minor
	body       []byte
	unread     string // why the body is missing
	claims     []int  // the sessions that its signals name
	given      string // or, under Options.Serve, the id that it brings

	reply  exchange.Reply
	flight *flight // nil unless it is a call
}

func (v *visit) Header() http.Header {
	if v.reply.Header == nil {
		v.reply.Header = http.Header{}
	}
	return v.reply.Header
}

func (v *visit) WriteHeader(status int) { v.reply.Status = status }

func (v *visit) Write(p []byte) (int, error) {
	v.reply.Body = append(v.reply.Body, p...)
	return len(p), nil
}

func (v *visit) waits() bool {
	return v.flight != nil && (v.reply.Hold > 0 || v.reply.Fate == results.Held || v.reply.Fate == results.Stalled)
}

// deliverAt is deliver, after the reply's wait.
func (v *visit) deliverAt(due time.Time) bool {
	f, server, fate := v.flight, v.conn.server, v.reply.Fate
	v.body = nil
	server.held.Add(1)
	defer server.held.Add(-1)
	defer context.AfterFunc(f.stage.life, func() { _ = v.conn.Close() })()
	f.hold(fate == results.Held || fate == results.Stalled)
	if fate == results.Held {
		due = time.Time{}
	}
	stays, lag := v.conn.staysUntil(due), time.Duration(0)
	if !due.IsZero() {
		lag = max(time.Since(due), 0)
	}
	if stays && lag > beat { // a deadline that has passed hides that the caller left while badday stood still
		stays = v.conn.stillThere()
	}
	if !stays {
		v.reply.Fate = f.gone()
	}
	return v.deliver(lag)
}

// deliver sends the reply as its faults would have it: whole, torn or not at all.
// It reports whether the connection can serve again.
func (v *visit) deliver(lag time.Duration) bool {
	defer v.conn.server.busy.Done()
	reply, fate := &v.reply, v.reply.Fate
	if reply.Stream != nil {
		defer reply.Stream.Close()
	}
	switch {
	case fate == results.Cut || fate == results.Stalled:
		v.sendHalf()
	case fate != results.Delivered:
	case reply.Stream != nil:
		fate = v.sendStream()
	default:
		v.flight.finish(fate, lag) // first: once it has the reply, the agent may make its next call
		v.send(0)
	}
	v.flight.finish(fate, lag)
	if v.unread != "" { // closing on unread bytes would reset the connection, and lose the reply
		_ = v.conn.SetReadDeadline(time.Now().Add(parting))
		_, _ = io.Copy(io.Discard, v.conn)
	}
	return fate == results.Delivered && !v.last
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// send writes the reply in one piece, less so many bytes at its end.
func (v *visit) send(less int) {
	wire := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(wire)
	wire.Reset()
	_ = v.write(wire, bytes.NewReader(v.reply.Body), len(v.reply.Body))
	_, _ = v.conn.Write(wire.Bytes()[:max(wire.Len()-less, 0)]) // if this fails, so does the next read
}

func (v *visit) sendHalf() {
	if v.reply.Stream != nil {
		v.reply.Body, _ = io.ReadAll(io.LimitReader(v.reply.Stream, limits.RequestBytes))
	}
	if v.send(len(v.reply.Body)/2 + 1); v.reply.Fate == results.Stalled {
		v.conn.staysUntil(time.Time{})
	}
}

// sendStream passes on a reply that is still coming in.
func (v *visit) sendStream() results.Fate {
	stream, broken := v.reply.Stream, results.Cut
	v.flight.hold(false)
	stop := v.conn.watch(func() { broken, _ = v.flight.gone(), stream.Close() })
	wire := bufio.NewWriter(v.conn)
	err := cmp.Or(v.write(wire, flushFirst{stream, wire}, -1), wire.Flush())
	if stop(); err != nil {
		return broken
	}
	return results.Delivered
}

// flushFirst sends what has been written before it waits for more.
type flushFirst struct {
	io.Reader
	wire *bufio.Writer
}

func (r flushFirst) Read(p []byte) (int, error) {
	if err := r.wire.Flush(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

var jsonHeader = http.Header{"Content-Type": {"application/json"}}

func (v *visit) write(wire io.Writer, body io.Reader, length int) error {
	r := http.Response{
		ProtoMajor: 1, ProtoMinor: v.minor, StatusCode: cmp.Or(v.reply.Status, http.StatusOK), Header: v.reply.Header,
		Body: io.NopCloser(body), ContentLength: int64(length), Close: v.last,
	}
	if r.Header == nil {
		r.Header = jsonHeader
	}
	switch {
	case r.StatusCode == http.StatusNoContent || r.StatusCode == http.StatusNotModified:
		r.Body, r.ContentLength = nil, 0
	case length < 0:
		r.TransferEncoding = []string{"chunked"}
	}
	if v.head {
		r.Request = &http.Request{Method: http.MethodHead}
	}
	return r.Write(wire)
}
