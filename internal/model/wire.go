package model

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-json"
	"github.com/tidwall/gjson"
)

// raw is JSON that is read only if it turns out to matter. Most of a long history does not.
type raw = json.RawMessage

// decode reports whether the text is JSON. It passes over a value of the wrong type,
// since providers' fields take many forms that the mock has no use for.
func decode(text []byte, into any) bool {
	err := json.Unmarshal(text, into)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}

// textOf gives content that is a string or a list of parts.
func textOf(content raw) (text string) {
	if len(content) == 0 || content[0] != '[' {
		decode(content, &text)
		return text
	}
	var parts []struct{ Text string }
	decode(content, &parts)
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text
	}
	return strings.Join(texts, "\n")
}

func quote(text string) []byte { return gjson.AppendJSONString(nil, text) }

// unique gives the tail of an id. Frameworks drop an item whose id they have
// seen, even in another run. Its length is fixed, so that token counts repeat.
func unique() string { return rand.Text()[:uniqueLength] }

const uniqueLength = 16

// events is the body of a stream of server-sent events.
type events []byte

func newEvents() events { return make(events, 0, 3<<10) }

// send adds an event. The data of a named one is an object of that type, of which format gives the rest.
func (s *events) send(name, format string, args ...any) {
	begin, end := "data: ", "\n\n"
	if name != "" {
		begin, end = "event: "+name+"\ndata: {\"type\":\""+name+`"`, "}\n\n"
	}
	*s = append(fmt.Appendf(append(*s, begin...), format, args...), end...)
}

// pieces gives a text in parts, each as a JSON string, so that a stream which
// is torn midway is torn inside its text or its arguments.
func pieces(text string) (quoted [][]byte) {
	for piece := range slices.Chunk([]rune(text), max(12, len(text)/8)) {
		quoted = append(quoted, quote(string(piece)))
	}
	return quoted
}
