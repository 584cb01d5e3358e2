// Package scaffold writes a first scenario, with tools taken from an OpenAPI
// document or an MCP server.
package scaffold

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"strings"
	"text/template"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// An Agent is how to reach the user's agent. Either field may be empty.
type Agent struct{ URL, Command string }

//go:embed scenario.yaml.tmpl
var layout string

// Scenario gives the text of a scenario for these tools, or for the built-in ones.
func Scenario(agent Agent, tools []Tool) string {
	write := pick(tools, results.Write, nil)
	read := pick(tools, results.Read, write.Spec.Route)
	ask := cmp.Or(sentence(write.Spec.Description), write.Name, sentence(read.Spec.Description), read.Name)
	var out strings.Builder
	// Neither the layout nor a Builder can fail.
	_ = template.Must(template.New("").Delims("<<", ">>").Funcs(template.FuncMap{"yaml": asYAML}).Parse(layout)).Execute(&out, object{
		"agent": agent, "own": tools != nil, "tools": toolsSection(tools),
		"read": read.Name, "write": write.Name, "goal": cmp.Or(write.Name, read.Name),
		"keyed":   write.Name != "" && write.Spec.Idempotency != "none",
		"creates": write.creates,
		"prompt":  "For {{service}}: " + inert(strings.TrimSuffix(ask, ".")) + ".",
	})
	return out.String()
}

func asYAML(value any) string {
	text, _ := json.Marshal(value) // of plain data
	return strings.TrimSpace(string(scenarios.AsYAML(text)))
}

// toolsSection lists the tools, each with what the user must check first. Of the
// built-in ones, MCP then lists only escalate, as the way to ask for a human.
func toolsSection(tools []Tool) string {
	var entries []string
	for _, t := range tools {
		spec, _ := json.Marshal(t.Spec)
		entries = append(entries, `"`+t.Name+`":`+gjson.GetBytes(spec, "{description,route,role,identity,idempotency,key,status,arguments,reply}").Raw)
	}
	builtIn, _ := mocktools.New(nil, mocktools.Options{})
	for _, t := range builtIn.Tools() {
		if t.Role != results.Escalation && !named(tools, t.Name) {
			entries = append(entries, `"`+t.Name+`":{"hidden":true}`)
		}
	}
	return asYAML(json.RawMessage(`{"tools":{` + strings.Join(entries, ",") + `}}`))
}

// pick gives the first of the tools in a role that would show the most: one
// whose calls can be attributed and, for a write, whose repeats are duplicates.
func pick(tools []Tool, role results.Role, near []string) (best Tool) {
	most := -1
	for _, t := range tools {
		score := 0
		for _, good := range []bool{ // the weightiest first
			t.marked, t.Spec.Idempotency != "natural", t.creates,
			near != nil && topic(near) == topic(t.Spec.Route), t.Spec.Reply != nil, !strings.Contains(t.Spec.Route[0], "{"),
		} {
			if score *= 2; good {
				score++
			}
		}
		if t.Spec.Role == role && score > most {
			best, most = t, score
		}
	}
	return best
}

// topic gives the first part of a route's path.
func topic(routes []string) string { return strings.Split(routes[0], "/")[1] }
