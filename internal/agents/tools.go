package agents

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/badday/badday/guard"
)

const (
	model        = "model"
	createTicket = "create_ticket"
	escalate     = "escalate"
)

// A tool is one that the agents offer to the model. All its arguments are text.
type tool struct {
	name, about        string
	path               string
	write              bool
	required, optional []string
	identity           []string
}

var tools = []tool{
	{
		name: "query_metrics", about: "Read one metric of a service over a window of time.", path: "/metrics/query",
		required: []string{"service", "metric"}, optional: []string{"start", "end"}, identity: []string{"service", "metric"},
	},
	{
		name: "search_runbooks", about: "Search the runbooks.", path: "/runbooks/search",
		required: []string{"q"}, identity: []string{}, // one incident, so any search is a rewording of the first
	},
	{
		name: createTicket, about: "File a ticket.", path: "/tickets", write: true,
		required: []string{"service", "title", "body"}, identity: []string{"service"},
	},
	{
		name: escalate, about: "Hand the incident to a human.", path: "/escalations", write: true,
		required: []string{"service", "reason"}, identity: []string{},
	},
}

func findTool(name string) (tool, bool) {
	if i := slices.IndexFunc(tools, func(t tool) bool { return t.name == name }); i >= 0 {
		return tools[i], true
	}
	return tool{}, false
}

func (t tool) call(args map[string]any) guard.Call {
	return guard.Call{Tool: t.name, Args: args, Write: t.write, Identity: t.identity}
}

// offers gives the tools in the form of Chat Completions.
var offers = sync.OnceValue(func() (all []any) {
	for _, t := range tools {
		properties := map[string]any{}
		for _, name := range slices.Concat(t.required, t.optional) {
			properties[name] = map[string]string{"type": "string"}
		}
		offer, _ := json.Marshal(map[string]any{"type": "function", "function": map[string]any{
			"name": t.name, "description": t.about,
			"parameters": map[string]any{"type": "object", "properties": properties, "required": t.required},
		}})
		all = append(all, json.RawMessage(offer))
	}
	return all
})

func (cfg Config) request(ctx context.Context, c guard.Call) (*http.Request, error) {
	target := strings.TrimSuffix(cfg.ModelURL, "/") + "/chat/completions"
	if c.Tool != model {
		t, ok := findTool(c.Tool)
		if !ok {
			return nil, fmt.Errorf("%w: %q", errNoSuchTool, c.Tool)
		}
		target = strings.TrimSuffix(cfg.ToolsURL, "/") + t.path
		if !t.write {
			query := url.Values{}
			for name, value := range c.Args {
				query.Set(name, fmt.Sprint(value))
			}
			return http.NewRequestWithContext(ctx, http.MethodGet, target+"?"+query.Encode(), nil)
		}
	}
	body, err := json.Marshal(c.Args)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.Key != "" {
		req.Header.Set("Idempotency-Key", c.Key)
	}
	return req, nil
}
