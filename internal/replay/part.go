package replay

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/harness"
	"github.com/badday/badday/inject"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// A part is what it takes to play one session again: what its user said, and
// what its calls met.
type part struct {
	Prompts []string
	Goal    *results.Goal
	Resent  map[int]time.Duration // by the prompt's number from 1
	Calls   map[string][]cue      // by tool
}

// A cue is one of a session's own calls. Only a read that was answered has its text.
type cue struct {
	Take         take
	Args, Result []byte `json:",omitempty"`
}

// script gives what the user said and sent again, if the log tells. The marker
// lets the mock model attribute an agent that forwards no header.
func (p *part) script() (script harness.Script) {
	if p.Prompts != nil {
		script.Prompt = &scenarios.Prompt{Goal: p.Goal}
	}
	for i, text := range p.Prompts {
		script.Prompt.Turns = append(script.Prompt.Turns, text+" (ref {{service}})")
		if after, ok := p.Resent[i+1]; ok {
			script.Faults = append(script.Faults, inject.Rule{Kind: logs.Resend, Nth: inject.Ordinals{From: i + 1, To: i + 1}, For: inject.Exactly(after)})
		}
	}
	return script
}

func partOf(s *results.Session, calls map[string][]recorded) *part {
	p := &part{Resent: map[int]time.Duration{}, Calls: map[string][]cue{}}
	for _, t := range s.Turns {
		if strings.TrimSpace(t.Prompt) != "" {
			p.Prompts, p.Goal = append(p.Prompts, t.Prompt), t.Goal
			if after, ok := resentAfter(t); ok {
				p.Resent[len(p.Prompts)] = after
			}
		}
	}
	for tool, list := range calls {
		for _, r := range list {
			c := cue{Take: r.take}
			if !r.Write && r.call.Answered() && r.call.Result != nil {
				c.Args, c.Result = r.call.Args, r.call.Result
			}
			p.Calls[tool] = append(p.Calls[tool], c)
		}
	}
	return p
}

// sameRead finds the session's recorded read with a call's arguments: the one
// that the call stands for, or else a whole one not far from it.
func (p *part) sameRead(req *exchange.Request) *cue {
	const reach = 100 // or a long session would take quadratic time
	own, now := p.Calls[req.Tool], gjson.ParseBytes(req.Args).Map()
	matches := func(c cue) bool {
		return c.Args != nil && sameArguments(gjson.ParseBytes(c.Args).Map(), now, req.Marker)
	}
	if req.Nth <= len(own) && matches(own[req.Nth-1]) {
		return &own[req.Nth-1]
	}
	near := own[max(min(req.Nth, len(own))-reach, 0):min(req.Nth+reach, len(own))]
	if i := slices.IndexFunc(near, func(c cue) bool { return !c.Take.Partial && matches(c) }); i >= 0 {
		return &near[i]
	}
	return nil
}

// sameArguments compares as text, since a query has no types. The mock model
// puts the session's marker where the recorded one named a service.
func sameArguments(then, now map[string]gjson.Result, marker string) bool {
	for name, value := range now {
		old, ok := then[name]
		marked := marker != "" && strings.Contains(value.Raw, marker)
		if !ok || !marked && old.String() != value.String() && old.Get("@ugly").Raw != value.Get("@ugly").Raw {
			return false
		}
	}
	return len(then) == len(now)
}
