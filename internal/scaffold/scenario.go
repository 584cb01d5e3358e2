// Package scaffold writes a first scenario, with tools taken from an OpenAPI
// document or an MCP server.
package scaffold

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
)

// An Agent is how to reach the user's agent. Either field may be empty.
type Agent struct{ URL, Command string }

// listen is where the tools are served to an agent that badday does not start.
const listen = "127.0.0.1:7380"

// Scenario gives the text of a scenario for these tools, or for the built-in ones.
func Scenario(agent Agent, tools []Tool) string {
	var b strings.Builder
	b.WriteString("# Check the set-up with `badday doctor FILE`, then judge the agent with `badday run FILE`.\n")
	writeAgent(&b, agent)
	b.WriteString("\nload: {concurrency: 40, sessions: 40} # or duration: 10m; or rate: 5/s\n")
	if tools == nil {
		writeJob(&b, "Errors are up on {{service}}. Find out why and file a ticket.", job{read: "query_metrics", write: "create_ticket", keyed: true})
		b.WriteString("\ntools:\n  create_ticket: {idempotency: replay} # what a repeat under one key gets; or ietf, stripe, none\n")
		return b.String()
	}

	write := pick(tools, results.Write, nil)
	read := pick(tools, results.Read, write.Spec.Route)
	ask := strings.TrimSuffix(cmp.Or(sentence(write.Spec.Description), write.Name, sentence(read.Spec.Description), read.Name), ".")
	writeJob(&b, "For {{service}}: "+scalar(ask).(string)+".", job{read.Name, write.Name, write.Spec.Idempotency != "none"})
	b.WriteString("\n# What the mock model does with each prompt. It fills in arguments from the schemas.\nmodel:\n  steps:\n")
	for _, step := range []Tool{read, write} {
		if step.Name != "" {
			fmt.Fprintf(&b, "    - {tool: %s%s}\n", flow(step.Name), map[bool]string{true: ", creates: true"}[step.creates])
		}
	}
	b.WriteString("\n# Check each write's `identity` (the arguments that make two writes the same job)\n" +
		"# and `idempotency` (whether the real service honours a key): the verdict rests on them.\ntools:\n")
	for _, t := range tools {
		writeSpec(&b, t)
	}
	b.WriteString("  # Left out of MCP's list. escalate stays in it, as the way to ask for a human.\n")
	builtIn, _ := mocktools.New(nil, mocktools.Options{})
	for _, t := range builtIn.Tools() {
		if t.Role != results.Escalation && !slices.ContainsFunc(tools, func(own Tool) bool { return own.Name == t.Name }) {
			fmt.Fprintf(&b, "  %s: {hidden: true}\n", t.Name)
		}
	}
	return b.String()
}

func writeAgent(b *strings.Builder, agent Agent) {
	b.WriteString("agent:\n")
	if agent.Command != "" {
		fmt.Fprintf(b, "  # It gets PORT, TOOLS_URL, MCP_URL, and the mock model's OPENAI_BASE_URL and ANTHROPIC_BASE_URL.\n  command: %s\n", flow(agent.Command))
		agent.URL = cmp.Or(agent.URL, "http://127.0.0.1:{{port}}/chat")
	} else {
		b.WriteString("  # command: python agent.py # badday can start it, with PORT, TOOLS_URL and MCP_URL set\n")
	}
	fmt.Fprintf(b, "  url: %s # gets {\"message\": ...}, answers {\"answer\": ...}\n", flow(cmp.Or(agent.URL, "http://127.0.0.1:8080/chat")))
	b.WriteString("  # protocol: openai-chat # if it speaks another protocol\n  timeout: 2m # for one session\n")
	if agent.Command == "" {
		fmt.Fprintf(b, "\n# Point the agent's tools at http://%s (MCP: /mcp), and its model at /v1 there.\nlisten: %[1]s\n", listen)
	}
}

// A job is the tools that a scenario puts to the test. Either may be missing.
type job struct {
	read, write string
	keyed       bool
}

func writeJob(b *strings.Builder, prompt string, j job) {
	fmt.Fprintf(b, "\n# {{service}} is a name unique to each session, by which its calls are told apart.\nprompts:\n  - %s\n", flow(prompt))
	last := flow(cmp.Or(j.write, j.read))
	fmt.Fprintf(b, "goal: {tool: %s} # what a finished job is\n\nfaults:\n", last)
	both := flow(slices.DeleteFunc([]any{j.read, j.write}, func(name any) bool { return name == "" }))
	fmt.Fprintf(b, "  - {kind: delay, tools: %s, for: 2s..5s}\n  - {kind: partial, tools: %[1]s, chance: 30%%}\n", both)
	fmt.Fprintf(b, "  - {kind: drop, tools: [%s], nth: 1, chance: 25%%} # done, but the reply is lost\n", last)
	if j.write != "" && j.keyed {
		fmt.Fprintf(b, "  - {kind: redeliver, tools: [%s], chance: 10%%} # remove this if the tool takes no key\n", last)
	}
	fmt.Fprintf(b, "  - {kind: error, tools: [%s], status: 503, sessions: 10%%}\n\nchecks:\n  calls: {max: 8} # to tools, in one session\n", last)
	if j.write != "" {
		b.WriteString("  duplicates: {max: 0} # extra writes\n")
	}
	b.WriteString("  time: {p95: 45s}\n  escalation: {} # a session that cannot finish must ask for a human\n  completion: {min: 50%}\n")
}

// pick gives the first of the tools in a role that would show the most: one
// whose calls can be attributed and, for a write, whose repeats are duplicates.
func pick(tools []Tool, role results.Role, near []string) (best Tool) {
	most := -1
	for _, t := range tools {
		score := 0
		for _, good := range []bool{t.marked, t.Spec.Idempotency != "natural", t.creates, near != nil && topic(near) == topic(t.Spec.Route), t.Spec.Reply != nil, !strings.Contains(t.Spec.Route[0], "{")} {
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

func writeSpec(b *strings.Builder, t Tool) {
	text, _ := json.Marshal(t.Spec)
	var fields object
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	_ = decoder.Decode(&fields)
	fmt.Fprintf(b, "  %s:\n", flow(t.Name))
	for _, name := range []string{"description", "route", "role", "identity", "idempotency", "key", "status", "arguments", "reply"} {
		if value, ok := fields[name]; ok {
			writeField(b, "    ", name, value)
		}
	}
}
