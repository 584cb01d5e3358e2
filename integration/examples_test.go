package integration

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
)

// summary waits for a badday that was started with --json, and checks that
// its exit code is its verdict's.
func summary(t *testing.T, cmd *exec.Cmd) results.Summary {
	t.Helper()
	stdout, _, exit := await(cmd)
	var s results.Summary
	require.NoError(t, json.Unmarshal([]byte(stdout), &s))
	require.Equal(t, map[results.Verdict]int{results.Pass: 0, results.Fail: 1, results.Inconclusive: 3}[s.Verdict], exit)
	return s
}

// startRun starts a scenario whose agent inherits env.
func startRun(t *testing.T, scenario string, env []string, flags ...string) *exec.Cmd {
	t.Helper()
	return start(t, "", env, binary, append([]string{"run", scenario, "--json", "--out", t.TempDir()}, flags...)...)
}

// The scenarios run as they are shipped, with their real delays. The agents
// forward no header, so every call is attributed through the mock model.
func TestExamples(t *testing.T) {
	scenarios, err := filepath.Glob("../examples/*/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, scenarios)
	for _, scenario := range scenarios {
		t.Run(strings.TrimSuffix(filepath.Base(scenario), ".yaml"), func(t *testing.T) {
			t.Parallel()
			first, second := startRun(t, scenario, []string{"MODE=default"}), startRun(t, scenario, []string{"MODE=guarded"})
			plain, guarded := summary(t, first), summary(t, second)
			for _, s := range []results.Summary{plain, guarded} {
				t.Logf("%s in %.0fs: %d calls, %+v", s.Verdict, s.Seconds, s.Calls, s.Totals)
				require.Equal(t, 40, s.Sessions)
				require.Equal(t, "mock", s.Model)
				require.Zero(t, s.Unattributed)
			}
			require.Equal(t, results.Fail, plain.Check("duplicates").Verdict)
			require.Equal(t, results.Pass, guarded.Verdict)
		})
	}
}
