package harness

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// talk sends these bytes on one connection, and gives the statuses of the replies
// and whether the connection was still open a minute later.
func talk(t *testing.T, s *Stage, method, sent string) (statuses []int, open bool) {
	near, far := net.Pipe()
	defer near.Close()
	s.server.admit(far)
	go func() { _, _ = io.WriteString(near, sent) }()
	require.NoError(t, near.SetReadDeadline(time.Now().Add(time.Minute)))
	for in := bufio.NewReader(near); ; {
		if _, err := in.Peek(1); err != nil {
			return statuses, err != io.EOF
		}
		reply, err := http.ReadResponse(in, &http.Request{Method: method})
		require.NoError(t, err)
		_, err = io.ReadAll(reply.Body)
		require.NoError(t, err)
		statuses = append(statuses, reply.StatusCode)
	}
}

func TestTheToolsSpeakHTTPAsClientsDo(t *testing.T) {
	const (
		body   = `{"service":"a","title":"b","body":"c"}`
		search = "GET /runbooks/search?q=a HTTP/1.1\r\nHost: a\r\n\r\n"
		post   = "POST /tickets HTTP/1.1\r\nHost: a\r\n"
	)
	sized := func(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }
	cases := map[string]struct {
		sent     string
		statuses []int
		open     bool
		calls    int
	}{
		"pipelined":      {post + sized(body) + search + post + sized(body), []int{201, 200, 201}, true, 3},
		"a long queue":   {strings.Repeat(search, 20) + post + sized(body+strings.Repeat(" ", 9000)), append(slices.Repeat([]int{200}, 20), 201), true, 21},
		"empty lines":    {post + sized(body) + "\r\n" + search, []int{201, 200}, true, 2},
		"chunked":        {post + fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(body), body) + search, []int{201, 200}, true, 2},
		"expect":         {post + "Expect: 100-continue\r\n" + sized(body), []int{100, 201}, true, 1},
		"close":          {post + "Connection: close\r\n" + sized(body) + search, []int{201}, false, 1},
		"HTTP/1.0":       {"GET /runbooks/search?q=a HTTP/1.0\r\n\r\n", []int{200}, false, 1},
		"upgrade":        {post + "Connection: Upgrade\r\nUpgrade: h2c\r\n" + sized(body), []int{201}, true, 1},
		"HEAD":           {strings.Repeat("HEAD"+search[3:], 2), []int{200, 200}, true, 2},
		"half a request": {post + sized(body)[:30], nil, true, 0},
		"no HTTP":        {"\x16\x03\x01\x02\n", []int{400}, false, 0},
		"a huge head":    {post + "X: " + strings.Repeat("a", 2*limits.HeaderBytes), []int{400}, false, 0},
		"a huge body":    {post + sized(strings.Repeat(" ", limits.RequestBytes+9000)), []int{400}, false, 1},
	}
	for name, c := range cases {
		for _, faults := range []string{"[]", "[{kind: delay, for: 1s}]", "[{kind: delay, for: 1s, phase: before}]"} {
			t.Run(name+faults, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					s, err := idleStage(t, "faults: "+faults, t.TempDir())
					require.NoError(t, err)
					statuses, open := talk(t, s, c.sent[:4], c.sent)
					r, err := s.Close()
					require.NoError(t, err)
					require.Equal(t, []any{c.statuses, c.open, c.calls}, []any{statuses, open, r.Summary.Calls})
				})
			})
		}
	}
}

func TestAPanicInAToolIsTheHarnessesOwnTrouble(t *testing.T) {
	sc, err := scenarios.Parse("test.yaml", "faults: []")
	require.NoError(t, err)
	agent := Func(func(_ context.Context, env Env, prompt string) (string, error) {
		_, err := env.Client.Post(env.ToolsURL+"/tickets", "", strings.NewReader(fmt.Sprintf(`{"service":%q,"title":"a"}`, prompt)))
		return "", err
	})
	synctest.Test(t, func(t *testing.T) {
		s, err := Start(t.Context(), sc, Options{Out: t.TempDir(), Agent: agent})
		require.NoError(t, err)
		s.Play(t.Context(), Script{N: 1, Wrap: func(exchange.Tool) exchange.Tool { return nil }})
		r, err := s.Close()
		require.NoError(t, err)
		require.Equal(t, results.Inconclusive, r.Summary.Verdict)
		require.Contains(t, r.Summary.Check("evidence").Detail, "badday failed on a call to /tickets")
	})
}
