package harness

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

func TestADelayedStreamFromARealServiceIsOneCall(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "filed") }))
	defer service.Close()
	sc, err := scenarios.Parse("test.yaml", "load: {sessions: 1}\ndrain: 0s\nfaults: [{kind: delay, for: 1ms}]\ntools: {create_ticket: {real_writes: true, upstream: '"+service.URL+"'}}")
	require.NoError(t, err)
	r, err := Run(t.Context(), sc, Options{Out: t.TempDir(), Agent: Func(func(_ context.Context, env Env, prompt string) (string, error) {
		reply, err := env.Client.Post(env.ToolsURL+"/tickets", "", strings.NewReader(fmt.Sprintf(`{"service":%q,"title":"a"}`, prompt)))
		if err != nil {
			return "", err
		}
		defer reply.Body.Close()
		text, err := io.ReadAll(reply.Body)
		return string(text), err
	})})
	require.NoError(t, err)
	require.Equal(t, []int{1, 0}, []int{r.Summary.Calls, r.Summary.Totals.Duplicates})
}

func TestACallThatAnotherShardHoldsIsNoLeakedConnection(t *testing.T) {
	s, err := idleStage(t, "drain: 0s", t.TempDir())
	require.NoError(t, err)
	owner, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s.options.Shards, s.options.Peers = 2, []string{"", "http://" + owner.Addr().String()}
	s.names.Load().highest.Store(2)
	near, far := net.Pipe()
	s.server.admit(far)
	_, err = fmt.Fprintf(near, "GET /runbooks/search?q=%s HTTP/1.1\r\nHost: a\r\n\r\n", s.names.Load().marker(2))
	require.NoError(t, err)
	held, err := owner.Accept()
	require.NoError(t, err)
	require.Zero(t, s.server.connections())
	_, _ = held.Close(), owner.Close()
	_, err = s.Close()
	require.NoError(t, err)
}

// askRealModel plays one session that streams from this upstream, reads so many
// bytes of each reply and hangs up, and gives its calls as logged.
func askRealModel(t *testing.T, upstream http.HandlerFunc, asks int, reads int64) (results.Summary, []results.Call) {
	service := httptest.NewServer(upstream)
	defer service.Close()
	sc, err := scenarios.Parse("test.yaml", "load: {sessions: 1}\ndrain: 0s\nfaults: []\ntools: {llm: {max_tokens: 100, upstream: '"+service.URL+"'}}")
	require.NoError(t, err)
	r, err := Run(t.Context(), sc, Options{Out: t.TempDir(), Agent: Func(func(_ context.Context, env Env, prompt string) (string, error) {
		for range asks {
			body := fmt.Sprintf(`{"stream":true,"messages":[{"role":"user","content":%q}]}`, prompt)
			if reply, err := env.Client.Post(env.ModelURL+"/chat/completions", "", strings.NewReader(body)); err == nil {
				_, _ = io.CopyN(io.Discard, reply.Body, reads)
				_ = reply.Body.Close()
			}
		}
		return "done", nil
	})})
	require.NoError(t, err)
	var calls []results.Call
	_, err = results.Open(r.Dir)(func(s *results.Session) { calls = s.Calls })
	require.NoError(t, err)
	return r.Summary, calls
}

func TestARealModelsStreamIsLoggedAsItEnded(t *testing.T) {
	for want, end := range map[results.Fate]func(*http.Request){
		results.Delivered: func(*http.Request) {},
		results.Cut:       func(*http.Request) { panic(http.ErrAbortHandler) },
		results.Left:      func(r *http.Request) { <-r.Context().Done() },
	} {
		reads := map[bool]int64{true: 1, false: 1000}[want == results.Left]
		_, calls := askRealModel(t, streaming(end), 1, reads)
		require.Len(t, calls, 1)
		require.Equal(t, []any{want, 60}, []any{calls[0].Fate, calls[0].Usage.Input})
	}
}

func TestTheRunStopsAtTheCapOnARealModelsTokens(t *testing.T) {
	var asked atomic.Int64
	summary, _ := askRealModel(t, streaming(func(*http.Request) { asked.Add(1) }), 9, 1000)
	require.EqualValues(t, 2, asked.Load())
	require.Contains(t, summary.Check("evidence").Detail, "cap of 100 tokens")
}

func streaming(end func(*http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"hi"}}],"usage":{"prompt_tokens":60,"completion_tokens":1}}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		end(r)
	}
}
