package logs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const headBytes = 64 << 10 // a file is recognised by this much

func display(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// readPaths reads each file once, however often it is named.
func (l *load) readPaths(paths []string) error {
	seen := map[string]bool{}
	for _, root := range paths {
		if root == "-" {
			l.readFile(display(root), l.Stdin)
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
			l.readFile(path, file)
			return l.refusal()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *load) readFile(name string, file io.Reader) {
	l.files++
	in := &input{load: l, at: place{name: name, file: l.files, line: 1}}
	inflated, err := inflate(file)
	if err == nil {
		defer inflated.Close()
		in.meter.Reader = inflated
		err = in.split()
		in.flush()
	}
	if !errors.Is(err, io.EOF) {
		l.skip(in.at, err)
	}
}

// split recognises the file's format, and reads it until an error or its end.
func (in *input) split() error {
	head := in.readFrom(&in.meter)
	if isFramed(head) || isProtobuf(head) {
		return in.splitBinary(isFramed(head))
	}
	if len(head) > 0 && head[0] >= utf8.RuneSelf { // it may be a byte-order mark
		head = in.readFrom(transform.NewReader(in.Reader, unicode.BOMOverride(transform.Nop)))
	}
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 { // as Excel saves on a Mac
		head = in.readFrom(transform.NewReader(in.Reader, runes.Map(lineFeed)))
	}
	switch text := strings.TrimSpace(string(head)); {
	case isLines(text):
		return in.splitLines()
	case text == "", isDocument(text):
		return in.splitDocuments(text)
	default:
		return in.splitTable(string(head))
	}
}

// readFrom makes the source the one that is split, and gives its head.
func (in *input) readFrom(source io.Reader) (head []byte) {
	in.Reader = bufio.NewReaderSize(source, headBytes)
	head, _ = in.Peek(headBytes) // an error comes again when it is reached
	return head
}

func lineFeed(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}
