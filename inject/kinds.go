package inject

import (
	"context"
	"slices"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// A kind is one way for a call to go wrong.
type kind struct {
	name    string
	aim     aim
	phase   Phase    // the default; empty where it has none
	needs   []string // settings that a rule must give
	takes   []string // and may give
	watches bool     // onCall also gets the calls that the rule spares

	// onCall handles a call in place of the tool, which it reaches through strike.next.
	onCall func(*strike) exchange.Reply
	// onTurn plays a turn in place of the user, and reports whether the fault came
	// to pass. next passes the message through the faults within it, and send does not.
	onTurn func(ctx context.Context, after time.Duration, next, send Send) (results.Turn, bool)
}

// kinds lists every fault from the caller's side inwards. Faults on one call
// nest in this order, whatever the order of their rules; so one that stops a
// call before the work keeps it from all that follow, and from the tool.
var kinds = []kind{
	{name: "hangup", aim: atUser, needs: []string{"for"}, onTurn: hangUp},
	{name: "resend", aim: atUser, takes: []string{"for"}, onTurn: resend},
	{name: "crash", aim: atWrites, onCall: crash},
	{name: "delay", aim: atAll, phase: After, needs: []string{"for"}, onCall: delay},
	{name: "hang", aim: atAll, phase: After, onCall: lose(results.Held)},
	{name: "drop", aim: atAll, phase: After, onCall: lose(results.Dropped)},
	{name: "stall", aim: atAll, phase: After, onCall: lose(results.Stalled)},
	{name: "cut", aim: atAll, phase: After, onCall: lose(results.Cut)},
	{name: "error", aim: atAll, phase: Before, takes: []string{"status", "retry_after", "code", "message"}, onCall: fail},
	{name: "opaque", aim: atReads | atWrites, phase: Before, takes: []string{"message"}, onCall: opaque},
	{name: "context_limit", aim: atModel, needs: []string{"tokens"}, onCall: contextLimit},
	{name: "token_limit", aim: atModel, needs: []string{"tokens"}, onCall: tokenLimit},
	{name: "overload", aim: atAll, needs: []string{"capacity"}, takes: []string{"queue", "for"}, onCall: overload},
	{name: "oversized", aim: atReads | atWrites, takes: []string{"size"}, onCall: content(oversized)},
	{name: "partial", aim: atReads | atWrites, takes: []string{"silent"}, onCall: content(partial)},
	{name: "empty", aim: atReads, onCall: content(empty)},
	{name: "stale", aim: atReads, watches: true, onCall: content(stale)},
	{name: "lag", aim: atReads, needs: []string{"for"}, onCall: lag},
	{name: "redeliver", aim: atReads | atWrites, onCall: redeliver},
	{name: "repeat", aim: atModel, onCall: quirk},
	{name: "invent_tool", aim: atModel, onCall: quirk},
	{name: "broken_arguments", aim: atModel, onCall: quirk},
	{name: "prose", aim: atModel, onCall: quirk},
}

// Kinds gives the name of every kind of fault.
func Kinds() (names []string) {
	for i := range kinds {
		names = append(names, kinds[i].name)
	}
	return names
}

// rank gives the place in kinds of the one with this name, or -1.
func rank(name string) int {
	return slices.IndexFunc(kinds, func(k kind) bool { return k.name == name })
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
