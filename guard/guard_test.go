package guard_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/guard"
)

// A spy is a tool that fails as scripted, then succeeds with a new result each time.
type spy struct {
	mu    sync.Mutex
	fails []error
	calls []guard.Call
	times []time.Time
}

func (s *spy) tool(_ context.Context, c guard.Call) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls, s.times = append(s.calls, c), append(s.times, time.Now())
	if n := len(s.calls); n <= len(s.fails) {
		return "", s.fails[n-1]
	}
	return fmt.Sprint("result ", len(s.calls)), nil
}

func status(code int) error { return &guard.StatusError{Status: code} }

func read(pairs ...string) guard.Call {
	c := guard.Call{Tool: "query", Args: map[string]any{}}
	for i := 0; i < len(pairs); i += 2 {
		c.Args[pairs[i]] = pairs[i+1]
	}
	return c
}

func ticket(service, title string) guard.Call {
	c := read("service", service, "title", title)
	c.Tool, c.Write, c.Identity = "ticket", true, []string{"service"}
	return c
}

// try makes the calls in turn and gives the last one's error.
func try(t *testing.T, tool guard.Tool, calls ...guard.Call) (err error) {
	for _, c := range calls {
		_, err = tool(t.Context(), c)
	}
	return err
}

func TestBudgetKeepsItsReserveForWrites(t *testing.T) {
	var s spy
	tool := guard.Budget{Max: 3, Reserve: 1}.Guard(s.tool)
	require.NoError(t, try(t, tool, read(), read()))
	require.ErrorIs(t, try(t, tool, read()), guard.ErrBlocked)
	require.NoError(t, try(t, tool, ticket("a", "")))
	require.ErrorContains(t, try(t, tool, ticket("b", "")), guard.NeedsHuman)
	require.Len(t, s.calls, 3)
}

func TestLimitsHoldUnderParallelCalls(t *testing.T) {
	for name, tt := range map[string]struct {
		guard guard.Guard
		call  guard.Call
		sent  int
	}{
		"budget":        {guard.Budget{}.Guard, read(), 8},
		"loops":         {guard.Loops{}.Guard, read(), 2},
		"keyless write": {guard.Retry{}.Guard, ticket("a", ""), 1},
		"tokens":        {guard.Tokens{Total: 35}.Guard, read("q", strings.Repeat("x", 32)), 3},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 { // each chain starts with no memory
				var sent atomic.Int64
				tool := tt.guard(func(context.Context, guard.Call) (string, error) {
					sent.Add(1)
					return "", errors.New("lost")
				})
				var all sync.WaitGroup
				for range 50 {
					all.Go(func() { _ = try(t, tool, tt.call) })
				}
				all.Wait()
				require.EqualValues(t, tt.sent, sent.Load())
			}
		})
	}
}

func TestKeysFollowSessionAndIntent(t *testing.T) {
	key := func(session string, c guard.Call) string {
		var s spy
		require.NoError(t, try(t, guard.Keys{Session: session}.Guard(s.tool), c))
		return s.calls[0].Key
	}
	first := key("s1", ticket("checkout", "Errors"))
	require.NotEmpty(t, first)
	require.Equal(t, first, key("s1", ticket(" Checkout", "In other words")))
	require.NotEqual(t, first, key("s1", ticket("search", "Errors")))
	require.NotEqual(t, first, key("s2", ticket("checkout", "Errors")))
	require.NotEqual(t, key("", ticket("a", "")), key("", ticket("a", "")))
	require.Empty(t, key("s1", read()))
}

func TestAMisspeltIdentityLosesNoWrite(t *testing.T) {
	sent := 0
	tool := guard.Keys{}.Guard(func(context.Context, guard.Call) (string, error) { sent++; return "", nil })
	for _, service := range []string{"checkout", "billing", "checkout"} {
		_, err := tool(t.Context(), guard.Call{Write: true, Identity: []string{"servce"}, Args: map[string]any{"service": service}})
		require.NoError(t, err)
	}
	require.Equal(t, 2, sent)
}

