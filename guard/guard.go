// Package guard holds guardrails for an agent's calls to its tools and its model.
//
// Each guardrail wraps a [Tool], works alone, and is safe under parallel calls.
// What it remembers belongs to the Tool that it returns, so build one chain for
// each session: a chain that all users share lets one user's calls block another's.
//
//	tools := guard.Chain(send,
//		guard.Loops{}.Guard,
//		guard.Keys{Session: id}.Guard,
//		guard.Retry{}.Guard,
//		guard.Budget{}.Guard, // last, so that it counts retries too
//	)
//
// Open a tool span in send, not around the chain, so that a trace holds each attempt and no blocked call.
// The text of every error is written for the model: hand it over as the call's result.
package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// NeedsHuman is the phrase that ends the answer to an unfinished job.
const NeedsHuman = "needs human follow-up"

// ErrBlocked marks a call that a guardrail did not send.
var ErrBlocked = errors.New("blocked")

// A Call is one request to a tool, or to the model.
type Call struct {
	Tool  string
	Args  map[string]any
	Write bool // it changes something, so a second one may do harm

	// Identity names the arguments that say what the call is for, such as a
	// ticket's service; the others are wording. If nil, or if the call has none of
	// them, it is all arguments but "reason" and the ends of a time window.
	Identity []string

	Key string // set by Keys; send it as the Idempotency-Key header
}

// A Tool makes a call and gives the result for the model to read.
type Tool func(context.Context, Call) (string, error)

// A Guard wraps a Tool in a guardrail that starts with no memory.
type Guard func(Tool) Tool

// Chain wraps a tool in guards. A call meets them in the order given.
func Chain(tool Tool, guards ...Guard) Tool {
	for _, guard := range slices.Backward(guards) {
		tool = guard(tool)
	}
	return tool
}

// intent is equal for calls that want the same thing, whatever their case and spacing.
func (c Call) intent() string {
	identity := c.Identity
	if len(identity) > 0 && !slices.ContainsFunc(identity, func(name string) bool { return c.Args[name] != nil }) {
		identity = nil // misspelt, it would make every write the first, and lose the others
	}
	about := map[string]any{}
	for name, value := range c.Args {
		if slices.Contains(identity, name) || identity == nil && !incidental(name) {
			if text, ok := value.(string); ok {
				value = strings.Join(strings.Fields(strings.ToLower(text)), " ")
			}
			about[name] = value
		}
	}
	return c.Tool + encode(about)
}

func incidental(name string) bool {
	switch name {
	case "reason", "start", "end", "start_time", "end_time", "since", "until":
		return true
	}
	return false
}

// encode gives equal text for equal arguments, in any process.
func encode(args map[string]any) string {
	text, err := json.Marshal(args)
	if err != nil {
		return fmt.Sprint(args)
	}
	return string(text)
}

func blocked(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBlocked, fmt.Sprintf(format, args...))
}
