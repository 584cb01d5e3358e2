package scenarios

import (
	"bytes"
	"encoding/json"
	"regexp"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"
)

// JSON gives the whole scenario, with ${NAME} in place of each credential.
func (s *Scenario) JSON() json.RawMessage { return s.withoutCredentials(nil) }

// YAML gives what JSON does, as a file that Load reads back to the same scenario.
func (s *Scenario) YAML() (text []byte) {
	for key, section := range gjson.ParseBytes(s.JSON()).ForEach {
		if !section.IsArray() || section.Raw == "[]" {
			text = append(text, AsYAML([]byte("{"+key.Raw+":"+section.Raw+"}"))...)
			continue
		}
		// A list goes entry by entry, since the library holds kilobytes for each until it is done.
		text = append(text, key.Str+":\n"...)
		for _, entry := range section.ForEach {
			for line := range bytes.Lines(AsYAML([]byte("[" + entry.Raw + "]"))) {
				text = append(append(text, "  "...), line...)
			}
		}
	}
	return text
}

// AsYAML lays out JSON in the style of a scenario.
func AsYAML(json []byte) []byte {
	root := parseJSON(string(json), 1)
	layOut(root, 0)
	text, _ := yaml.Dump(root, yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false), yaml.WithQuotePreference(yaml.QuoteDouble))
	return text
}

// bare matches text that needs no quotes, unless the library finds that it reads as true or the like.
var bare = regexp.MustCompile(`^([A-Za-z_/][\w./%=-]*( [\w./%=-]+)*|\d[\d.]*(m?s|[mh%]|/s)[\dmsh.]*)$`)

// layOut puts what is short on one line, as people write it, but for a section's
// list. It gives about the width that the node takes on one line.
func layOut(n *yaml.Node, depth int) int {
	width := len(n.Value) + 2
	for _, item := range n.Content {
		width += layOut(item, depth+1)
	}
	switch {
	case n.Kind == yaml.ScalarNode && len(n.Value) < 100 && bare.MatchString(n.Value):
		n.Style = 0
	case n.Kind != yaml.ScalarNode && width < 95 && (depth > 1 || depth == 1 && n.Kind == yaml.MappingNode):
		n.Style = yaml.FlowStyle
	}
	return width
}
