package protocol

import (
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/goccy/go-json"
	"github.com/google/uuid"

	"github.com/badday/badday/setting"
)

// A template is text with holes. It is split once, so that nothing in a prompt
// is ever taken for a placeholder or a ${NAME}.
type template []piece

type piece struct {
	text string
	hole string // the placeholder that follows the text; empty after the last
	raw  bool   // the hole stands for a whole JSON value, and takes no escaping
}

func parse(text string) (template, error) {
	var t template
	from := 0
	for _, at := range regexp.MustCompile(`\{\{ *(\w+) *\}\}`).FindAllStringSubmatchIndex(text, -1) {
		hole := text[at[2]:at[3]]
		if err := setting.OneOf("", "placeholder", hole, []string{"prompt", "messages", "session", "service", "n", "turn", "uuid"}); err != nil {
			return nil, err
		}
		t = append(t, piece{text: text[from:at[0]], hole: hole})
		from = at[1]
	}
	return append(t, piece{text: text[from:]}), nil
}

// value gives what fills a hole.
func (m *Message) value(hole string) string {
	switch hole {
	case "prompt":
		return m.Text
	case "session":
		return m.Session
	case "service":
		return m.Marker
	case "n":
		return strconv.Itoa(m.N)
	case "turn":
		return strconv.Itoa(m.Turn + 1)
	case "uuid":
		return uuid.NewString()
	case "messages":
		return m.messages(false)
	case "identified":
		return m.messages(true)
	}
	return ""
}

// messages gives the conversation as a JSON list of roles and contents.
func (m *Message) messages(withIDs bool) string {
	type message struct {
		ID      string `json:"id,omitempty"`
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	var list []message
	for _, said := range m.History {
		list = append(list, message{Role: "user", Content: said.Prompt}, message{Role: "assistant", Content: said.Answer})
	}
	list = append(list, message{Role: "user", Content: m.Text})
	for i := 0; withIDs && i < len(list); i++ {
		list[i].ID = m.Session + "-" + strconv.Itoa(i+1)
	}
	text, _ := json.Marshal(list)
	return string(text)
}

func (t template) fill(m *Message, escape func(string) string) string {
	if len(t) == 1 {
		return t[0].text
	}
	var out strings.Builder
	for _, p := range t {
		out.WriteString(p.text)
		switch {
		case p.raw:
			out.WriteString(m.value(p.hole))
		case p.hole != "":
			out.WriteString(escape(m.value(p.hole)))
		}
	}
	return out.String()
}

// expand replaces each ${NAME}, escaping the value as a hole's would be.
func (t template) expand(escape func(string) string, secrets *setting.Secrets) (err error) {
	reference := regexp.MustCompile(`\$\{\w+\}`)
	for i := range t {
		t[i].text = reference.ReplaceAllStringFunc(t[i].text, func(ref string) string {
			value, unset := setting.Expand(ref)
			err = errors.Join(err, unset)
			if setting.IsCredential(ref) {
				secrets.Add(strings.TrimSpace(value))
			}
			return escape(value)
		})
	}
	return err
}

func asIs(text string) string { return text }

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

// inURL is right in a path, a query and a form alike.
func inURL(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func inHeader(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
