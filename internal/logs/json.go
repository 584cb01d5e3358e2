package logs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	json "github.com/goccy/go-json"
	"github.com/goccy/go-json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/loose"
)

var newline = []byte("\n")

// isLines reports whether the head of a file is JSON Lines, though some of them be damaged.
func isLines(head string) bool {
	first, _, several := strings.Cut(head, "\n")
	first = strings.TrimSpace(first)
	if isDocument(head) {
		if head[0] == '[' || several && strings.ContainsAny(first[len(first)-1:], "{[") || isEnvelope(head) {
			return false
		} else if !several || loose.FromPython(first) != "" {
			return true
		}
	}
	return slices.ContainsFunc(strings.Split(head, "\n"), func(line string) bool { return strings.HasPrefix(line, `{"`) && loose.Valid(line) })
}

func isDocument(head string) bool {
	return strings.HasPrefix(strings.TrimLeft(head, "[ \t\r\n"), "{") || head == "[]"
}

// isEnvelope reports whether a file starts with an object around a list that
// goes on past the head. Such an export may be of any size.
func isEnvelope(head string) bool {
	doc := members(gjson.Parse(head))
	list := doc.first("resourceSpans", "resource_spans", "batches", "data", "spans", "traces", "runs", "rows")
	return len(list) > headBytes/2 && list[0] == '[' && !loose.Valid(list) && !isJaeger(doc)
}

// splitLines makes a record of each block of whole lines.
func (in *input) splitLines() error {
	in.parse = (*decoder).addLines
	for block := make([]byte, headBytes); ; {
		n, _ := io.ReadFull(in, block) // an error comes again
		rest, err := in.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			n, rest = bytes.LastIndexByte(block[:n], '\n')+1, nil
		}
		err = cmp.Or(in.add(block[:n], rest), err)
		if in.at.line += bytes.Count(block[:n], newline) + bytes.Count(rest, newline); err != nil {
			return err
		}
	}
}

func (d *decoder) addLines(block string) error {
	for line := range strings.Lines(block) {
		d.skip(d.at, d.addLine(line))
		d.at.line++
	}
	return nil
}

func (d *decoder) addLine(line string) error {
	switch line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); { // files joined by cat keep their marks
	case line == "":
		return nil
	case loose.Valid(line):
		return d.addJSON(line)
	}
	if mended := loose.FromPython(line); strings.HasPrefix(mended, "{") { // Python writes NaN
		return d.addJSON(mended)
	}
	return fmt.Errorf("it is not JSON (%w); mend or remove it", json.Unmarshal(loose.Bytes(line), new(json.RawMessage)))
}

// splitDocuments makes a record of each JSON value, and of each item of an array or an envelope.
func (in *input) splitDocuments(head string) error {
	in.parse = (*decoder).addJSON
	stream := jsontext.NewDecoder(in.Reader, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := in.splitDocument(stream, isEnvelope(head))
	oneLine := head != "" && !strings.Contains(head, "\n")
	for err == nil && !oneLine {
		err = in.splitDocument(stream, false)
	}
	var syntax *jsontext.SyntacticError
	var refused refusal
	switch {
	case errors.As(err, &refused):
		return refused
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON is cut short; export it again")
	case errors.As(err, &syntax):
		return fmt.Errorf("the JSON that starts here is damaged (%w), and so the rest is lost; mend it", syntax.Err)
	case err != nil:
		return err
	}
	in.flush()
	in.readFrom(io.MultiReader(bytes.NewReader(stream.UnreadBuffer()), in.Reader))
	return in.splitLines() // the document was a long first line
}

func (in *input) splitDocument(stream *jsontext.Decoder, envelope bool) (err error) {
	for {
		next, unread := stream.PeekKind(), stream.UnreadBuffer()
		in.at.line += bytes.Count(unread[:len(unread)-len(bytes.TrimLeft(unread, ",: \t\r\n"))], newline)
		within, _ := stream.StackIndex(stream.StackDepth())
		var value jsontext.Value
		if next == ']' || next == '}' || next == '[' && within != '[' || envelope {
			_, err = stream.ReadToken()
		} else if value, err = stream.ReadValue(); err == nil && within != '{' { // an envelope's other members mean nothing
			err = in.add(value)
		}
		if in.at.line += bytes.Count(value, newline); err != nil || stream.StackDepth() == 0 {
			return err
		}
		envelope = false
	}
}

func (d *decoder) addJSON(valid string) error { return d.addValue(gjson.Parse(valid), 0) }

// addValue shelves a row, what a trace format holds, or a list of either, which may stand under a key.
func (d *decoder) addValue(v gjson.Result, depth int) error {
	const deepest = 6
	if v.IsArray() && depth < deepest {
		for item := range v.Values() {
			d.skip(d.at, d.addValue(item, depth+1))
		}
		return nil
	}
	if !v.IsObject() {
		return errors.New("it is not a JSON object; mend or remove it")
	}
	c := d.pick(v)
	if c.has(fTime) && c.event() {
		return d.addCells()
	}
	if d.addSpans(members(v)) {
		return nil
	}
	wraps := false
	if !c.event() && (!c.has(fTime) || !c.has(fStatus) || !c.has(fSession)) {
		bare := !c.has(fTime) && !c.has(fSession)
		for list := range v.Values() {
			if list.IsArray() && (list.Get("0").IsObject() || list.Raw == "[]" && bare) {
				wraps = true
				d.skip(d.at, d.addValue(list, depth+1))
			}
		}
	}
	if wraps {
		return nil
	}
	return d.addCells()
}

// pick fills the decoder's cells from an object.
func (d *decoder) pick(v gjson.Result) *cells {
	d.cells = cells{}
	v.ForEachRaw(func(key, raw string) bool {
		d.setJSON(key, raw)
		return true
	})
	for _, path := range d.paths {
		d.setJSON(path, v.Get(path).Raw)
	}
	return &d.cells
}

func (d *decoder) setJSON(key, raw string) {
	meaning := d.keys.meaning(key, d.load)
	switch {
	case meaning == nil || raw == "" || raw == "null":
	case raw[0] != '"':
		d.cells.set(meaning, raw, true)
	case strings.IndexByte(raw, '\\') < 0:
		d.cells.set(meaning, raw[1:len(raw)-1], false)
	default:
		d.cells.set(meaning, gjson.Parse(raw).Str, false)
	}
}

// keys remembers what keys mean. Rows mostly keep their keys in order, so it
// tries first the one that followed the last one before.
type keys struct {
	known map[string]*key
	last  *key
}

type key struct {
	name    string
	meaning []column
	next    *key
}

func (k *keys) meaning(name string, l *load) []column {
	const most = 4096
	if k.known == nil || len(k.known) > most {
		k.known, k.last = map[string]*key{}, new(key)
	}
	if next := k.last.next; next == nil || next.name != name {
		if k.last.next = k.known[name]; k.last.next == nil {
			name = strings.Clone(name)
			k.last.next = &key{name: name, meaning: l.meaning(name)}
			k.known[name] = k.last.next
		}
	}
	k.last = k.last.next
	return k.last.meaning
}
