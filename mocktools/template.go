package mocktools

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A template is a reply's JSON, cut at its placeholders.
type template struct {
	pieces  []piece
	rest    []byte   // after the last of them
	idPaths []string // the fields that hold the created id
}

type piece struct {
	text  string // as it stands, before the placeholder
	name  string // of the placeholder
	whole bool   // it was all of its string, so it keeps its own JSON type
}

var placeholder = regexp.MustCompile(`\{\{ *([\w.-]+) *\}\}`)

// firstSerial keeps {{serial}} from being mistaken for any small number.
const firstSerial = 100_000

func (t *Tool) compileReply() error {
	reply := t.spec.Reply
	if reply == nil {
		if reply = (object{"ok": true}); t.Role != results.Read {
			reply = object{"id": "{{id}}"}
		}
	}
	text := string(marshal(reply))
	if inner, ok := reply.(string); ok && gjson.Valid(inner) { // JSON written as one string
		text = gjson.Get(inner, "@ugly").Raw
	}
	t.reply.findIDs("", gjson.Parse(text))
	t.spec.ID = cmp.Or(t.spec.ID, t.reply.plainestID(text))
	from := 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		start, end, name := at[0], at[1], text[at[2]:at[3]]
		if err := t.checkPlaceholder(name); err != nil {
			return err
		}
		whole := text[start-1] == '"' && text[end] == '"' && !strings.HasSuffix(text[:start-1], `\`) && !strings.HasPrefix(text[end+1:], ":")
		if whole {
			start, end = start-1, end+1
		}
		t.reply.pieces, from = append(t.reply.pieces, piece{text[from:start], name, whole}), end
	}
	t.reply.rest = slices.Clip([]byte(text[from:]))
	if t.spec.Reply != nil && t.spec.ID != "" && t.upstream == nil && !gjson.Get(text, t.spec.ID).Exists() {
		return setting.Errorf("id", "the reply has nothing at %q; write the dotted path of its {{id}}, or leave id out", t.spec.ID)
	}
	return nil
}

func (t *Tool) checkPlaceholder(name string) error {
	if path, ok := strings.CutPrefix(name, "args."); ok {
		return t.checkArgument("reply", path)
	}
	if t.Role == results.Read && (name == "id" || name == "serial") {
		return setting.Errorf("reply", "a read creates no {{%s}}; write {{args.NAME}} to echo an argument, or set role: write", name)
	}
	return setting.OneOf("reply", "placeholder", name, []string{"id", "serial", "now", "service", "session", "n", "args.NAME"})
}

var idPlaceholder = regexp.MustCompile(`\{\{ *(id|serial) *\}\}`)

func (tp *template) findIDs(prefix string, node gjson.Result) {
	if node.Type != gjson.JSON || !strings.Contains(node.Raw, "{{") {
		return
	}
	for name, value := range node.All() {
		path := prefix + gjson.Escape(name.String())
		if tp.findIDs(path+".", value); idPlaceholder.MatchString(value.Str) {
			tp.idPaths = append(tp.idPaths, path)
		}
	}
}

// plainestID gives the path of the first {{id}} that stands alone, or else of
// the first such {{serial}}, or else of any text that holds one.
func (tp *template) plainestID(reply string) string {
	for _, wanted := range []string{"{{id}}", "{{serial}}"} {
		for _, path := range tp.idPaths {
			if strings.ReplaceAll(gjson.Get(reply, path).Str, " ", "") == wanted {
				return path
			}
		}
	}
	return cmp.Or(tp.idPaths...)
}

// render gives the reply to a call, which made this write if the tool writes.
func (t *Tool) render(req *exchange.Request, w written) []byte {
	if t.reply.pieces == nil {
		return t.reply.rest
	}
	out := make([]byte, 0, len(t.reply.rest)+48*len(t.reply.pieces))
	for _, p := range t.reply.pieces {
		out = append(out, p.text...)
		var text, raw string // its value as text, and as JSON unless that is the text in quotes
		switch p.name {
		case "id":
			text = t.spec.IDPrefix + strconv.FormatUint(w.serial, 10)
		case "serial":
			raw = strconv.FormatUint(firstSerial+w.serial, 10)
			text = raw
		case "n":
			raw = strconv.Itoa(req.N)
			text = raw
		case "now":
			text = time.Unix(0, w.at).UTC().Format(time.RFC3339)
		case "service":
			text = req.Marker
		case "session":
			text = req.Session
		default:
			value := loose.Parse(req.Args).Get(strings.TrimPrefix(p.name, "args."))
			text, raw = value.String(), cmp.Or(value.Raw, "null")
		}
		start := len(out)
		if p.whole && raw != "" {
			out = append(out, raw...)
		} else if out = gjson.AppendJSONString(out, text); !p.whole { // within a string, so without quotes
			out = append(out[:start], out[start+1:len(out)-1]...)
		}
	}
	return append(out, t.reply.rest...)
}
