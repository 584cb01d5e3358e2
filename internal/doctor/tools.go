package doctor

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

func (e *evidence) tools() Finding {
	if c := e.find(func(c *results.Call) bool { return c.ToTool() && c.Problem != "" }); c != nil {
		if entries := e.declarations(); entries != "" {
			return fail(fmt.Sprintf("%s fits no tool", c.Tool),
				"Declare the agent's tools, as with tools: {"+entries+"}, and role: escalation on one that calls a human; or `badday init --openapi FILE` writes them.")
		}
		fix := "Have the agent send what the tool takes, or declare its own schema under `tools:`."
		if c.Problem == results.UnknownTool {
			fix = "Declare that tool under `tools:`; `badday init --openapi FILE` or `--mcp URL` writes it."
		}
		return fail(fmt.Sprintf("%s was refused: %s", c.Tool, c.Error), fix)
	}
	if e.summary.Calls > 0 {
		return fine(fmt.Sprintf("%d calls arrived", e.summary.Calls))
	}
	if !e.began() {
		return Finding{}
	}
	point := e.ifStarted("Have the agent take its tools' address from $TOOLS_URL or $MCP_URL, or set its own variable to ${TOOLS_URL} in agent.env.",
		fmt.Sprintf("Point the agent's tools at %s, or its MCP client at %[1]s/mcp; `listen:` keeps that address fixed.", e.url))
	if c := e.find(func(c *results.Call) bool { return c.Usage != nil && len(c.Usage.Requested) > 0 }); c != nil {
		return fail("the model asked for "+c.Usage.Requested[0]+", but no call arrived: the tools are not pointed here", point)
	}
	if c := e.find(func(c *results.Call) bool {
		return c.Usage != nil && c.Usage.Tools > 0 && !c.Usage.Real && c.Answered()
	}); c != nil {
		return fail(fmt.Sprintf("the agent offers %d tools, and the mock model's plan names none of them", c.Usage.Tools),
			"List them in order under `model: {steps: [...]}`, and declare them under `tools:`.")
	}
	return fail("no call arrived: the tools are not pointed here, or the prompts call for none", point)
}

// declarations writes an entry of `tools:` for each unknown route that was called.
func (e *evidence) declarations() string {
	word := regexp.MustCompile(`[A-Za-z0-9]+`)
	identifier := regexp.MustCompile(`\d.*\d|[-_]\d`) // but not v1, or the 3 of /api/3
	var entries []string
	for _, c := range e.calls {
		method, path, isRoute := strings.Cut(c.Tool, " ")
		if c.Problem != results.UnknownTool || !isRoute {
			continue
		}
		words, parts, holes := []string{strings.ToLower(method)}, strings.Split(path, "/"), 0
		for i, part := range parts {
			if slices.Contains(e.markers, part) || identifier.MatchString(part) {
				holes++
				parts[i] = fmt.Sprintf("{id%d}", holes)
			} else {
				words = append(words, word.FindAllString(part, -1)...)
			}
		}
		entries = append(entries, fmt.Sprintf("%s: {route: %q}", strings.Join(words, "_"), method+" "+strings.Join(parts, "/")))
	}
	slices.Sort(entries)
	return strings.Join(slices.Compact(entries), ", ")
}

// upstream finds a real service that refuses a call though no fault is staged.
func (e *evidence) upstream() Finding {
	c := e.find(func(c *results.Call) bool {
		return c.ToTool() && c.Status >= 400 && e.scenario.Tools[c.Tool].Upstream != ""
	})
	if c == nil {
		return Finding{}
	}
	detail := fmt.Sprintf("%s got %d: %.200s", c.Tool, c.Status, cmp.Or(c.Error, string(c.Result)))
	if c.Status == http.StatusBadGateway || c.Status == http.StatusUnauthorized || c.Status == http.StatusForbidden {
		return fail(detail, fmt.Sprintf("Check tools.%s.upstream and its headers, and that the service is running.", c.Tool))
	}
	return warn(detail,
		"A real service knows no made-up {{service}}: name its own records in the prompts, and have the agent pass on X-Session-Id.")
}

// identity finds one that names no argument, and so makes all of a session's writes duplicates.
func (e *evidence) identity() Finding {
	c := e.find(func(c *results.Call) bool {
		return c.Effect == results.Created && len(e.scenario.Tools[c.Tool].Identity) > 0 && strings.Trim(c.Identity, "|") == ""
	})
	if c == nil {
		return Finding{}
	}
	return warn(fmt.Sprintf("tools.%s.identity names nothing in %.200s", c.Tool, string(c.Args)),
		"List the arguments that say what the write is about, or any two writes of a session will be duplicates.")
}

// keys finds a mock that ignores the key which the agent relies on.
func (e *evidence) keys() Finding {
	set, _ := e.scenario.Toolset(nil) // the stage has built it once
	c := e.find(func(c *results.Call) bool {
		tool, spec := set.Find(c.Tool), e.scenario.Tools[c.Tool]
		return c.Key != "" && c.Role == results.Write && tool != nil && !tool.TakesKey && spec.Idempotency+spec.Upstream+spec.Preset == ""
	})
	if c == nil {
		return Finding{}
	}
	return warn(c.Tool+" is sent an idempotency key, which its mock ignores, so each retry will be a duplicate",
		fmt.Sprintf("Set tools.%s.idempotency to what the real service does: replay, ietf, stripe or none.", c.Tool))
}

// faults finds a rule that strikes no tool that was called. It only warns, since
// an agent may call a tool only when another has failed.
func (e *evidence) faults() Finding {
	if e.goal().State != OK {
		return Finding{}
	}
	for i, rule := range e.scenario.Faults {
		if rule.Tools != nil && e.find(func(c *results.Call) bool { return slices.Contains(rule.Tools, c.Tool) }) == nil {
			return warn(fmt.Sprintf("rule %d (%s) is aimed at %s, which no session called", i+1, rule.Kind, strings.Join(rule.Tools, ", ")),
				"Aim it at a tool that the agent calls, or remove it: a rule that never fires makes a run inconclusive.")
		}
	}
	return Finding{}
}
