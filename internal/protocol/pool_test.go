//go:build unix

package protocol

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

const ok = "HTTP/1.1 200 OK\r\nContent-Length: 15\r\n\r\n" + `{"answer":"ok"}`

// A rawServer answers each request as it is told, on real sockets.
type rawServer struct {
	url             string
	conns, requests atomic.Int32
	last            atomic.Pointer[net.Conn]
}

func serveRaw(t testing.TB, reply func(request int32) (text string, hangUp bool)) *rawServer {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	s := &rawServer{url: "http://" + l.Addr().String()}
	serve := func(c net.Conn) {
		defer c.Close()
		for r := bufio.NewReader(c); ; {
			req, err := http.ReadRequest(r)
			if err != nil {
				return
			}
			_, _ = io.Copy(io.Discard, req.Body)
			text, hangUp := reply(s.requests.Add(1))
			if fmt.Fprint(c, text); hangUp {
				return
			}
		}
	}
	go func() {
		for c, err := l.Accept(); err == nil; c, err = l.Accept() {
			s.conns.Add(1)
			s.last.Store(&c)
			go serve(c)
		}
	}()
	return s
}

// converse sends a message after each gap. The client's clock is fake.
func converse(t *testing.T, s *rawServer, between func(*web), gaps ...time.Duration) (errs []error) {
	synctest.Test(t, func(t *testing.T) {
		agent, err := New(Spec{}, Target{URL: s.url})
		require.NoError(t, err)
		defer agent.Close()
		for _, gap := range gaps {
			time.Sleep(gap)
			_, err := agent.Send(t.Context(), Message{Headers: [][2]string{{"Idempotency-Key", "k"}}})
			if errs = append(errs, err); between != nil {
				between(agent.(*web))
			}
		}
	})
	return errs
}

func TestAConnectionIsReusedOnlyWhenThatIsSafe(t *testing.T) {
	for name, c := range map[string]struct {
		reply string
		gaps  []time.Duration
		conns int32
	}{
		"kept":                {ok, []time.Duration{0, probation, 0, 0}, 1},
		"not proven yet":      {ok, []time.Duration{0, 0, 0}, 3},
		"idle for long":       {ok, []time.Duration{0, maxIdle, maxIdle}, 3},
		"after an error":      {"HTTP/1.1 500 Oops\r\nContent-Length: 0\r\n\r\n", []time.Duration{0, probation, probation}, 3},
		"told to close":       {"HTTP/1.0" + ok[8:], []time.Duration{0, probation, probation}, 3},
		"more than one reply": {ok + ok, []time.Duration{0, probation, probation}, 3},
	} {
		s := serveRaw(t, func(int32) (string, bool) { return c.reply, false })
		converse(t, s, nil, c.gaps...)
		require.Equal(t, []int32{c.conns, int32(len(c.gaps))}, []int32{s.conns.Load(), s.requests.Load()}, name)
	}
}

func TestAServerThatClosesAnIdleConnectionIsNotBlamed(t *testing.T) {
	s := serveRaw(t, func(int32) (string, bool) { return ok, false })
	closeIdle := func(w *web) {
		if s.requests.Load() > 1 {
			_ = (*s.last.Load()).Close()
			_ = w.idle[0].socket.Read(func(fd uintptr) bool { return !quiet(fd) }) // until the close arrives
		}
	}
	require.Equal(t, make([]error, 4), converse(t, s, closeIdle, 0, probation, 0, 0))
	require.Equal(t, []int32{3, 4}, []int32{s.conns.Load(), s.requests.Load()})
}

func TestAKeptConnectionHangsUpWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := serveRaw(t, func(n int32) (string, bool) {
		if n == 1 {
			return ok, false
		}
		cancel()
		return "", false
	})
	agent, err := New(Spec{}, Target{URL: s.url})
	require.NoError(t, err)
	defer agent.Close()
	_, err = agent.Send(ctx, Message{})
	require.NoError(t, err)
	agent.(*web).proven, agent.(*web).idle[0].parked = true, time.Now().Add(time.Hour) // however slow the machine
	_, err = agent.Send(ctx, Message{})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, []int32{1, 2}, []int32{s.conns.Load(), s.requests.Load()})
}

func TestAMessageLostOnAKeptConnectionIsNotSentAgain(t *testing.T) {
	s := serveRaw(t, func(n int32) (string, bool) { return map[bool]string{true: ok}[n%2 == 1], n%2 == 0 })
	errs := converse(t, s, nil, 0, probation, probation, probation)
	require.ErrorIs(t, errs[1], ErrUnsent)
	require.ErrorContains(t, errs[3], "with no reply", "from then on, each loss is the agent's own")
	require.EqualValues(t, 4, s.requests.Load())
}

// BenchmarkSend includes the server's share, which is about as large.
func BenchmarkSend(b *testing.B) {
	agent, err := New(Spec{}, Target{URL: serveRaw(b, func(int32) (string, bool) { return ok, false }).url})
	require.NoError(b, err)
	defer agent.Close()
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	m := Message{Text: "Errors are up on checkout-k3f9x2. Find out why and file a ticket.", Headers: [][2]string{{"X-Session-Id", "1"}}}
	for b.Loop() {
		if _, err := agent.Send(ctx, m); err != nil {
			b.Fatal(err)
		}
	}
}
