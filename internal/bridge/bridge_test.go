package bridge

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestALostReplyFailsOneCallHoweverTheURLIsWritten(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	var lose atomic.Bool
	mux := http.NewServeMux()
	mux.HandleFunc("POST /mcp", func(w http.ResponseWriter, r *http.Request) {
		if lose.Load() {
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, r)
	})
	run := httptest.NewServer(mux)
	defer run.Close()

	for _, path := range []string{"", "/", "/mcp", "/mcp/"} {
		near, far := mcp.NewInMemoryTransports()
		var bridge errgroup.Group
		bridge.Go(func() error { return Run(t.Context(), far, run.URL+path) })
		session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(t.Context(), near, nil)
		require.NoError(t, err, path)
		for _, lost := range []bool{true, false} {
			lose.Store(lost)
			_, err = session.ListTools(t.Context(), nil)
			require.Equal(t, lost, err != nil, err)
		}
		require.NoError(t, session.Close())
		require.NoError(t, bridge.Wait())
	}
}
