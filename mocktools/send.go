package mocktools

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
)

// connectedKey holds, in a request's context, whether it has had a connection.
type connectedKey struct{}

var transport = sync.OnceValue(func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 0, 1024
	// Below the 2 to 5 s of common servers, so that no call meets a connection as it closes.
	t.IdleConnTimeout = time.Second
	// Go resends a GET, or a POST with an Idempotency-Key, when a reused connection
	// dies. It asks for the proxy before each attempt, so here a second is stopped.
	t.Proxy = func(r *http.Request) (*url.URL, error) {
		if r.Context().Value(connectedKey{}).(*atomic.Bool).Load() {
			return nil, errors.New("the connection was lost")
		}
		return http.ProxyFromEnvironment(r)
	}
	return t
})

// once sends a request, and never again. It also reports whether it may have reached the service.
func once(ctx context.Context, r *http.Request) (response *http.Response, reached bool, err error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err = transport().RoundTrip(r.WithContext(httptrace.WithClientTrace(context.WithValue(ctx, connectedKey{}, &connected), trace)))
	return response, connected.Load(), err
}

// send passes a request on to the target, and gives the reply: JSON as a Body,
// anything else as a Stream.
func (u *upstream) send(ctx context.Context, in *http.Request, target url.URL, body []byte) (r exchange.Reply, reached bool) {
	target.RawQuery = strings.Trim(target.RawQuery+"&"+in.URL.RawQuery, "&")
	if !strings.HasPrefix(target.Path, "/") {
		target.Path, target.RawPath = "/"+target.Path, ""
	}
	out := &http.Request{Method: in.Method, URL: &target, Header: endToEnd(in.Header)}
	delete(out.Header, "Accept-Encoding") // so that the transport unpacks what faults must read
	maps.Copy(out.Header, u.header)
	if len(body) > 0 {
		out.Body, out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	response, reached, err := once(ctx, out)
	if err != nil {
		return unreachable(err, reached), reached
	}
	u.secrets.AddHeader(response.Header)
	r = exchange.Reply{Status: response.StatusCode, Header: endToEnd(response.Header), Stream: response.Body}
	r.RetryAfter = parseWait(r.Header.Get("Retry-After"))
	kind, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	if !strings.HasSuffix(kind, "/json") && !strings.HasSuffix(kind, "+json") && response.ContentLength < 0 {
		return r, true
	}
	whole, err := io.ReadAll(io.LimitReader(response.Body, limits.RequestBytes))
	switch {
	case err != nil:
		_ = response.Body.Close()
		return unreachable(err, true), true
	case checkJSON(loose.View(whole)) == "":
		_ = response.Body.Close()
		r.Body, r.Stream = whole, nil
	default:
		r.Stream = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(whole), response.Body), response.Body}
	}
	return r, true
}

// parseWait reads a Retry-After header: seconds, or a date.
func parseWait(value string) time.Duration {
	if value == "" {
		return 0
	} else if until, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(until))
	}
	wait, _ := time.ParseDuration(value + "s")
	return max(0, wait)
}

func unreachable(err error, reached bool) exchange.Reply {
	if wrapped, ok := errors.AsType[*url.Error](err); ok { // its URL may hold a credential
		err = wrapped.Err
	}
	if reached {
		return refuse(http.StatusBadGateway, "the upstream gave no whole reply, and may have carried out the call: "+err.Error())
	}
	return refuse(http.StatusBadGateway, "the upstream could not be reached, so nothing was sent: "+err.Error())
}

// endToEnd copies a header without what belongs to one connection or one encoding.
func endToEnd(h http.Header) http.Header {
	out := make(http.Header, len(h))
	for name, values := range h {
		switch name {
		case "Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "Expect", "Content-Length":
		default:
			out[name] = values
		}
	}
	for name := range strings.SplitSeq(strings.Join(h["Connection"], ","), ",") {
		out.Del(strings.TrimSpace(name))
	}
	return out
}
