package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	claudeoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	gptoption "github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

// An agent asks in rounds of six: three protocols, each plain and streamed. Each
// round meets one of these faults, and the last meets none.
const modelFaults = `
load: {sessions: 1}
drain: 0s
prompts: ["Errors are up on {{service}}."]
checks: {calls: {max: 8}}
faults:
  - {kind: error, tools: [llm], nth: 1..6, status: 429, retry_after: 7s}
  - {kind: context_limit, tools: [llm], nth: 7..12, tokens: 5}
  - {kind: error, tools: [llm], nth: 13..18, status: 500}
  - {kind: cut, tools: [llm], nth: 19..24}
`

const (
	rounds   = 5
	ticketed = `{"id":"T-7"}`
)

// askInRounds runs the agent, and checks a line of its answer for each round.
func askInRounds(t *testing.T, agent string, openAI, claude [rounds - 1]string) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sdks.yaml"), []byte(agent+modelFaults), 0o600))
	stdout, stderr, _ := badday(t, dir, "run", "sdks.yaml", "--out", "run")
	var session *results.Session
	facts, err := results.Open(filepath.Join(dir, "run"))(func(s *results.Session) { session = s })
	require.NoError(t, err, stdout+stderr)
	require.Empty(t, facts.Strays.ByTool)
	require.Empty(t, session.Turns[0].Error)

	var want []string
	done := "I looked into " + session.Marker + ". I filed ticket T-7."
	for i, gpt := range append(openAI[:], done) {
		want = append(want, strings.Join(slices.Concat(slices.Repeat([]string{gpt}, 4), slices.Repeat(append(claude[:], done)[i:i+1], 2)), "|"))
	}
	require.Equal(t, want, strings.Split(strings.TrimSpace(session.Turns[0].Answer), "\n"))
	require.Len(t, session.Calls, 6*(rounds+1))
}

func TestOfficialPythonSDKs(t *testing.T) {
	t.Parallel()
	script, err := filepath.Abs("testdata/protocols/sdk_agent.py")
	require.NoError(t, err)
	errs := [...]string{"RateLimitError", "BadRequestError", "InternalServerError", "torn"}
	askInRounds(t, fmt.Sprintf("agent: {protocol: command, command: %q}", fmt.Sprintf("%q %q %d", protocolsProgram(t, "python"), script, rounds)), errs, errs)
}

func TestOfficialGoSDKs(t *testing.T) {
	t.Parallel()
	listen := freePort(t)
	s := sdks{
		gpt:    openai.NewClient(gptoption.WithBaseURL("http://"+listen+"/v1"), gptoption.WithAPIKey("none"), gptoption.WithMaxRetries(0)),
		claude: anthropic.NewClient(claudeoption.WithBaseURL("http://"+listen), claudeoption.WithAPIKey("none"), claudeoption.WithMaxRetries(0)),
	}
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in struct{ Message string }
		if json.NewDecoder(r.Body).Decode(&in) != nil {
			return
		}
		for range rounds {
			var line []string
			for _, api := range []func(context.Context, string, bool) (string, error){s.chat, s.responses, s.messages} {
				line = append(line, outcome(api(r.Context(), in.Message, false)), outcome(api(r.Context(), in.Message, true)))
			}
			fmt.Fprintln(w, strings.Join(line, "|"))
		}
	}))
	defer agent.Close()
	askInRounds(t, fmt.Sprintf("listen: %s\nagent: {url: %q, protocol: {answer: .}}", listen, agent.URL),
		[...]string{"429 rate_limit_exceeded 7", "400 context_length_exceeded ", "500  ", "torn"},
		[...]string{"429 rate_limit_error 7", "400 invalid_request_error ", "500 api_error ", "torn"})
}

func outcome(answer string, err error) string {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return fmt.Sprintf("%d %s %s", e.StatusCode, e.Code, e.Response.Header.Get("Retry-After"))
	}
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return fmt.Sprintf("%d %s %s", e.StatusCode, e.Type(), e.Response.Header.Get("Retry-After"))
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "torn"
	}
	if err != nil {
		return err.Error()
	}
	return answer
}

// sdks has a tool loop for each protocol, whose one tool always gives a ticket.
type sdks struct {
	gpt    openai.Client
	claude anthropic.Client
}

var (
	ticketFields = map[string]any{"service": map[string]any{"type": "string"}}
	ticketSchema = map[string]any{"type": "object", "properties": ticketFields}
)

func (s sdks) chat(ctx context.Context, prompt string, streamed bool) (string, error) {
	ask := openai.ChatCompletionNewParams{Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(prompt)},
		Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "create_ticket", Parameters: ticketSchema})}}
	next := func() (*openai.ChatCompletion, error) {
		if !streamed {
			return s.gpt.Chat.Completions.New(ctx, ask)
		}
		var whole openai.ChatCompletionAccumulator
		stream := s.gpt.Chat.Completions.NewStreaming(ctx, ask)
		for stream.Next() {
			whole.AddChunk(stream.Current())
		}
		return &whole.ChatCompletion, stream.Err()
	}
	for {
		reply, err := next()
		if err != nil {
			return "", err
		}
		message := reply.Choices[0].Message
		if len(message.ToolCalls) == 0 {
			return message.Content, nil
		}
		ask.Messages = append(ask.Messages, message.ToParam(), openai.ToolMessage(ticketed, message.ToolCalls[0].ID))
	}
}

func (s sdks) responses(ctx context.Context, prompt string, streamed bool) (string, error) {
	ask := responses.ResponseNewParams{Model: "m", Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(prompt)},
		Tools: []responses.ToolUnionParam{responses.ToolParamOfFunction("create_ticket", ticketSchema, false)}}
	next := func() (*responses.Response, error) {
		if !streamed {
			return s.gpt.Responses.New(ctx, ask)
		}
		var whole responses.Response
		stream := s.gpt.Responses.NewStreaming(ctx, ask)
		for stream.Next() {
			whole = stream.Current().Response
		}
		return &whole, stream.Err()
	}
	for {
		reply, err := next()
		if err != nil {
			return "", err
		}
		if text := reply.OutputText(); text != "" {
			return text, nil
		}
		result := responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(reply.Output[0].CallID)}
		result.Output.OfString = openai.String(ticketed)
		ask.PreviousResponseID = openai.String(reply.ID)
		ask.Input = responses.ResponseNewParamsInputUnion{OfInputItemList: responses.ResponseInputParam{{OfFunctionCallOutput: &result}}}
	}
}

func (s sdks) messages(ctx context.Context, prompt string, streamed bool) (string, error) {
	ask := anthropic.MessageNewParams{Model: "m", MaxTokens: 99, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(prompt))},
		Tools: []anthropic.ToolUnionParam{anthropic.ToolUnionParamOfTool(anthropic.ToolInputSchemaParam{Properties: ticketFields}, "create_ticket")}}
	next := func() (*anthropic.Message, error) {
		if !streamed {
			return s.claude.Messages.New(ctx, ask)
		}
		var whole anthropic.Message
		stream := s.claude.Messages.NewStreaming(ctx, ask)
		for stream.Next() {
			if err := whole.Accumulate(stream.Current()); err != nil {
				return nil, err
			}
		}
		return &whole, stream.Err()
	}
	for {
		reply, err := next()
		if err != nil {
			return "", err
		}
		if reply.StopReason != anthropic.StopReasonToolUse {
			return reply.Content[0].Text, nil
		}
		ask.Messages = append(ask.Messages, reply.ToParam(), anthropic.NewUserMessage(anthropic.NewToolResultBlock(reply.Content[0].ID, ticketed, false)))
	}
}
