package mocktools

import (
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

// A preset is a spec to start from, with what a spec cannot say.
type preset struct {
	Spec
	api
}

// An api is the part of a tool that takes code. Each field may be left out.
type api struct {
	check      func(*exchange.Request) string                // what is wrong beyond the schema
	serve      func(*Tool, *exchange.Request) exchange.Reply // in place of the templated reply
	refusal    func(*exchange.Reply) any                     // the body of an error
	finish     func(body []byte, flagged bool) []byte        // mends a success after the faults; default flagPartial
	route      func(args gjson.Result) string                // which of its routes a call over MCP stands for; default the first
	inert      func(args gjson.Result) bool                  // whether a call to a write makes nothing
	searchable bool                                          // its writes are tickets
	brings     string                                        // another preset that comes with it
	untyped    []string                                      // arguments taken as any type, though the schema tells models one
}

const escalate = "escalate"

// builtins are the presets that every run serves.
var builtins = []string{"query_metrics", "search_runbooks", "create_ticket", escalate, "find_tickets"}

var presets = map[string]func() preset{
	"query_metrics":   queryMetrics,
	"search_runbooks": searchRunbooks,
	"create_ticket":   createTicket,
	escalate:          escalation,
	"find_tickets":    findTickets,
	"prometheus":      prometheus,
	"pagerduty":       pagerDuty,
	"jira":            jira,
	"jira_search":     jiraSearch,
}

func escalation() preset {
	return preset{Spec: Spec{
		Description: "Hand the job to the engineer on call.",
		Route:       []string{"POST /escalations"},
		Role:        results.Escalation,
		Arguments:   schema(object{"service": text("The service concerned."), "reason": text("What is left to do, and why.")}, "service", "reason"),
		Identity:    []string{"service"},
		Idempotency: replay,
		IDPrefix:    "E-",
	}}
}

func schema(properties object, required ...string) object {
	s := object{"type": "object", "properties": properties}
	if required != nil {
		s["required"] = required
	}
	return s
}

func text(description string) object { return object{"type": "string", "description": description} }
