package agents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/badday/badday/guard"
)

const (
	instructions = "You are an on-call assistant. Read the service's metrics, search the runbooks, file one ticket, and answer with its id."
	maxTurns     = 20 // as frameworks have it
)

var (
	errNoMessage  = errors.New("the model's reply holds no message")
	errNoSuchTool = errors.New("no such tool")
)

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// A loop is the conversation with the model that both agents run.
type loop struct {
	model, tools guard.Tool
	messages     []message
}

func newLoop(prompt string, model, tools guard.Tool) *loop {
	return &loop{model, tools, []message{{Role: "system", Content: instructions}, {Role: "user", Content: prompt}}}
}

// run makes the calls that the model asks for until it answers in words.
func (l *loop) run(ctx context.Context) (string, error) {
	for range maxTurns {
		reply, err := l.ask(ctx)
		if err != nil || len(reply.ToolCalls) == 0 {
			return reply.Content, err
		}
		l.messages = append(l.messages, reply)
		for _, call := range reply.ToolCalls {
			result, err := l.tools(ctx, call.parse())
			if errors.Is(err, errNoSuchTool) {
				return "", err
			} else if err != nil {
				result = "Error: " + err.Error()
			}
			l.messages = append(l.messages, message{Role: "tool", ToolCallID: call.ID, Content: result})
		}
	}
	return "", fmt.Errorf("no answer after %d turns", maxTurns)
}

func (l *loop) ask(ctx context.Context) (message, error) {
	body, err := l.model(ctx, guard.Call{Tool: model, Args: map[string]any{"model": "mock", "messages": l.messages, "tools": offers()}})
	if err != nil {
		return message{}, err
	}
	var reply struct{ Choices []struct{ Message message } }
	if err := json.Unmarshal([]byte(body), &reply); err != nil || len(reply.Choices) == 0 {
		return message{}, errNoMessage
	}
	return reply.Choices[0].Message, nil
}

func (c toolCall) parse() guard.Call {
	t, _ := findTool(c.Function.Name)
	t.name = c.Function.Name
	var args map[string]any
	_ = json.Unmarshal([]byte(c.Function.Arguments), &args) // broken arguments become none
	return t.call(args)
}
