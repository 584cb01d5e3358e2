package scenarios

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A Prompt is what one user says, in one turn or several. {{service}},
// {{session}} and {{n}} in it become the session's own.
type Prompt struct {
	Text  string        `json:"text,omitzero" jsonschema:"one message"`
	Turns []string      `json:"turns,omitzero" jsonschema:"several messages, each sent once the one before is answered"`
	Goal  *results.Goal `json:"goal,omitzero" jsonschema:"what a finished job is for this prompt"`
	File  string        `json:"file,omitzero" jsonschema:"a file of prompts: text with one to a line, JSON Lines, or a list in YAML or JSON"`
}

// Shorthand lets a prompt be just its text.
func (Prompt) Shorthand() string { return "text" }

// Messages gives the prompt's turns.
func (p Prompt) Messages() []string {
	if len(p.Turns) > 0 {
		return p.Turns
	}
	return []string{p.Text}
}

// Validate refuses a prompt with nothing to say.
func (p Prompt) Validate() error {
	switch {
	case p.Text != "" && len(p.Turns) > 0:
		return setting.Errorf("turns", "a prompt has `text` or `turns`; keep one of them")
	case slices.ContainsFunc(p.Messages(), func(m string) bool { return strings.TrimSpace(m) == "" }):
		return setting.Errorf("", "the prompt is empty; give it `text`, `turns` or `file`")
	}
	return nil
}

// MarshalJSON writes a plain prompt as its text.
func (p Prompt) MarshalJSON() ([]byte, error) {
	if p.Goal == nil && p.Turns == nil && p.File == "" && !endsAsFile(p.Text) {
		return json.Marshal(p.Text)
	}
	type fields Prompt
	return json.Marshal(fields(p))
}

func endsAsFile(text string) bool {
	return slices.Contains([]string{".txt", ".md", ".jsonl", ".ndjson", ".json", ".yaml", ".yml", ".csv", ".tsv", ".xlsx"}, strings.ToLower(filepath.Ext(text)))
}

// expandPrompts replaces each file in the section with the prompts in it, so
// that a saved scenario stands alone.
func (r *reader) expandPrompts(section *node) error {
	var all []*node
	for _, entry := range new(*section).asList() {
		name := entry.get("file")
		// "Summarise notes.txt" is a prompt, unless there is a file of just that name.
		if endsAsFile(entry.text) && (!strings.Contains(entry.text, " ") || isFile(entry.beside(entry.text))) {
			name = entry
		}
		if name == nil {
			all = append(all, asTurns(entry))
		} else if prompts, err := r.include(entry, name); err != nil {
			return err
		} else {
			all = append(all, prompts...)
		}
		if len(all) > limits.Prompts {
			return entry.errorf("prompts", "there are more than the limit of %d; keep a sample", limits.Prompts)
		}
	}
	section.shape, section.items = list, all
	return nil
}

// asTurns reads a bare list as the turns of one conversation.
func asTurns(prompt *node) *node {
	if prompt.shape == list {
		return prompt.asMapping("turns")
	}
	return prompt
}

// include gives the prompts in the named file, with the entry's goal where they have none.
func (r *reader) include(entry, name *node) ([]*node, error) {
	if err := entry.decode(reflect.ValueOf(&Prompt{}).Elem(), "prompts"); err != nil {
		return nil, err
	}
	if entry.get("text") != nil || entry.get("turns") != nil {
		return nil, name.errorf("prompts", "`file` stands in place of `text` or `turns`; give each an entry of its own")
	}
	prompts, err := r.readPrompts(&file{name: name.beside(name.text)})
	if err == nil && len(prompts) == 0 {
		err = fmt.Errorf("%s holds no prompt; write one to a line", name.text)
	}
	if err != nil {
		return nil, name.errorf("prompts", "%w", err)
	}
	for i := range prompts {
		prompts[i] = asTurns(prompts[i])
		if goal := entry.get("goal"); goal != nil {
			prompts[i] = prompts[i].asMapping("text")
			prompts[i].fill(goal)
			if err := r.spend(goal, 2+len(goal.items), len(fmt.Sprint(goal.value()))); err != nil {
				return nil, err
			}
		}
	}
	return prompts, nil
}

func (r *reader) readPrompts(f *file) ([]*node, error) {
	kind := strings.ToLower(filepath.Ext(f.name))
	text, err := readText(f.name, limits.PromptBytes)
	switch {
	case kind == ".csv" || kind == ".tsv" || kind == ".xlsx":
		return nil, fmt.Errorf("%s is a table; save its column of prompts as a .txt file, one to a line", f.name)
	case err != nil:
		return nil, err
	case kind != ".json" && kind != ".yaml" && kind != ".yml":
		return r.readLines(f, text, kind == ".jsonl" || kind == ".ndjson")
	}
	root, err := r.parse(f, text)
	if err != nil {
		return nil, err
	}
	return root.asList(), nil
}

// readLines reads a prompt from each line. It stops once there are enough to be refused.
func (r *reader) readLines(f *file, text string, isJSON bool) (prompts []*node, err error) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		prompt := &node{file: f, line: number, shape: quoted, text: strings.TrimSpace(line)}
		switch {
		case prompt.text == "":
			continue
		case !isJSON:
			err = r.spend(prompt, 1, len(prompt.text))
		case json.Valid([]byte(prompt.text)):
			prompt, err = r.read(f, parseJSON(prompt.text, number), 0)
		default:
			err = prompt.errorf("", `not JSON; write each line like {"text": "Errors are up."}`)
		}
		if prompts = append(prompts, prompt); err != nil || len(prompts) > limits.Prompts {
			break
		}
	}
	return prompts, err
}
