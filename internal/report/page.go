package report

import (
	"fmt"
	"html"
	"io"
	"strings"
)

func (r *Report) html(w io.Writer) error {
	var text strings.Builder
	r.Print(&text)
	_, err := fmt.Fprintf(w, "<!doctype html><meta charset=utf-8><pre>%s</pre>\n", html.EscapeString(text.String()))
	return err
}
