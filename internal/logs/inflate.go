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
	packed := &meter{Reader: in}
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		r, err := gzip.NewReader(packed)
		return &expansion{ReadCloser: r, packed: packed}, damaged(err)
	case string(magic) == "\x28\xb5\x2f\xfd":
		const window = 128 << 20 // the most that zstd itself unpacks unasked
		r, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
		if err != nil {
			return nil, err
		}
		return &expansion{ReadCloser: r.IOReadCloser(), packed: packed}, nil
	}
	return io.NopCloser(in), nil
}

func damaged(err error) error {
	if err == nil || errors.Is(err, io.EOF) || errors.As(err, new(refusal)) {
		return err
	}
	// Not wrapped: readers take io.ErrUnexpectedEOF for the end of a short file.
	return errors.New("the compressed file is damaged or cut short (" + err.Error() + "); export it again")
}

// An expansion is a decompressor that refuses a bomb.
type expansion struct {
	io.ReadCloser
	packed *meter
	total  int64
	err    error // it stays, since Peek forgets errors
}

func (e *expansion) Read(p []byte) (n int, err error) {
	if e.err == nil {
		n, err = e.ReadCloser.Read(p)
		e.total, e.err = e.total+int64(n), damaged(err)
	}
	if e.packed.mark(); e.total > limits.LogExpansion*max(e.packed.total, 64<<10) {
		e.err = refuse("it expands more than %d times, the limit; if it is a real log, decompress it first", limits.LogExpansion)
	}
	return n, e.err
}
