package watch

import (
	"cmp"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/badday/badday/internal/compare"
	"github.com/badday/badday/results"
)

const (
	needsToken    = "this watch needs its token, as Authorization: Bearer TOKEN"
	needsVersions = "give baseline and candidate, two different values of service.version"
	hookBytes     = 1 << 20
)

// handler serves traces, gates and metrics.
func (w *watch) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /v1/traces", w.receive)
	mux.Handle("GET /metrics", w.guarded(w.metrics.ServeHTTP))
	mux.Handle("GET /versions", w.guarded(func(rw http.ResponseWriter, _ *http.Request) { answer(rw, http.StatusOK, w.versions()) }))
	mux.Handle("GET /gate", w.guarded(w.serveGate))
	mux.Handle("POST /flagger", w.flagger(results.Pass))
	mux.Handle("POST /flagger/rollback", w.flagger(results.Fail))
	return mux
}

func bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

func (w *watch) admits(token string) bool {
	return w.Token == "" || subtle.ConstantTimeCompare([]byte(token), []byte(w.Token)) == 1
}

func (w *watch) guarded(next http.HandlerFunc) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		if w.admits(bearer(r)) {
			next(rw, r)
		} else {
			refuse(rw, http.StatusUnauthorized, needsToken)
		}
	}
}

func answer(rw http.ResponseWriter, status int, body any) {
	text, err := json.Marshal(body)
	if err != nil { // some versions of Argo pass any 200 that is no JSON
		http.Error(rw, err.Error(), http.StatusInternalServerError)
		return
	}
	rw.Header().Set("Content-Type", "application/json")
	rw.Header().Set("Cache-Control", "no-store")
	rw.WriteHeader(status)
	_, _ = rw.Write(text)
}

type brief struct {
	Verdict results.Verdict `json:"verdict"`
	Reason  string          `json:"reason"`
}

func refuse(rw http.ResponseWriter, status int, reason string) {
	answer(rw, status, brief{results.Inconclusive, reason})
}

// ask gives nil, having answered, where the request names no two versions.
func (w *watch) ask(rw http.ResponseWriter, baseline, candidate string) *compare.Result {
	if baseline == "" || candidate == "" || baseline == candidate {
		refuse(rw, http.StatusBadRequest, needsVersions)
		return nil
	}
	return w.gate(baseline, candidate, func(*results.Session) {})
}

// serveGate answers 200 for every verdict, since Argo Rollouts takes any other
// status for an error of the measurement.
func (w *watch) serveGate(rw http.ResponseWriter, r *http.Request) {
	// The + of 1.4.0+build7 is seldom escaped, and no version holds a space.
	r.URL.RawQuery = strings.ReplaceAll(r.URL.RawQuery, "+", "%2B")
	if result := w.ask(rw, r.FormValue("baseline"), r.FormValue("candidate")); result != nil {
		answer(rw, http.StatusOK, struct {
			*compare.Result
			Checks []results.Check `json:"checks"`
			Notes  []string        `json:"notes,omitempty"`
		}{result, result.Summary.Checks, result.Summary.Notes})
	}
}

// flagger serves a webhook that answers 200 on one verdict alone. Flagger reads
// only the status, and can send nothing of the user's but metadata.
func (w *watch) flagger(wanted results.Verdict) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		var hook struct{ Metadata map[string]string }
		err := json.NewDecoder(http.MaxBytesReader(rw, r.Body, hookBytes)).Decode(&hook)
		switch {
		case !w.admits(cmp.Or(hook.Metadata["token"], bearer(r))):
			refuse(rw, http.StatusUnauthorized, needsToken+" or as token in the webhook's metadata")
			return
		case err != nil:
			refuse(rw, http.StatusBadRequest, fmt.Sprintf("this is no Flagger webhook: %v", err))
			return
		}
		if result := w.ask(rw, hook.Metadata["baseline"], hook.Metadata["candidate"]); result != nil {
			status := http.StatusPreconditionFailed
			if result.Verdict == wanted {
				status = http.StatusOK
			}
			answer(rw, status, brief{result.Verdict, result.Reason})
		}
	}
}
