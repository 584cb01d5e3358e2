package model

import (
	"bytes"
	"fmt"

	"github.com/tidwall/sjson"
)

// events is the body of a stream of server-sent events.
type events struct{ bytes.Buffer }

// send adds an event. The data of a named one gets that name as its type.
func (s *events) send(name, format string, args ...any) {
	if name != "" {
		fmt.Fprintf(s, "event: %s\ndata: {\"type\":%[1]q", name)
		format += "}"
	} else {
		s.WriteString("data: ")
	}
	fmt.Fprintf(s, format, args...)
	s.WriteString("\n\n")
}

// pieces yields a text in parts, each as a JSON string, so that a stream which
// is torn midway is torn inside its text or its arguments.
func pieces(text string) func(func([]byte) bool) {
	return func(yield func([]byte) bool) {
		size, from := max(12, len(text)/8), 0
		for at := range text {
			if at-from >= size {
				if !yield(quote(text[from:at])) {
					return
				}
				from = at
			}
		}
		yield(quote(text[from:]))
	}
}

// with sets fields of an object, given as pairs of a path and its JSON.
func with(object string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		object, _ = sjson.SetRaw(object, pairs[i], pairs[i+1])
	}
	return object
}
