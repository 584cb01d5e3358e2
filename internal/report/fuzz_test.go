package report

import (
	"encoding/xml"
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// FuzzOutputs puts one text, and any times, wherever a log can.
func FuzzOutputs(f *testing.F) {
	f.Add("<img src=x>\x1b[2J\u202e\xff]]>\n::error::[a](http://b)|```", int64(0), int64(time.Second))
	f.Add("##[error]\ufffe", int64(1<<62), int64(-1))
	f.Add(`{"token": "a secret"}`, int64(-1<<62), int64(1<<63-1))
	f.Fuzz(func(t *testing.T, text string, shift, took int64) {
		s := shifted(saying(text, 1), time.Duration(shift))
		s.Calls[1].Took, s.Turns[0].Took, s.Score.Time = time.Duration(took), time.Duration(took), time.Duration(took)
		r := failed(s, incident(2))
		r.Summary.Name, r.Summary.Notes, r.Summary.Checks[2].Detail = text, []string{text}, text
		r.Sections = []Section{{Title: text, Table: [][]string{{text}, {text}}}}
		v := r.view()
		written := func(write func(io.Writer) error) string {
			return printed(func(out screen) { require.NoError(t, write(out)) })
		}
		page, junit, terminal := written(v.html), written(v.junit), printed(v.print)+printed(func(out screen) { Timeline(out, s) })
		for _, output := range []string{page, junit, terminal, written(v.markdown)} {
			require.True(t, utf8.ValidString(output))
			require.False(t, strings.ContainsAny(output, "\x00\x1b\r\u009b\u202e"))
		}
		require.NotRegexp(t, `(?m)^\s*::|##\[|##vso\[`, terminal)
		require.NotContains(t, page, "<img")
		require.NoError(t, xml.Unmarshal([]byte(junit), new(any)))
	})
}
