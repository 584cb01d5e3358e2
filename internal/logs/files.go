package logs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/badday/badday/internal/limits"
)

const headBytes = 64 << 10 // a file is recognised by this much

func display(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// readPaths shelves each file once, however often it is named.
func (l *load) readPaths(paths []string) error {
	seen := map[string]bool{}
	for _, root := range paths {
		if root == "-" {
			if err := l.readFile(display(root), l.Stdin); err != nil {
				return err
			}
			continue
		}
		if info, err := os.Stat(root); err != nil {
			return err
		} else if info.IsDir() {
			root += string(filepath.Separator) // so that a link to a folder is followed
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if hidden := path != root && strings.HasPrefix(entry.Name(), "."); hidden && entry.IsDir() {
				return fs.SkipDir
			} else if hidden || entry.IsDir() {
				return nil
			}
			full, _ := filepath.Abs(path)
			if target, err := filepath.EvalSymlinks(full); err == nil {
				full = target
			}
			if seen[full] {
				return nil
			}
			seen[full] = true
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			return l.readFile(path, file)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *load) readFile(name string, file io.Reader) error {
	if file == nil {
		return fmt.Errorf("%s cannot be read here; name a file", name)
	}
	d := &decoder{load: l, at: place(len(l.files)) << lineBits}
	l.files = append(l.files, name)
	inflated, err := inflate(file)
	if err != nil {
		return l.skip(d.at, err)
	}
	defer inflated.Close()
	in := bufio.NewReaderSize(inflated, headBytes)
	head, _ := in.Peek(headBytes)
	switch {
	case isFramed(head):
		return d.readFramed(in)
	case isProtobuf(head):
		return d.readProtobuf(in)
	}
	in = bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), headBytes)
	head, err = in.Peek(headBytes)
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 { // as Excel saves on a Mac
		in = bufio.NewReaderSize(transform.NewReader(in, runes.Map(lineFeed)), headBytes)
		head, err = in.Peek(headBytes)
	}
	switch text := strings.TrimSpace(view(head)); {
	case text == "" && errors.Is(err, io.EOF):
		return nil
	case isLines(text):
		return d.readLines(in)
	case text == "", isDocument(text):
		return d.readDocuments(in)
	default:
		return d.readCSV(in, string(head))
	}
}

func lineFeed(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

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
