package logs

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/badday/badday/internal/limits"
)

// inflate undoes gzip or zstd.
func inflate(file io.Reader) (io.ReadCloser, error) {
	in := bufio.NewReader(file)
	magic, _ := in.Peek(4)
	packed := &counter{Reader: in}
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		r, err := gzip.NewReader(packed)
		return &expansion{ReadCloser: r, packed: packed}, damaged(err)
	case string(magic) == "\x28\xb5\x2f\xfd":
		r, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(limits.LineBytes))
		if err != nil {
			return nil, err
		}
		return &expansion{ReadCloser: r.IOReadCloser(), packed: packed}, nil
	}
	return io.NopCloser(in), nil
}

func damaged(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	// Not wrapped: readers take io.ErrUnexpectedEOF for the end of a short file.
	return errors.New("the compressed file is damaged or cut short (" + err.Error() + "); export it again")
}

type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

// An expansion is a decompressor that refuses a bomb.
type expansion struct {
	io.ReadCloser
	packed *counter
	n      int64
	err    error // it stays, since Peek forgets errors
}

func (e *expansion) Read(p []byte) (n int, err error) {
	if e.err == nil {
		n, err = e.ReadCloser.Read(p)
		e.n, e.err = e.n+int64(n), damaged(err)
	}
	if e.n > limits.LogExpansion*max(e.packed.n, 64<<10) {
		e.err = refuse("it expands more than %d times, the limit; if it is a real log, decompress it first", limits.LogExpansion)
	}
	return n, e.err
}

func tooLong() error {
	return refuse("one line or document is over %d MiB, the limit; split it into lines", limits.LineBytes>>20)
}

// A bounded reader refuses an endless record, and counts lines.
type bounded struct {
	io.Reader
	record int // bytes read since the caller last reset it
	lines  int
	blank  bool // the last read was all white space
}

func (b *bounded) Read(p []byte) (int, error) {
	if b.record > limits.LineBytes {
		return 0, tooLong()
	}
	if !b.blank { // encoding/json scans a run of white space anew after each read
		p = p[:min(len(p), 4096)] // little is read ahead, so little must be counted back
	}
	n, err := io.ReadFull(b.Reader, p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	b.record, b.lines, b.blank = b.record+n, b.lines+bytes.Count(p[:n], []byte("\n")), len(bytes.TrimSpace(p[:n])) == 0
	return n, err
}
