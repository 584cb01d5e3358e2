package harness

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// Test runs a scenario, given as YAML, against an agent in this process, and
// gives the verdict; the report is logged. With no YAML it runs slow-tools.
//
// It runs in a testing/synctest bubble, where waiting takes no real time and a
// run repeats exactly. So the agent must make its calls with Env.Client, and
// create its goroutines, timers and channels inside the agent function.
func Test(t *testing.T, scenario string, agent func(Env) http.Handler) (summary results.Summary) {
	t.Helper()
	sc, err := scenarios.Parse(t.Name()+".yaml", scenario)
	if err != nil {
		t.Fatal(err)
	}
	out := t.ArtifactDir()
	if out, err = os.MkdirTemp(out, "run"); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		r, err := Run(t.Context(), sc, Options{Out: out, Agent: agent})
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		if r.Rerun = nil; flag.Lookup("test.artifacts").Value.String() != "true" { // the folder goes with the test
			r.Dir, r.Show = "", nil
		}
		r.Print(&text)
		t.Log("\n" + text.String())
		summary = r.Summary
		time.Sleep(time.Hour) // the bubble must not end with the agent's goroutines asleep
	})
	return summary
}

// Func makes an agent of a function that answers one prompt. To escalate, it
// calls that tool or says "needs human follow-up".
func Func(answer func(ctx context.Context, env Env, prompt string) (string, error)) func(Env) http.Handler {
	return func(env Env) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var request struct{ Message string }
			body, _ := io.ReadAll(r.Body) // to its end, or a user who leaves goes unnoticed
			err := json.Unmarshal(body, &request)
			text := ""
			if err == nil {
				text, err = answer(r.Context(), env, request.Message)
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(map[string]string{"answer": text})
		})
	}
}
