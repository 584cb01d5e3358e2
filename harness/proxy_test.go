package harness

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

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
	s.names.Load().issue(2)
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
