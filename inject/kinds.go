package inject

import (
	"context"
	"slices"
	"strings"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A kind is one way for a call to go wrong.
type kind struct {
	name    string
	aim     aim
	phase   Phase    // the default; empty where it has none
	needs   []string // settings that a rule must give
	takes   []string // and may give
	watches bool     // act also gets the calls that the rule spares
	// act handles the call in place of the tool, which it reaches through
	// strike.next. It is nil for what the user does, which the driver stages.
	act func(context.Context, *strike, *exchange.Request) exchange.Reply
}

// kinds lists every fault from the caller's side inwards. Faults on one call
// nest in this order, whatever the order of their rules; so one that stops a
// call before the work keeps it from all that follow, and from the tool.
var kinds = []kind{
	{name: "hangup", aim: atUser, needs: []string{"for"}},
	{name: "resend", aim: atUser, takes: []string{"for"}},
	{name: "crash", aim: atWrites, act: crash},
	{name: "delay", aim: atAll, phase: After, needs: []string{"for"}, act: delay},
	{name: "hang", aim: atAll, phase: After, act: lose(results.Held)},
	{name: "drop", aim: atAll, phase: After, act: lose(results.Dropped)},
	{name: "stall", aim: atAll, phase: After, act: lose(results.Stalled)},
	{name: "cut", aim: atAll, phase: After, act: lose(results.Cut)},
	{name: "error", aim: atAll, phase: Before, takes: []string{"status", "retry_after", "code", "message"}, act: fail},
	{name: "opaque", aim: atReads | atWrites, phase: Before, takes: []string{"message"}, act: opaque},
	{name: "context_limit", aim: atModel, needs: []string{"tokens"}, act: contextLimit},
	{name: "token_limit", aim: atModel, needs: []string{"tokens"}, act: tokenLimit},
	{name: "overload", aim: atAll, needs: []string{"capacity"}, takes: []string{"queue", "for"}, act: overload},
	{name: "oversized", aim: atReads | atWrites, takes: []string{"size"}, act: oversized},
	{name: "partial", aim: atReads | atWrites, takes: []string{"silent"}, act: partial},
	{name: "empty", aim: atReads, act: empty},
	{name: "stale", aim: atReads, watches: true, act: stale},
	{name: "lag", aim: atReads, needs: []string{"for"}, act: lag},
	{name: "redeliver", aim: atReads | atWrites, act: redeliver},
	{name: "repeat", aim: atModel, act: quirk},
	{name: "invent_tool", aim: atModel, act: quirk},
	{name: "broken_arguments", aim: atModel, act: quirk},
	{name: "prose", aim: atModel, act: quirk},
}

// Kinds gives the name of every kind of fault.
func Kinds() (names []string) {
	for i := range kinds {
		names = append(names, kinds[i].name)
	}
	return names
}

func (r *Rule) lookUp() (*kind, error) {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == r.Kind }); i >= 0 {
		return &kinds[i], nil
	}
	if r.Kind == "" {
		return nil, setting.Errorf("", "a fault needs a `kind`: one of %s", strings.Join(Kinds(), ", "))
	}
	return nil, setting.OneOf("kind", "fault", r.Kind, Kinds())
}

func (k *kind) accepts(name string) bool {
	switch name {
	case "kind", "chance", "nth", "sessions", "during", "every":
		return true
	case "tools":
		return k.aim != atUser
	case "phase":
		return k.phase != ""
	}
	return slices.Contains(k.needs, name) || slices.Contains(k.takes, name)
}

// An aim is the set of things that a kind can strike.
type aim int

const (
	atReads aim = 1 << iota
	atWrites
	atModel
	atUser
	atAll = atReads | atWrites | atModel
)

func aimOf(tool string, role results.Role) aim {
	switch {
	case tool == results.Model:
		return atModel
	case role == results.Read:
		return atReads
	}
	return atWrites
}

func (a aim) String() string {
	return map[aim]string{atReads: "tools that read", atWrites: "tools that write", atReads | atWrites: "tools", atModel: "the model (llm)"}[a]
}
