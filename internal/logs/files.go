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
