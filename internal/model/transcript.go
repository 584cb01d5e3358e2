package model

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A transcript is a request in neutral form. Of its history it keeps only the
// current turn, and the ids that do not pair up.
type transcript struct {
	settings
	toolbox
	format    raw // the schema of a structured answer
	malformed string

	asked    []raw  // the user's messages that began this turn
	prompt   string // their text, once finish has read them
	calls    []call
	turn     int  // where in calls this turn begins, until finish drops the others
	answered bool // the model has had its last word, so a user's message begins a turn

	// The history that the request only refers to. A new turn leaves its calls behind.
	before                        *recollection
	recalledCalls, recalledTokens int

	open     map[string][]int // the calls that have no result yet, by id; some providers repeat one
	unpaired []string
	unseen   bool // part of the history is with a real model, so orphans cannot be told
}

// settings are what the protocols spell alike. A field of type any is nil unless the request sets it.
type settings struct {
	Model         string
	Stream        bool
	Store         any
	ToolChoice    raw `json:"tool_choice"`
	StreamOptions struct {
		IncludeUsage any `json:"include_usage"`
	} `json:"stream_options"`
}

// A format is a demand for a structured answer.
type format struct {
	Type   string
	Schema raw
}

// A call is one that the model made.
type call struct {
	tool, args string
	content    raw // of its result
	result
}

const notJSON = "the body is not a JSON object; send one with a model and its messages"

// begin reports whether there is a request to read.
func (t *transcript) begin(isJSON bool, s settings, messages int) bool {
	if !isJSON {
		t.malformed = notJSON
		return false
	}
	if t.settings, t.choice = s, choiceIn(s.ToolChoice); messages == 0 {
		t.malformed = "messages is missing; send a list of at least one"
	}
	return true
}

// lacks notes that the request refers to history which the mock does not have.
func (t *transcript) lacks(format string, args ...any) {
	t.unseen, t.malformed = true, fmt.Sprintf(format, args...)
}

func (t *transcript) demand(formats ...format) {
	for _, f := range formats {
		if f.Type == "json_object" {
			t.format = raw(`{"properties":{"answer":{}}}`)
		} else if bytes.HasPrefix(f.Schema, []byte("{")) {
			t.format = f.Schema
		}
	}
}

func (t *transcript) message(role string, content raw) {
	switch {
	case role == "assistant": // prose in place of a call ends no turn
		t.answered = !bytes.Contains(content, []byte(proseOpening))
	case len(content) <= len(`""`):
	case len(t.calls) > t.turn && !t.answered: // in the middle of a turn, this is the agent speaking
		t.nudge(textOf(content))
	case role != "user":
	case t.answered:
		t.asked, t.turn, t.answered = append(t.asked[:0], content), len(t.calls), false
		t.before, t.recalledCalls = nil, 0
	default:
		t.asked, t.before = append(t.asked, content), nil // no call has been made, and the prompt is no longer that one
	}
}

// nudge takes the agent's words for part of the last result, unless they only repeat the prompt.
func (t *transcript) nudge(text string) {
	if tellsToStop(text) && !slices.ContainsFunc(t.asked, func(asked raw) bool { return strings.Contains(textOf(asked), text) }) {
		t.calls[len(t.calls)-1].stop = true
	}
}

func (t *transcript) call(id, tool, args string) {
	t.open[id], t.answered = append(t.open[id], len(t.calls)), false
	t.calls = append(t.calls, call{tool: tool, args: args})
}

func (t *transcript) result(id string, content raw, failed bool) {
	waiting := t.open[id]
	if len(waiting) == 0 {
		t.unpaired = append(t.unpaired, id)
		return
	}
	if t.open[id] = waiting[1:]; len(waiting) == 1 {
		delete(t.open, id)
	}
	if content == nil { // which finish would take for one that it has read
		content = raw("null")
	}
	t.calls[waiting[0]].content, t.calls[waiting[0]].failed = content, failed
}

// closeCalls ends the wait for results. Chat Completions and Messages take them only right after their calls.
func (t *transcript) closeCalls() {
	if len(t.open) > 0 {
		t.unpaired, t.open = slices.AppendSeq(t.unpaired, maps.Keys(t.open)), map[string][]int{}
	}
}

func (t *transcript) orphans() []string {
	if t.unseen {
		return nil
	}
	t.closeCalls()
	slices.Sort(t.unpaired)
	return slices.Compact(t.unpaired)
}

// finish reads the prompt and the results, now that it is known which belong to this turn.
func (t *transcript) finish(known *memo) {
	texts := make([]string, len(t.asked))
	for i, asked := range t.asked {
		texts[i] = textOf(asked)
	}
	t.prompt, t.calls = strings.Join(texts, "\n"), t.calls[t.turn:]
	for i := range t.calls {
		if c := &t.calls[i]; c.content != nil {
			r := known.read(c.content)
			r.failed, r.stop = r.failed || c.failed, r.stop || c.stop
			c.result = r
		}
	}
}

func firstOf(text string, n int) string { return text[:min(n, len(text))] }
func lastOf(text string, n int) string  { return text[max(0, len(text)-n):] }
