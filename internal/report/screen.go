package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// A screen is where text goes: a terminal, or a file or pipe that gets no styling.
type screen struct {
	io.Writer
	width, height int // 0 unless it is a terminal
	colour        bool
}

func screenOf(w io.Writer) screen {
	s := screen{Writer: w}
	if f, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, height, err := term.GetSize(int(f.Fd())); err == nil {
			s.width, s.height, s.colour = width, height, os.Getenv("NO_COLOR") == ""
		}
	}
	return s
}

// Styles, as the parameters of an SGR sequence.
const (
	bold   = "1"
	dim    = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
)

// printed gives what print writes, without styling.
func printed(print func(screen)) string {
	var text strings.Builder
	print(screen{Writer: &text})
	return text.String()
}

func (s screen) println(lines ...string) {
	for _, text := range lines {
		fmt.Fprintln(s, text)
	}
}

func (s screen) paint(text, style string) string {
	if !s.colour || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// say prints a labelled sentence, unless it is empty.
func (s screen) say(label, text string) {
	if text != "" {
		s.println(s.paint(label, dim) + s.hang(label+" ", text)[len(label):])
	}
}

// hang joins a head and a sentence, which on a terminal wraps under its own
// start if there is room for that.
func (s screen) hang(head, text string) string {
	indent := utf8.RuneCountInString(head)
	if indent > s.width*2/3 {
		return head + text
	}
	words, column := strings.SplitAfter(text, " "), indent
	for i, word := range words {
		if i > 0 && column+utf8.RuneCountInString(strings.TrimSpace(word)) > s.width {
			words[i-1], column = strings.TrimSpace(words[i-1])+"\n"+strings.Repeat(" ", indent), indent
		}
		column += utf8.RuneCountInString(word)
	}
	return head + strings.Join(words, "")
}
