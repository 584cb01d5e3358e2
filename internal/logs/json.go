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
