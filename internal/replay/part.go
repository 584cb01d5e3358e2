package replay

import (
	"slices"
	"sort"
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
	take
	Args, Result []byte `json:",omitempty"`

	call *results.Call // until the part is put away
}

// partOf leaves out malformed calls: they say nothing of the tool, and a sound
// call must not meet their refusal.
func partOf(s *results.Session) *part {
	p := &part{Resent: map[int]time.Duration{}, Calls: map[string][]cue{}}
	for _, t := range s.Turns {
		if strings.TrimSpace(t.Prompt) == "" {
			continue
		}
		p.Prompts, p.Goal = append(p.Prompts, t.Prompt), t.Goal
		if i := slices.IndexFunc(t.Faults, func(f results.Fault) bool { return f.Kind == logs.Resend }); i >= 0 {
			p.Resent[len(p.Prompts)] = min(t.Faults[i].For, t.Took)
		}
	}
	for i := range s.Calls {
		if c := &s.Calls[i]; !c.Copy && c.Problem == "" {
			next := cue{take: takeOf(c), call: c}
			if !next.Write && c.Answered() && c.Result != nil {
				next.Args, next.Result = c.Args, c.Result
			}
			p.Calls[c.Tool] = append(p.Calls[c.Tool], next)
		}
	}
	for i := range s.Calls { // a copy belongs to the last call that began no later
		if c := &s.Calls[i]; c.Copy && p.Calls[c.Tool] != nil {
			own := p.Calls[c.Tool]
			after := sort.Search(len(own), func(j int) bool { return own[j].call.Start.After(c.Start) })
			own[max(after-1, 0)].Copies++
		}
	}
	return p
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
	if i := slices.IndexFunc(near, func(c cue) bool { return !c.Partial && matches(c) }); i >= 0 {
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
