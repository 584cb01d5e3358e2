package model

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// A transcript is a request in neutral form. Of its history it keeps only the
// current turn, and the ids that do not pair up.
type transcript struct {
	model      string
	streamed   bool
	wantsUsage bool // in a stream that leaves it out otherwise
	offers     []offer
	choice     string       // anyTool, noTool, the one tool that must be called, or empty
	format     gjson.Result // the schema of a structured answer
	recalled   int          // tokens of the history that the request only refers to
	forget     bool         // the reply will not be referred to

	prompt   string
	calls    []call
	answered bool // the model has had its last word, so a user's message begins a turn

	open   map[string]int // the calls that have no result yet, by id: their place in calls, or -1
	strays []string       // results that have no call
	unseen bool           // part of the history is with a real model, so orphans cannot be told
}

const (
	anyTool = "*"
	noTool  = "-"
)

// An offer is a tool that the request lets the model call.
type offer struct {
	name, description string
	schema            gjson.Result
}

// A call is one that the model made in this turn.
type call struct {
	id, tool, args string
	item           string // the JSON that holds its result, until finish reads it
	note           string // what the agent added after it
	result
}

func (t *transcript) offer(tool gjson.Result, schema string) {
	t.offers = append(t.offers, offer{tool.Get("name").Str, tool.Get("description").Str, tool.Get(schema)})
}

// choose reads tool_choice, in any provider's form.
func (t *transcript) choose(choice gjson.Result) {
	switch kind := choice.Str + choice.Get("type").Str; kind {
	case "required", "any":
		t.choice = anyTool
	case "none":
		t.choice = noTool
	case "function", "tool":
		t.choice = choice.Get("name").Str + choice.Get("function.name").Str
	}
}

// user takes a user's message. In the middle of a turn, that is the agent speaking.
func (t *transcript) user(text string) {
	switch {
	case text == "":
	case t.answered:
		for id := range t.open {
			t.open[id] = -1
		}
		t.prompt, t.calls, t.answered = text, nil, false
	case len(t.calls) == 0:
		t.prompt = strings.TrimLeft(lastOf(t.prompt, 1<<16)+"\n"+text, "\n")
	case !strings.Contains(t.prompt, text):
		t.calls[len(t.calls)-1].note = text
	}
}

// system takes an instruction, which counts only in the middle of a turn.
func (t *transcript) system(text string) {
	if len(t.calls) > 0 && !t.answered {
		t.user(text)
	}
}

// assistant takes the model's own words. Prose in place of a call ends no turn.
func (t *transcript) assistant(text string) { t.answered = !strings.Contains(text, proseOpening) }

func (t *transcript) call(id, tool, args string) {
	if t.open == nil {
		t.open = map[string]int{}
	}
	t.open[id], t.answered = len(t.calls), false
	t.calls = append(t.calls, call{id: id, tool: tool, args: args})
}

func (t *transcript) result(id string, item gjson.Result) {
	at, ok := t.open[id]
	if delete(t.open, id); !ok {
		t.strays = append(t.strays, id)
	} else if at >= 0 {
		t.calls[at].item = item.Raw
	}
}

// finish reads the results, now that it is known which belong to this turn.
func (t *transcript) finish() {
	for i := range t.calls {
		c := &t.calls[i]
		if c.item != "" {
			c.result = readResult(gjson.Parse(c.item))
		}
		c.stop = c.stop || tellsToStop(c.note)
		c.item, c.note = "", ""
	}
}

func (t *transcript) orphans() []string {
	if t.unseen {
		return nil
	}
	ids := t.strays
	for id := range t.open {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	for i := range ids {
		ids[i] = strings.Clone(ids[i]) // the log must not hold on to the whole request
	}
	return ids
}

func (t *transcript) repeatedOffers() (repeated int) {
	seen := make(map[string]bool, len(t.offers))
	for _, o := range t.offers {
		if seen[o.name] && o.name != "" { // a provider's own tools may have no name
			repeated++
		}
		seen[o.name] = true
	}
	return repeated
}

// find gives the offer of a plan's tool, or nil.
func (t *transcript) find(tool string) *offer {
	at := slices.IndexFunc(t.offers, func(o offer) bool { return o.name == tool })
	if at < 0 {
		at = slices.IndexFunc(t.offers, func(o offer) bool { return names(o.name, tool) })
	}
	if at < 0 || t.choice == noTool {
		return nil
	}
	return &t.offers[at]
}

// names reports whether an agent's name for a tool, such as mcp__ops__createTicket, means the plan's.
func names(given, tool string) bool { return strings.HasSuffix("_"+snake(given), "_"+snake(tool)) }

// snake writes a name in lower case, with an underscore between its words.
func snake(name string) string {
	out, wasLower := make([]rune, 0, 64), false
	for _, r := range name {
		if unicode.IsUpper(r) && wasLower {
			out = append(out, '_')
		}
		if wasLower = unicode.IsLower(r); !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = '_'
		}
		out = append(out, unicode.ToLower(r))
	}
	return string(out)
}

// textOf gives content that is a string or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, text := range content.Get("#.text").Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n")
}

func firstOf(text string, n int) string { return text[:min(n, len(text))] }
func lastOf(text string, n int) string  { return text[max(0, len(text)-n):] }
