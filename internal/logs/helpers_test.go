package logs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
)

func options(t testing.TB) Options {
	tools, err := mocktools.New(nil, mocktools.Options{})
	require.NoError(t, err)
	return Options{Label: tools.LabelLogged}
}

func collect(source results.Source) (sessions []*results.Session, facts *results.Facts, err error) {
	facts, err = source(func(s *results.Session) { sessions = append(sessions, s) })
	slices.SortFunc(sessions, func(a, b *results.Session) int { return cmp.Compare(a.N, b.N) })
	return sessions, facts, err
}

func try(t testing.TB, text string, m Mapping) ([]*results.Session, *results.Facts, error) {
	o := options(t)
	o.Stdin, o.Mapping = strings.NewReader(text), m
	return collect(Open([]string{"-"}, o))
}

// read gives the sessions of a log that has no flaw.
func read(t testing.TB, text string) []*results.Session {
	t.Helper()
	sessions, facts, err := try(t, text, Mapping{})
	require.NoError(t, err)
	require.Empty(t, facts.Doubts)
	return sessions
}

func write(t testing.TB, w func(io.Writer) Writer, day []*results.Session) string {
	var out bytes.Buffer
	writer := w(&out)
	for _, s := range day {
		require.NoError(t, writer(s))
	}
	return out.String()
}

// gist spells all that a verdict or a replay depends on.
func gist(sessions []*results.Session) (all []string) {
	for _, s := range sessions {
		for _, t := range s.Turns {
			all = append(all, fmt.Sprintln(s.ID, s.N, t.Start.UnixMilli(), t.Took, t.Prompt, t.Ending, t.Answer, t.Escalated))
		}
		for _, c := range s.Calls {
			all = append(all, fmt.Sprintln(s.ID, c.Turn, c.Tool, c.Start.UnixMilli(), c.Took, oneLine(c.Args), oneLine(c.Result),
				c.Status, c.Fate, c.Partial, c.Role, c.Identity, c.Effect, c.ResultID))
		}
	}
	return all
}

// tools lists a session's calls to tools, each with its effect.
func tools(s *results.Session) (names []string) {
	for _, c := range s.Calls {
		if c.ToTool() {
			names = append(names, strings.TrimSpace(c.Tool+" "+string(c.Effect)))
		}
	}
	return names
}

type obj = map[string]any

func jsonOf(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func jsonLines[T any](items []T) (text string) {
	for _, item := range items {
		text += jsonOf(item) + "\n"
	}
	return text
}

func pretty(v any) string {
	text, _ := json.MarshalIndent(v, "", "  ")
	return string(text)
}

func each[A, B any](items []A, change func(A) B) (changed []B) {
	for _, item := range items {
		changed = append(changed, change(item))
	}
	return changed
}
