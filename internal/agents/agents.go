// Package agents holds the bundled agents: one model-and-tools loop, served
// without guardrails and with them. They reach the tools and the model over
// HTTP and forward no session header, as a user's agent would.
package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/badday/badday/guard"
)

// Config says where an agent finds its tools and its model.
type Config struct {
	ToolsURL string
	ModelURL string       // ends in /v1
	Client   *http.Client // nil for the default
	without  string       // a guardrail that the careful agent lacks, so that a test can show what it is for
}

type answer struct {
	Text      string `json:"answer"`
	Escalated bool   `json:"escalated"`
}

const maxMessage = 1 << 20

// serve speaks badday's default protocol.
func serve(respond func(ctx context.Context, session, message string) (answer, error)) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /chat", func(w http.ResponseWriter, r *http.Request) {
		var in struct{ Message string }
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxMessage)).Decode(&in); err != nil || in.Message == "" {
			http.Error(w, `send {"message": "..."}, of at most 1 MiB`, http.StatusBadRequest)
			return
		}
		out, err := respond(r.Context(), r.Header.Get("X-Session-Id"), in.Message)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out)
	})
	return mux
}

// send is the bare guard.Tool under both agents: one call, one HTTP request.
func (cfg Config) send(ctx context.Context, c guard.Call) (string, error) {
	req, err := cfg.request(ctx, c)
	if err != nil {
		return "", err
	}
	return guard.Send(cmp.Or(cfg.Client, http.DefaultClient), req)
}
