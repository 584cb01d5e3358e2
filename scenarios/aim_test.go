package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBuiltInFaultsFollowTheJob(t *testing.T) {
	const (
		shop    = "tools: {get: {route: GET /get}, refund: {key: Idempotency-Key}, mail: {}, page: {role: escalation}}\n"
		builtIn = "delay[query_metrics create_ticket] partial[query_metrics create_ticket] drop[create_ticket] redeliver[create_ticket] error[create_ticket]"
		own     = "delay[get query_metrics mail refund create_ticket] partial[get query_metrics mail refund create_ticket] " +
			"drop[mail refund create_ticket] redeliver[refund] error[mail refund create_ticket]"
	)
	for text, want := range map[string]string{
		shop:                          builtIn,
		"prompts: [Hello]":            builtIn,
		shop + "goal: {tool: refund}": own,
		shop + "prompts: [Refund it]": own,
		shop + "faults: [{kind: drop, tools: create_ticket}]\ngoal: {tool: refund}": "drop[create_ticket]",
		shop + "extends: rate-limits\ngoal: {tool: refund}":                         "error[get query_metrics mail refund create_ticket] error[llm]",
		"tools: {get: {route: GET /get}}\ngoal: {tool: get}":                        "delay[get query_metrics create_ticket] partial[get query_metrics create_ticket] drop[get create_ticket] error[get create_ticket]",
	} {
		var got []string
		for _, rule := range parsed(t, text).Faults {
			got = append(got, fmt.Sprintf("%s%v", rule.Kind, rule.Tools))
		}
		require.Equal(t, want, strings.Join(got, " "), text)
	}
	for _, name := range Builtins() {
		parsed(t, shop+"goal: {tool: refund}\nextends: "+name)
	}
}
