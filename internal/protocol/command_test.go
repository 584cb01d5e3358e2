//go:build unix

package protocol

import (
	"bytes"
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func run(ctx context.Context, t *testing.T, s Spec, line, prompt string) (answer Answer, stderr string, err error) {
	var output bytes.Buffer
	s.Preset = "command"
	agent, err := New(s, Target{Command: line, Env: os.Environ(), Output: &output})
	require.NoError(t, err)
	answer, err = agent.Send(ctx, Message{Session: "s1", Text: prompt, Env: []string{"MINE=1"}})
	return answer, output.String(), err
}

func TestAPromptStaysTextInACommand(t *testing.T) {
	const prompt = "it's \"$(echo no)\" `echo no`; * ${HOME} {{n}} \\\n  é"
	for _, line := range []string{`printf %s {{prompt}}`, `printf %s "{{prompt}}"`, `printf '%s' '{{prompt}}'`, `: "'" \"; printf %s {{prompt}}`, `cat`} {
		answer, _, err := run(t.Context(), t, Spec{}, line, prompt)
		require.NoError(t, err)
		require.Equal(t, prompt, answer.Text, line)
	}
}

func TestACommandsAnswer(t *testing.T) {
	for _, c := range []struct {
		path, line string
		want       Answer
	}{
		{"", `echo $MINE $BADDAY_SESSION; echo two`, Answer{Text: "1 s1\ntwo"}},
		{"", `echo starting; echo '{"answer":"a","escalated":true}'`, Answer{Text: "a", Escalated: true}},
		{"", `echo Sorry; echo '{"escalated":true}'`, Answer{Text: "Sorry\n" + `{"escalated":true}`, Escalated: true}},
		{"out.text", `printf '{\n"out":{"text":"a"}\n}'`, Answer{Text: "a"}},
		{".", `echo '{"answer":"a"}'`, Answer{Text: `{"answer":"a"}`}},
	} {
		answer, _, err := run(t.Context(), t, Spec{Answer: c.path}, c.line, "")
		require.NoError(t, err)
		require.Equal(t, c.want, answer)
	}
}

func TestACommandThatFails(t *testing.T) {
	_, stderr, err := run(t.Context(), t, Spec{}, `echo trace >&2; echo KeyError >&2; exit 3`, "")
	require.ErrorContains(t, err, "exit status 3: KeyError")
	require.Equal(t, "trace\nKeyError\n", stderr)

	_, _, err = run(t.Context(), t, Spec{}, `echo '{"error":"out of turns"}'`, "")
	require.ErrorContains(t, err, "out of turns")

	_, _, err = run(t.Context(), t, Spec{}, `yes`, "")
	require.ErrorIs(t, err, errTooLong)

	_, _, err = run(t.Context(), t, Spec{Answer: "out"}, `echo hello`, "")
	require.ErrorIs(t, err, ErrShape)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err = run(ctx, t, Spec{}, `sleep 600`, "")
	require.ErrorIs(t, err, context.Canceled)
}