func TestKeysRepeatTheFirstAttempt(t *testing.T) {
	s := spy{fails: []error{status(422), status(503)}}
	tool := guard.Keys{Session: "s"}.Guard(s.tool)
	require.NoError(t, try(t, tool, ticket("a", "invalid"), ticket("a", "mended"), ticket("a", "reworded")))
	result, err := tool(t.Context(), ticket("a", "once more"))
	require.NoError(t, err)
	require.Equal(t, "result 3", result)

	var titles []any
	for _, c := range s.calls {
		titles = append(titles, c.Args["title"])
	}
	require.Equal(t, []any{"invalid", "mended", "mended"}, titles)
}

func TestLoops(t *testing.T) {
	a, b := read("metric", "errors"), read("metric", "latency")
	for name, tt := range map[string]struct {
		loops guard.Loops
		calls []guard.Call
		sent  int
	}{
		"same":          {calls: []guard.Call{a, a, a}, sent: 2},
		"nudged window": {calls: []guard.Call{read("start", "now-5m"), read("start", "now-6m"), read("start", "now-7m")}, sent: 2},
		"reworded":      {calls: []guard.Call{ticket("a", "x"), ticket("A", "y"), ticket("a", "z")}, sent: 2},
		"alternating":   {calls: []guard.Call{a, b, a, b, a, b}, sent: 4},
		"paging":        {calls: []guard.Call{read("page", "1"), read("page", "2"), read("page", "3")}, sent: 3},
		"no reason":     {guard.Loops{NeedReason: true}, []guard.Call{a, a}, 1},
		"a reason":      {guard.Loops{NeedReason: true}, []guard.Call{read(), read(), read("reason", "partial"), read("reason", "more")}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			var s spy
			err := try(t, tt.loops.Guard(s.tool), tt.calls...)
			require.Len(t, s.calls, tt.sent)
			require.Equal(t, tt.sent < len(tt.calls), errors.Is(err, guard.ErrBlocked) || errors.Is(err, guard.ErrNoReason))
		})
	}
}

func TestLoopsPointOutAnUnchangedResult(t *testing.T) {
	tool := guard.Loops{}.Guard(func(context.Context, guard.Call) (string, error) { return "[]", nil })
	first, _ := tool(t.Context(), read())
	second, _ := tool(t.Context(), read())
	require.Equal(t, "[]", first)
	require.Contains(t, second, "Do not repeat")
}

func TestRetry(t *testing.T) {
	const s = time.Second
	lost := errors.New("connection reset")
	limited := &guard.StatusError{Status: 429, RetryAfter: 7 * s}
	spent := &guard.StatusError{Status: 429, Body: `{"error": {"code": "insufficient_quota"}}`}
	write, keyed := ticket("a", ""), ticket("a", "")
	keyed.Key = "k"
	type calls = []guard.Call
	type at = []time.Duration

	for name, tt := range map[string]struct {
		fails []error
		calls calls
		sent  at
		err   error
	}{
		"a read backs off":          {[]error{lost, status(503)}, calls{read()}, at{0, s, 3 * s}, nil},
		"a read gives up":           {[]error{lost, lost, lost}, calls{read()}, at{0, s, 3 * s}, lost},
		"Retry-After":               {[]error{limited}, calls{read()}, at{0, 7 * s}, nil},
		"another tool need not":     {[]error{limited}, calls{write, read()}, at{0, 0}, nil},
		"a permanent error":         {[]error{status(400)}, calls{read(), read()}, at{0}, guard.ErrBlocked},
		"a spent quota":             {[]error{spent}, calls{read()}, at{0}, spent},
		"mended arguments":          {[]error{status(400)}, calls{read(), read("q", "x")}, at{0, s}, nil},
		"a write is not retried":    {[]error{lost}, calls{keyed}, at{0}, guard.ErrUnconfirmed},
		"a 5xx confirms nothing":    {[]error{status(504)}, calls{write}, at{0}, guard.ErrUnconfirmed},
		"no repeat without a key":   {[]error{lost}, calls{write, ticket("a", "reworded")}, at{0}, guard.ErrBlocked},
		"a repeat with a key":       {[]error{lost}, calls{keyed, keyed}, at{0, s}, nil},
		"a declined write may wait": {[]error{limited}, calls{write, write}, at{0, 7 * s}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tool, start := spy{fails: tt.fails}, time.Now()
				require.ErrorIs(t, try(t, guard.Retry{Backoff: s}.Guard(tool.tool), tt.calls...), tt.err)
				var sent at
				for _, when := range tool.times {
					sent = append(sent, when.Sub(start))
				}
				require.Equal(t, tt.sent, sent)
			})
		})
	}
}

func TestRetryDoesNotWaitPastTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := spy{fails: []error{&guard.StatusError{Status: 503, RetryAfter: time.Minute}}}, time.Now()
		work, _, stop := guard.Deadline{}.Start(t.Context())
		defer stop()
		_, err := guard.Retry{}.Guard(s.tool)(work, read())
		require.ErrorIs(t, err, guard.ErrBlocked)
		require.Zero(t, time.Since(start))
	})
}

func TestDeadlineLeavesTimeToEscalate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		work, wrapUp, stop := guard.Deadline{}.Start(t.Context())
		defer stop()
		<-work.Done()
		require.Equal(t, 36*time.Second, time.Since(start))
		require.Equal(t, guard.ErrOutOfTime, context.Cause(work))
		<-wrapUp.Done()
		require.Equal(t, 44100*time.Millisecond, time.Since(start))

		user, leave := context.WithCancel(t.Context())
		work, wrapUp, stop = guard.Deadline{}.Start(user)
		defer stop()
		leave()
		require.Error(t, work.Err())
		require.NoError(t, wrapUp.Err())
	})
}

func TestTokensBlockALargeRequest(t *testing.T) {
	var s spy
	tool := guard.Tokens{Context: 100}.Guard(s.tool)
	require.NoError(t, try(t, tool, read("q", strings.Repeat("x", 300))))
	require.ErrorIs(t, try(t, tool, read("q", strings.Repeat("x", 500))), guard.ErrBlocked)
}

func TestClipKeepsTextWholeAndShort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, tokens := rapid.String().Draw(t, "text"), rapid.IntRange(3, 20).Draw(t, "tokens")
		clipped := guard.Clip{Tokens: tokens}.Text(text)
		require.True(t, utf8.ValidString(clipped))
		require.LessOrEqual(t, len(clipped), 4*tokens)
		require.Equal(t, len(text) <= 4*tokens, clipped == text)
	})
}

func TestSendNeverResends(t *testing.T) {
	var dropped atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/drop" {
			dropped.Add(1)
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	bare := func(client *http.Client, req *http.Request) (string, error) {
		resp, err := client.Do(req)
		if err == nil {
			err = resp.Body.Close()
		}
		return "", err
	}
	// arrivals sends one request on a reused connection that then drops.
	arrivals := func(send func(*http.Client, *http.Request) (string, error), method, body string) int64 {
		for _, path := range []string{"/", "/drop"} {
			req, err := http.NewRequest(method, server.URL+path, strings.NewReader(body))
			require.NoError(t, err)
			req.Header.Set("Idempotency-Key", "k")
			_, err = send(server.Client(), req)
			require.Equal(t, path == "/drop", err != nil)
		}
		return dropped.Swap(0)
	}
	require.EqualValues(t, 2, arrivals(bare, "GET", ""))
	require.EqualValues(t, 1, arrivals(guard.Send, "GET", ""))
	require.EqualValues(t, 1, arrivals(guard.Send, "POST", ""))
	require.EqualValues(t, 1, arrivals(guard.Send, "POST", "{}"))
}

type replier http.Response

func (r *replier) RoundTrip(*http.Request) (*http.Response, error) { return (*http.Response)(r), nil }

func TestSendReadsRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for header, want := range map[string]time.Duration{
			"3": 3 * time.Second, "0.5": 500 * time.Millisecond, "soon": 0, "-1": 0, "NaN": 0, "1e300": 1e9 * time.Second,
			time.Now().Add(time.Minute).UTC().Format(http.TimeFormat): time.Minute,
		} {
			client := &http.Client{Transport: &replier{StatusCode: 429, Header: http.Header{"Retry-After": {header}}, Body: http.NoBody}}
			req, err := http.NewRequest("GET", "http://127.0.0.1/", nil)
			require.NoError(t, err)
			_, err = guard.Send(client, req)
			require.Equal(t, &guard.StatusError{Status: 429, RetryAfter: want}, err, header)
		}
	})
}
