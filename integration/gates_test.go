package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func readText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func TestActionlintAcceptsTheWorkflow(t *testing.T) {
	workflow := readText(t, "../deploy/gates/github.yml")
	// Used from its own folder, the action is checked too, with the inputs that it gets.
	local := strings.Replace(workflow, "badday/badday@main", "./action", 1)
	require.NotEqual(t, workflow, local)
	dir := t.TempDir()
	for name, text := range map[string]string{".git/HEAD": "", "action/action.yml": readText(t, "../action.yml"),
		".github/workflows/pasted.yml": workflow, ".github/workflows/local.yml": local} {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	stdout, stderr, exit := await(start(t, dir, nil, tool(t, "actionlint"), "-verbose"))
	require.Zero(t, exit, stdout+stderr)
	require.Contains(t, stderr, "Found 0 errors in 2 files")
}

// The action's own script, run as a runner would.
func TestTheActionIsGreenOnAPassAlone(t *testing.T) {
	_, script, found := strings.Cut(readText(t, "../action.yml"), "OUT: ${{ inputs.out }}\n      run: |\n")
	require.True(t, found)
	const scenario = `
agent: {command: "badday agent --mode $(cat mode)", url: "http://127.0.0.1:{{port}}/chat", ready: /healthz}
load: {concurrency: 10, sessions: SESSIONS}
drain: 50ms
faults: [{kind: drop, tools: [create_ticket], nth: 1}]
checks: {duplicates: {max: 0}}
`
	for _, tc := range []struct{ mode, baseline, sessions, verdict, summary string }{
		{"careful", "", "10", "pass", "duplicates"},
		{"careless", ".baseline", "400", "fail", "extra ticket"},
		{"careful", ".baseline", "10", "inconclusive", "98% interval"},
		{"careful", "nowhere", "10", "error", "could not run"},
	} {
		dir := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(dir, ".baseline"), 0o755))
		for name, text := range map[string]string{"mode": tc.mode, ".baseline/mode": "careful", "badday.yaml": strings.Replace(scenario, "SESSIONS", tc.sessions, 1)} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
		step := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
		step.Dir, step.Env = dir, append(os.Environ(), "SCENARIO=badday.yaml", "BASELINE="+tc.baseline, "CANDIDATE=", "OUT=runs/badday",
			"GITHUB_OUTPUT=output", "GITHUB_STEP_SUMMARY=summary")
		log, err := step.CombinedOutput()
		require.Equal(t, "verdict="+tc.verdict+"\n", readText(t, dir, "output"), string(log))
		require.Equal(t, tc.verdict == "pass", err == nil)
		require.Contains(t, readText(t, dir, "summary"), tc.summary)
	}
}

// The binary over a real socket: a duplicate fails the gate, also after the watch was killed.
func TestAWatchOutlivesAKill(t *testing.T) {
	span := func(id int, attributes ...string) string {
		var pairs []string
		for i := 0; i < len(attributes); i += 2 {
			pairs = append(pairs, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, attributes[i], attributes[i+1]))
		}
		parent := map[bool]string{true: "0000000000000001"}[id > 1]
		return fmt.Sprintf(`{"traceId":"5b8efff798038103d269b633813fc60c","spanId":"%016d","parentSpanId":%q,"startTimeUnixNano":"170000000%[1]d000000000",
			"endTimeUnixNano":"170000000%[1]d500000000","attributes":[%[3]s]}`, id, parent, strings.Join(pairs, ","))
	}
	ticket := func(id int) string {
		return span(id, "gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", "create_ticket",
			"gen_ai.tool.call.arguments", `{"service":"checkout"}`, "gen_ai.tool.call.result", fmt.Sprintf(`{"id":"T-%d"}`, id))
	}
	export := `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.version","value":{"stringValue":"v2"}}]},"scopeSpans":[{"spans":[` +
		strings.Join([]string{ticket(2), ticket(3), span(1, "gen_ai.operation.name", "invoke_agent")}, ",") + `]}]}]}`

	dir, addr := t.TempDir(), freePort(t)
	args := []string{"watch", "--listen", addr, "--out", "seen", "--baseline", "v1", "--candidate", "v2"}
	watch := startBadday(t, dir, args...)
	awaitPort(t, addr)
	reply, err := http.Post("http://"+addr+"/v1/traces", "application/json", strings.NewReader(export))
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	require.Equal(t, http.StatusOK, reply.StatusCode)
	require.NoError(t, watch.Process.Kill())
	await(watch)

	watch = startBadday(t, dir, args...)
	awaitPort(t, addr)
	require.Eventually(t, func() bool {
		reply, err := http.Get("http://" + addr + "/gate?baseline=v1&candidate=v2")
		if err != nil {
			return false
		}
		defer reply.Body.Close()
		var gate struct{ Verdict string }
		return json.NewDecoder(reply.Body).Decode(&gate) == nil && gate.Verdict == "fail"
	}, time.Minute, 200*time.Millisecond)
	require.NoError(t, watch.Process.Signal(os.Interrupt))
	stdout, stderr, exit := await(watch)
	require.Equal(t, 1, exit, stderr)
	require.Contains(t, stdout, "1 extra ticket")
	require.FileExists(t, filepath.Join(dir, "seen", "summary.json"))
}
