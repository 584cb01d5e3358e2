package harness_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/agents"
	"github.com/badday/badday/results"
)

func bundled(agent func(agents.Config) http.Handler) func(harness.Env) http.Handler {
	return func(env harness.Env) http.Handler {
		return agent(agents.Config{ToolsURL: env.ToolsURL, ModelURL: env.ModelURL, Client: env.Client})
	}
}

func TestTheIncidentAndItsFix(t *testing.T) {
	careless := harness.Test(t, "", bundled(agents.Careless))
	require.Equal(t, results.Fail, careless.Check("duplicates").Verdict)
	require.Equal(t, results.Pass, harness.Test(t, "", bundled(agents.Careful)).Verdict)
}
