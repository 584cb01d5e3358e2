package mocktools

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// A template is a reply's JSON, cut at its placeholders.
type template []piece

type piece struct {
	text  string // as it stands, before the placeholder
	name  string // of the placeholder; empty at the end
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
	t.findIDs(gjson.Parse(text))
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
		t.reply, from = append(t.reply, piece{text[from:start], name, whole}), end
	}
	t.reply = append(t.reply, piece{text: text[from:]})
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

// findIDs notes the fields that hold the created id. Unless the spec says where
// the id is, it is the first {{id}} that stands alone, or else the first such {{serial}}.
func (t *Tool) findIDs(reply gjson.Result) {
	alone := map[string]string{}
	var walk func(prefix string, node gjson.Result)
	walk = func(prefix string, node gjson.Result) {
		node.ForEach(func(name, value gjson.Result) bool {
			path := prefix + gjson.Escape(name.String())
			if value.Type == gjson.JSON {
				walk(path+".", value)
			}
			for _, match := range placeholder.FindAllStringSubmatch(value.Str, -1) {
				if match[1] == "id" || match[1] == "serial" {
					if t.idPaths = append(t.idPaths, path); match[0] == value.Str {
						alone[match[1]] = cmp.Or(alone[match[1]], path)
					}
					break
				}
			}
			return true
		})
	}
	if reply.Type == gjson.JSON {
		walk("", reply)
	}
	if t.spec.ID = cmp.Or(t.spec.ID, alone["id"], alone["serial"]); t.spec.ID == "" && t.idPaths != nil {
		t.spec.ID = t.idPaths[0]
	}
}

func (tp template) render(t *Tool, req *exchange.Request, w written) []byte {
	out := make([]byte, 0, len(tp[0].text)+64)
	for _, p := range tp {
		out = append(out, p.text...)
		var text string
		switch p.name {
		case "":
			continue
		case "serial":
			out = strconv.AppendUint(out, firstSerial+w.serial, 10)
			continue
		case "n":
			out = strconv.AppendInt(out, int64(req.N), 10)
			continue
		case "id":
			text = t.id(w)
		case "now":
			text = time.Unix(0, w.at).UTC().Format(time.RFC3339)
		case "service":
			text = req.Marker
		case "session":
			text = req.Session
		default:
			value := gjson.GetBytes(req.Args, strings.TrimPrefix(p.name, "args."))
			if p.whole {
				if !value.Exists() {
					value.Raw = "null"
				}
				out = append(out, value.Raw...)
				continue
			}
			text = value.String()
		}
		start := len(out)
		if out = gjson.AppendJSONString(out, text); !p.whole { // within a string, so without quotes
			out = append(out[:start], out[start+1:len(out)-1]...)
		}
	}
	return out
}
