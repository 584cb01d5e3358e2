package protocol

import (
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/goccy/go-json"
	"github.com/google/uuid"

	"github.com/badday/badday/setting"
)

// A template is text with holes. It is split once, so that nothing in a prompt
// is ever taken for a placeholder or a ${NAME}.
type template []piece

type piece struct {
	text   string
	hole   string              // the placeholder that follows the text, if any
	escape func(string) string // makes a value stay text in this place
}

// The holes that stand for the conversation as a JSON value, which takes no escaping.
const (
	messageList = "message list"
	listWithIDs = "message list with ids"
)

var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{ *(\w+) *\}\}`) })
	reference   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+\}`) })
)

func parse(text string, escape func(string) string) (t template, err error) {
	from := 0
	for _, at := range placeholder().FindAllStringSubmatchIndex(text, -1) {
		hole := text[at[2]:at[3]]
		if err := setting.OneOf("", "placeholder", hole, []string{"prompt", "messages", "session", "service", "n", "turn", "uuid"}); err != nil {
			return nil, err
		}
		t, from = append(t, piece{text[from:at[0]], hole, escape}), at[1]
	}
	return append(t, piece{text[from:], "", escape}), nil
}

func (t template) fill(out []byte, m *Message) []byte {
	for _, p := range t {
		switch out = append(out, p.text...); p.hole {
		case "":
		case messageList, listWithIDs:
			out = append(out, m.messages(p.hole == listWithIDs)...)
		default:
			out = append(out, p.escape(m.value(p.hole))...)
		}
	}
	return out
}

// expand replaces each ${NAME}, escaping the value as a hole's would be.
func (t template) expand(secrets *setting.Secrets) (err error) {
	for i, p := range t {
		t[i].text = reference().ReplaceAllStringFunc(p.text, func(ref string) string {
			value, unset := setting.Expand(ref)
			value, err = strings.TrimSpace(value), errors.Join(err, unset)
			if setting.IsCredential(ref) {
				secrets.Add(value)
			}
			return p.escape(value)
		})
	}
	return err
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
	}
	return m.messages(false)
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
