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
			l.messages = append(l.messages, message{Role: "tool", ToolCallID: call.ID, Content: l.use(ctx, call)})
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

var errNoMessage = errors.New("the model's reply holds no message")

// use gives a call's result, or its error, for the model to read.
func (l *loop) use(ctx context.Context, call toolCall) string {
	t, _ := findTool(call.Function.Name)
	t.name = call.Function.Name
	var args map[string]any
	_ = json.Unmarshal([]byte(call.Function.Arguments), &args) // broken arguments become none
	result, err := l.tools(ctx, t.call(args))
	if err != nil {
		return "Error: " + err.Error()
	}
	return result
}
