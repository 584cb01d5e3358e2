package logs

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
)

// isLines reports whether the head of a file is JSON Lines, though some of them be damaged.
func isLines(head string) bool {
	if strings.HasPrefix(head, "{\n") || strings.HasPrefix(head, "{\r\n") || head != "" && head[0] == '[' && isDocument(head) {
		return false
	}
	for line := range strings.Lines(head) {
		if line[0] == '{' && loose.Valid(line) {
			return true
		}
	}
	return strings.HasPrefix(head, "{") && len(head) > headBytes/2 && !strings.Contains(head, "\n")
}

func isDocument(head string) bool {
	return strings.HasPrefix(strings.TrimLeft(head, "[ \t\r\n"), "{") || head == "[]"
}

// readLines decodes JSON Lines in chunks, on all cores.
func (d *decoder) readLines(in io.Reader) error {
	const chunkBytes = 256 << 10
	type chunk struct {
		data []byte
		at   place
	}
	cores := min(runtime.GOMAXPROCS(0), 2*mostCores)
	chunks, spare := make(chan chunk, cores), make(chan []byte, 2*cores+2)
	group, ctx := errgroup.WithContext(context.Background())
	for range cores {
		group.Go(func() error {
			own := decoder{load: d.load}
			for c := range chunks {
				own.at = c.at
				for line := range strings.Lines(view(c.data)) {
					own.at++
					if err := own.skip(own.at, own.addLine(line)); err != nil {
						return err
					}
				}
				spare <- c.data[:0]
			}
			return nil
		})
	}
	var data []byte
	var err error
	for err == nil && ctx.Err() == nil {
		from := len(data)
		if cap(data)-from < chunkBytes {
			data = slices.Grow(data, max(chunkBytes+headBytes, from))
		}
		var n int
		n, err = io.ReadFull(in, data[from:from+chunkBytes])
		data = data[:from+n]
		whole := from + bytes.LastIndexByte(data[from:], '\n') + 1
		if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
			whole, err = len(data), io.EOF
		} else if whole == from {
			if len(data) >= limits.LineBytes {
				err = tooLong()
			}
			continue
		}
		var next []byte
		select {
		case next = <-spare:
		default:
		}
		next = append(next, data[whole:]...)
		at := d.at
		d.at += place(bytes.Count(data[:whole], []byte("\n")))
		select {
		case chunks <- chunk{data[:whole], at}:
		case <-ctx.Done():
		}
		data = next
	}
	close(chunks)
	if failed := group.Wait(); failed != nil || errors.Is(err, io.EOF) {
		return failed
	}
	return d.skip(d.at+1, err)
}

func (d *decoder) addLine(line string) error {
	if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line == "" { // files joined by cat keep their marks
		return nil
	}
	if !loose.Valid(line) {
		if mended := loose.FromPython(line); strings.HasPrefix(mended, "{") { // Python writes NaN
			return d.addValue(gjson.Parse(mended), 0)
		}
		return fmt.Errorf("it is not JSON (%w); mend or remove it", json.Unmarshal([]byte(line), new(json.RawMessage)))
	}
	return d.addValue(gjson.Parse(line), 0)
}

// readDocuments decodes JSON values one after another, and an array at the top item by item.
func (d *decoder) readDocuments(file *bufio.Reader) error {
	in, start := &bounded{Reader: file}, d.at
	stream := json.NewDecoder(in)
	ahead := func() []byte { // up to the next token, and past it
		rest, _ := io.ReadAll(io.LimitReader(stream.Buffered(), 8192))
		return rest
	}
	for depth := 0; ; {
		more := stream.More()
		rest := ahead()
		next := bytes.TrimLeft(rest, ", \t\r\n")
		d.at, in.record = start+place(1+in.lines-bytes.Count(next, []byte("\n"))), 0
		var err error
		if opens := more && depth == 0 && bytes.HasPrefix(next, []byte("[")); opens || !more {
			if _, err = stream.Token(); errors.Is(err, io.EOF) && depth == 0 {
				return nil
			}
			if depth = 0; opens {
				depth = 1
			}
		} else {
			var value json.RawMessage
			if err = stream.Decode(&value); err == nil {
				if err := d.skip(d.at, d.addValue(gjson.Parse(view(value)), 0)); err != nil {
					return err
				}
			}
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the JSON is cut short; export it again")
		} else if errors.As(err, new(*json.SyntaxError)) {
			err = fmt.Errorf("the JSON that starts here is damaged (%w), and so the rest is lost; mend it", err)
		}
		if err != nil {
			return d.skip(d.at, err)
		}
	}
}

// addValue shelves a row, what a trace format holds, or a list of either, which may stand under a key.
func (d *decoder) addValue(v gjson.Result, depth int) error {
	const deepest = 6
	if v.IsArray() && depth < deepest {
		for item := range v.Values() {
			if err := d.skip(d.at, d.addValue(item, depth+1)); err != nil {
				return err
			}
		}
		return nil
	}
	if !v.IsObject() {
		return errors.New("it is not a JSON object; mend or remove it")
	}
	if d.pick(v); d.cells.plain() {
		return d.addCells()
	}
	doc := members(v)
	for _, f := range formats {
		if f.matches(doc) {
			return d.addSpans(f.spans(doc))
		}
	}
	c, found := &d.cells, false
	if c.has(fTool) || c.has(fPrompt) || c.has(fAnswer) || c.has(fTime) && c.has(fStatus) && c.has(fSession) {
		return d.addCells()
	}
	bare := !c.has(fTime) && !c.has(fSession)
	for inner := range v.Values() {
		if list := inner.IsArray() && (inner.Get("0").IsObject() || inner.Raw == "[]" && bare); list && depth < deepest {
			found = true
			if err := d.addValue(inner, depth+1); err != nil {
				return err
			}
		}
	}
	if found {
		return nil
	}
	return d.addCells()
}

// A knownKey remembers the meaning of the key last seen at one position.
type knownKey struct {
	name string
	column
}

// pick fills d.cells from an object.
func (d *decoder) pick(v gjson.Result) {
	d.cells = cells{}
	i := 0
	v.ForEachRaw(func(key, raw string) bool {
		if col := d.meaning(i, key); col.rank > 0 {
			d.cells.setJSON(col, raw)
		}
		i++
		return true
	})
	for _, path := range d.Mapping.Columns {
		if strings.Contains(path, ".") {
			d.cells.setJSON(d.columns[fold(path)], v.Get(path).Raw)
		}
	}
	if d.parts != nil {
		d.cells.setParts(d.parts, func(i int) string { return v.Get(d.sources[i]).Raw })
	}
}

// meaning looks first where the key stood before, since rows mostly keep their keys in order.
func (d *decoder) meaning(position int, key string) column {
	const ways, positions = 4, 64
	if d.keys == nil {
		d.keys = make([]knownKey, ways*positions)
	}
	recent := d.keys[position%positions*ways:][:ways]
	for i := range recent {
		if recent[i].name == key {
			return recent[i].column
		}
	}
	copy(recent[1:], recent)
	recent[0] = knownKey{strings.Clone(key), d.columns[fold(key)]}
	return recent[0].column
}

func (c *cells) setJSON(col column, raw string) {
	switch {
	case raw == "" || raw == "null":
	case raw[0] != '"':
		c.set(col, raw, raw[0] == '{' || raw[0] == '[')
	case strings.IndexByte(raw, '\\') < 0:
		c.set(col, raw[1:len(raw)-1], false)
	default:
		c.set(col, gjson.Parse(raw).Str, false)
	}
}
