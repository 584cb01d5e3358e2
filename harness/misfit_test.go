package harness_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/results"
)

func TestAScenarioThatDoesNotFitAccusesNoAgent(t *testing.T) {
	const ticket = "/tickets?title=x&service="
	for name, c := range map[string]struct {
		path        string // that it calls first, if any
		status      int
		first, rest string // its replies
		want        results.Verdict
		says        string
	}{
		"another answer path":  {ticket, 200, `{"reply":"Done."}`, `{"reply":"Done."}`, results.Inconclusive, "{answer: reply}"},
		"another url":          {"", 404, "", "", results.Inconclusive, "HTTP 404"},
		"undeclared tools":     {"/refunds?order=", 200, `{"answer":"Done."}`, `{"answer":"Done."}`, results.Inconclusive, "declared"},
		"often no answer":      {ticket, 200, `{"answer":"Done."}`, `{}`, results.Fail, ""},
		"passes on an error":   {ticket, 400, "", "", results.Fail, ""},
		"crashes before calls": {"", 500, "", "", results.Fail, ""},
	} {
		t.Run(name, func(t *testing.T) {
			summary := harness.Test(t, "faults: []\nchecks: {completion: {}}", func(env harness.Env) http.Handler {
				var begun atomic.Bool
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if c.path != "" {
						if reply, err := env.Client.Post(env.ToolsURL+c.path+r.Header.Get("X-Session-Id"), "", nil); err == nil {
							_ = reply.Body.Close()
						}
					}
					w.WriteHeader(c.status)
					fmt.Fprint(w, map[bool]string{false: c.first, true: c.rest}[begun.Swap(true)])
				})
			})
			require.Equal(t, c.want, summary.Verdict)
			require.Contains(t, fmt.Sprint(summary.Checks), c.says)
		})
	}
}
