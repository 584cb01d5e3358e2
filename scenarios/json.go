package scenarios

import (
	"encoding/json"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/badday/badday/internal/limits"
)

// parseJSON reads valid JSON that starts on this line. The YAML library cannot:
// it refuses "\ud83d\ude00", which is how Python writes an emoji.
func parseJSON(text string, line int) *yaml.Node {
	j := jsonReader{tokens: json.NewDecoder(strings.NewReader(text)), text: text, line: line}
	j.tokens.UseNumber()
	return j.value()
}

type jsonReader struct {
	tokens              *json.Decoder
	text                string
	line, offset, count int
}

func (j *jsonReader) value() *yaml.Node {
	token, _ := j.tokens.Token()
	end := int(j.tokens.InputOffset())
	j.line, j.offset, j.count = j.line+strings.Count(j.text[j.offset:end], "\n"), end, j.count+1
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: j.line}
	switch token := token.(type) {
	case string:
		n.Value, n.Tag, n.Style = token, "!!str", yaml.DoubleQuotedStyle
	case json.Delim:
		n.Kind = map[json.Delim]yaml.Kind{'[': yaml.SequenceNode, '{': yaml.MappingNode}[token]
		// Keys count here too. Past twice the limit, what was read is enough to be refused.
		for j.tokens.More() && (j.count <= 2*limits.ScenarioValues+2 || len(n.Content)%2 == 1) {
			n.Content = append(n.Content, j.value())
		}
		_, _ = j.tokens.Token()
	case json.Number:
		if n.Value, n.Tag = string(token), "!!int"; strings.ContainsAny(n.Value, ".eE") {
			n.Tag = "!!float"
		}
	case bool:
		n.Value, n.Tag = strconv.FormatBool(token), "!!bool"
	case nil:
		n.Value, n.Tag = "null", "!!null"
	}
	return n
}
