package scenarios

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// JSON gives the whole scenario, with ${NAME} in place of each credential.
func (s *Scenario) JSON() json.RawMessage { return s.withoutCredentials(func(string) {}) }

// YAML gives what JSON does, as a file that Load reads back to the same scenario.
func (s *Scenario) YAML() []byte {
	var out strings.Builder
	writeBlock(&out, gjson.ParseBytes(s.JSON()), "")
	return []byte(out.String()[1:] + "\n")
}

// writeBlock writes a mapping or a list, an entry to a line. Short ones go on
// one line, as people write them.
func writeBlock(out *strings.Builder, v gjson.Result, indent string) {
	for key, value := range v.ForEach {
		head := "-"
		if v.IsObject() {
			head = flow(key) + ":"
		}
		out.WriteString("\n" + indent + head)
		line := flow(value)
		sectionList := indent == "" && value.IsArray() && line != "[]"
		if value.Type != gjson.JSON || len(line) <= 2 || len(indent+head+line) < 100 && !sectionList {
			out.WriteString(" " + line)
			continue
		}
		var inner strings.Builder
		if writeBlock(&inner, value, indent+"  "); v.IsArray() { // its first entry shares the dash's line
			out.WriteString(" " + strings.TrimLeft(inner.String(), "\n "))
		} else {
			out.WriteString(inner.String())
		}
	}
}

// bare matches text that YAML reads back as itself with no quotes.
var (
	bare     = regexp.MustCompile(`^([A-Za-z_/][\w./%=-]*( [\w./%=-]+)*|\d[\d.]*(m?s|[mh%]|/s)[\dmsh.]*)$`)
	reserved = regexp.MustCompile(`(?i)^(true|false|null|yes|no|on|off|y|n)$`)
)

func flow(v gjson.Result) string {
	if v.Type == gjson.String {
		if bare.MatchString(v.Str) && !reserved.MatchString(v.Str) {
			return v.Str
		}
		return strconv.Quote(v.Str) // Go's escapes are all YAML's too
	}
	if v.Type != gjson.JSON {
		return v.Raw
	}
	var entries []string
	for key, value := range v.ForEach {
		if v.IsObject() {
			entries = append(entries, flow(key)+": "+flow(value))
		} else {
			entries = append(entries, flow(value))
		}
	}
	return v.Raw[:1] + strings.Join(entries, ", ") + v.Raw[len(v.Raw)-1:]
}
