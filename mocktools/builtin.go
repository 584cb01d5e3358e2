package mocktools

import "github.com/badday/badday/results"

const escalate = "escalate"

// builtins are the presets that every run serves.
var builtins = []string{"query_metrics", "search_runbooks", "create_ticket", escalate, "find_tickets"}

// presets is the registry of what a spec may start from.
func presets() map[string]func() preset {
	return map[string]func() preset{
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
