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
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/setting"
)

var transport = sync.OnceValue(func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 0, 1024
	// Below the 2 to 5 s of common servers, so that no call meets a connection as it closes.
	t.IdleConnTimeout = time.Second
	return t
})

// once is a RoundTripper that never sends a request twice. Go resends a GET, or
// a POST with an Idempotency-Key, when a reused connection dies, unless the
// request has a body that it cannot rewind.
func once(r *http.Request) (*http.Response, error) {
	r.GetBody = nil
	if r.Body == nil || r.Body == http.NoBody {
		r.Body = io.NopCloser(strings.NewReader(""))
	}
	return transport().RoundTrip(r)
}

// outgoing gives the request to send on, without its body.
func outgoing(in *http.Request, target *url.URL) *http.Request {
	u := *target
	u.RawQuery = strings.Trim(u.RawQuery+"&"+in.URL.RawQuery, "&")
	if !strings.HasPrefix(u.Path, "/") {
		u.Path, u.RawPath = "/"+u.Path, ""
	}
	out := &http.Request{Method: in.Method, URL: &u, Header: endToEnd(in.Header)}
	out.Header.Del("Accept-Encoding") // so that the transport unpacks what faults must read
	if password, _ := u.User.Password(); u.User != nil {
		out.SetBasicAuth(u.User.Username(), password)
	}
	return out
}

// send makes a request exactly once, and gives the reply: JSON as a Body, anything
// else as a Stream. It also reports whether the request may have reached the service.
func send(ctx context.Context, out *http.Request, body []byte, s *setting.Secrets) (r exchange.Reply, reached bool) {
	s.AddURL(out.URL)
	s.AddHeader(out.Header)
	var connected atomic.Bool
	out = out.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	out.Body, out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	if len(body) == 0 && out.Method != http.MethodGet {
		out.TransferEncoding = []string{"identity"} // or an empty body would go out chunked
	}
	response, err := once(out)
	if err != nil {
		return unreachable(err, connected.Load()), connected.Load()
	}
	s.AddHeader(response.Header)
	r = exchange.Reply{Status: response.StatusCode, Header: endToEnd(response.Header), Stream: response.Body}
	if wait, err := strconv.ParseFloat(r.Header.Get("Retry-After"), 64); err == nil {
		r.RetryAfter = time.Duration(wait * float64(time.Second))
	} else if until, err := http.ParseTime(r.Header.Get("Retry-After")); err == nil {
		r.RetryAfter = max(0, time.Until(until))
	}
	kind, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	if !strings.HasSuffix(kind, "/json") && !strings.HasSuffix(kind, "+json") && response.ContentLength < 0 {
		return r, true
	}
	whole, err := io.ReadAll(io.LimitReader(response.Body, limits.RequestBytes))
	switch {
	case err != nil:
		_ = response.Body.Close()
		return unreachable(err, true), true
	case checkJSON(whole) == "":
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

func unreachable(err error, reached bool) exchange.Reply {
	if wrapped, ok := errors.AsType[*url.Error](err); ok { // its URL may hold a credential
		err = wrapped.Err
	}
	if reached {
		return refuse(http.StatusBadGateway, "", "the upstream gave no whole reply, and may have carried out the call: "+err.Error())
	}
	return refuse(http.StatusBadGateway, "", "the upstream could not be reached, so nothing was sent: "+err.Error())
}

// endToEnd copies a header without what belongs to one connection or one encoding.
func endToEnd(h http.Header) http.Header {
	out := http.Header{}
	maps.Copy(out, h)
	for name := range strings.SplitSeq(strings.Join(h["Connection"], ",")+
		",Connection,Keep-Alive,Proxy-Connection,Proxy-Authorization,Te,Trailer,Transfer-Encoding,Upgrade,Expect,Content-Length", ",") {
		out.Del(strings.TrimSpace(name))
	}
	return out
}
