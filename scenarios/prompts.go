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
	if p.Goal == nil && p.Turns == nil && p.File == "" && !isPromptFile(p.Text) {
		return json.Marshal(p.Text)
	}
	type fields Prompt
	return json.Marshal(fields(p))
}

func isPromptFile(text string) bool {
	return !strings.Contains(text, " ") && slices.Contains([]string{".txt", ".jsonl", ".ndjson", ".json", ".yaml", ".yml", ".csv"}, strings.ToLower(filepath.Ext(text)))
}

// expandPrompts replaces each file in a prompts section with the prompts in it,
// so that a saved scenario stands alone.
func expandPrompts(section *node) (*node, error) {
	all := &node{at: section.at, shape: list}
	for _, item := range section.asList() {
		file := item.get("file")
		if item.shape == scalar && isPromptFile(item.text) {
			file = item
		}
		if file == nil {
			all.items = append(all.items, asTurns(item))
			continue
		}
		if err := item.decode(reflect.ValueOf(new(Prompt)).Elem(), "prompts"); err != nil {
			return nil, err
		}
		prompts, err := readPrompts(file.beside(file.text))
		if err != nil {
			return nil, file.errorf("prompts", "%w", err)
		}
		for _, prompt := range prompts {
			prompt = asTurns(prompt)
			if goal := item.get("goal"); goal != nil && prompt.get("goal") == nil {
				prompt = prompt.asMapping("text").with("goal", goal)
			}
			all.items = append(all.items, prompt)
		}
		if len(all.items) > limits.Prompts {
			return nil, file.errorf("prompts", "there are more than the limit of %d; keep a sample", limits.Prompts)
		}
	}
	return all, nil
}

// asTurns reads a bare list as the turns of one conversation.
func asTurns(prompt *node) *node {
	if prompt.shape == list {
		return prompt.asMapping("turns")
	}
	return prompt
}

func readPrompts(path string) (prompts []*node, err error) {
	text, err := readText(path, limits.PromptBytes)
	if err != nil {
		return nil, err
	}
	kind := strings.ToLower(filepath.Ext(path))
	switch kind {
	case ".csv", ".xlsx":
		return nil, fmt.Errorf("%s is a table; save its column of prompts as a .txt file, one to a line", path)
	case ".json", ".yaml", ".yml":
		root, err := parse(position{path, 0}, text)
		if err != nil {
			return nil, err
		}
		prompts, text = root.asList(), ""
	}
	for i, line := range strings.Split(text, "\n") {
		prompt := &node{at: position{path, i + 1}, shape: scalar, text: strings.TrimSpace(line), quoted: true}
		if prompt.text == "" {
			continue
		}
		if kind == ".jsonl" || kind == ".ndjson" {
			if !json.Valid([]byte(line)) {
				return nil, prompt.errorf("", `not JSON; write each line like {"text": "Errors are up."}`)
			}
			if prompt, err = parse(position{path, i}, line); err != nil {
				return nil, err
			}
		}
		if prompts = append(prompts, prompt); len(prompts) > limits.Prompts {
			break // enough to be refused
		}
	}
	if len(prompts) == 0 {
		return nil, fmt.Errorf("%s holds no prompt; write one to a line", path)
	}
	return prompts, nil
}
