package protocol

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/process"
)

// A command agent is run for each message: the prompt is its standard input,
// and the answer its standard output.
type command struct {
	dialect
	target Target
	line   string
	holes  []string
}

func newCommand(s Spec, t Target) (*command, error) {
	pieces, err := parse(t.Command, asIs)
	switch {
	case err != nil:
		return nil, fmt.Errorf("agent.command: %w", err)
	case strings.TrimSpace(t.Command) == "":
		return nil, errors.New("the protocol \"command\" needs agent.command")
	case len(pieces) > 1 && runtime.GOOS == "windows":
		return nil, errors.New("agent.command: cmd.exe cannot keep a placeholder as text; read the prompt from standard input")
	}
	// Each hole becomes a reference to a variable, quoted to suit its place, so
	// that the shell never reads a prompt as code.
	c := &command{dialect: s.dialect(), target: t}
	var quote byte
	for _, p := range pieces {
		c.line, quote = c.line+p.text, quoteAfter(p.text, quote)
		if p.hole != "" {
			c.line += fmt.Sprintf(map[byte]string{0: `"${%s}"`, '"': `${%s}`, '\'': `'"${%s}"'`}[quote], variable(p.hole))
			c.holes = append(c.holes, p.hole)
		}
	}
	return c, nil
}

func variable(hole string) string { return "BADDAY_" + strings.ToUpper(hole) }

// quoteAfter gives the quote that is open after some shell text, or 0.
func quoteAfter(text string, open byte) byte {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && open != '\'':
			i++
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
	}
	return open
}

func (c *command) Send(ctx context.Context, m Message) (Answer, error) {
	env := slices.Concat(c.target.Env, m.Env)
	for _, hole := range append([]string{"session", "turn"}, c.holes...) {
		env = append(env, variable(hole)+"="+m.value(hole))
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	stdout, stderr := &capped{full: stop}, &capped{}
	p, err := process.Command{Line: c.line, Dir: c.target.Dir, Env: env, Stdin: strings.NewReader(m.Text + "\n"), Stdout: stdout, Stderr: stderr}.Start()
	if err != nil {
		return Answer{}, fmt.Errorf("cannot start the agent: %w", err)
	}
	select {
	case <-p.Done():
	case <-running.Done():
		p.Stop(time.Second)
	}
	if c.target.Output != nil {
		_, _ = c.target.Output.Write(stderr.data) // in one piece, so that runs do not mix
	}

	text := strings.TrimSpace(strings.TrimPrefix(string(stdout.data), "\ufeff"))
	switch {
	case stdout.over:
		return Answer{}, errTooLong
	case ctx.Err() != nil:
		return Answer{}, fmt.Errorf("the agent had not answered: %w", ctx.Err())
	case p.Err() != nil:
		return Answer{Text: text}, fmt.Errorf("the agent's command ended with %w: %s", p.Err(), excerpt(lastLine(string(stderr.data))))
	}
	// A result in JSON may follow lines of logging.
	result := newEvent("", text)
	if !result.Exists() {
		result = newEvent("", lastLine(text))
	}
	var r reading
	err = r.whole(&c.dialect, result)
	if c.Answer == "." || c.Answer == "" && !result.Get("answer").Exists() {
		// All of the output is the answer, but a flag or an error in it still counts.
		if r.set(text); errors.Is(err, ErrShape) || errors.Is(err, ErrTorn) {
			err = nil
		}
	}
	return r.answer(), err
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func (*command) Close() {}

// capped keeps what is written to it, up to the limit of an answer.
type capped struct {
	data []byte
	over bool
	full func() // may be nil
}

func (c *capped) Write(p []byte) (int, error) {
	if c.over = c.over || len(c.data)+len(p) > limits.AnswerBytes; !c.over {
		c.data = append(c.data, p...)
	} else if c.full != nil {
		c.full()
	}
	return len(p), nil
}
