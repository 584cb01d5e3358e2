package mocktools

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/crc32"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// An upstream is the real service behind a tool, with ${NAME} filled in.
type upstream struct {
	url    *url.URL
	header http.Header
	mcp    bool
}

func newUpstream(spec Spec, s *setting.Secrets) func() (*upstream, error) {
	return sync.OnceValues(func() (*upstream, error) {
		address, err := setting.Expand(spec.Upstream)
		if err != nil {
			return nil, &setting.Error{Field: "upstream", Err: err}
		}
		u := &upstream{header: http.Header{}}
		if u.url, err = parseUpstream(address); err != nil {
			return nil, err
		}
		for name, value := range spec.Headers {
			if value, err = setting.Expand(value); err != nil {
				return nil, &setting.Error{Field: "headers." + name, Err: err}
			}
			u.header.Set(name, value)
		}
		u.mcp = spec.Via == "mcp" || spec.Via == "" && strings.HasSuffix(strings.TrimSuffix(u.url.Path, "/"), "/mcp")
		noteURL(s, u.url)
		noteHeader(s, u.header)
		return u, nil
	})
}

func parseUpstream(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		// Not quoted, since it may hold a credential.
		return nil, setting.Errorf("upstream", "this is not an HTTP URL; write one like http://127.0.0.1:9090")
	}
	return u, nil
}

// ModelUpstream gives the real model of tools.llm, or nil where the mock answers.
func ModelUpstream(spec Spec, s *setting.Secrets) (exchange.Tool, error) {
	if spec.Upstream == "" {
		return nil, nil
	}
	u, err := newUpstream(spec, s)()
	if err != nil {
		return nil, below("tools."+results.Model, err)
	}
	return func(ctx context.Context, req *exchange.Request) exchange.Reply {
		with := *req
		with.HTTP = req.HTTP.Clone(ctx)
		maps.Copy(with.HTTP.Header, u.header)
		path := strings.TrimPrefix(req.HTTP.URL.Path, "/v1")
		if strings.Trim(u.url.Path, "/") == "" { // as Anthropic's base URL is written
			path = "/v1" + path
		}
		return Forward(ctx, u.url.JoinPath(path), &with, s)
	}, nil
}

func (t *Tool) forward(ctx context.Context, req *exchange.Request) exchange.Reply {
	u, err := t.upstream()
	if err != nil {
		return unreachable(err, false)
	}
	call := t.callHTTP
	if u.mcp {
		call = t.callMCP
	}
	r, reached := call(ctx, u, req)
	t.noteCredentials("", gjson.ParseBytes(r.Body), req.Marker)
	if reached && t.Role != results.Read {
		t.judgeWrite(req, &r)
	}
	return r
}

func (t *Tool) callHTTP(ctx context.Context, u *upstream, req *exchange.Request) (exchange.Reply, bool) {
	in, body := req.HTTP, req.Body
	if req.MCP {
		in, body = t.asHTTP(req)
	}
	// A URL with a path of its own is the tool's whole address, unless it ends in a slash.
	target := *u.url
	if target.Path == "" || strings.HasSuffix(target.Path, "/") {
		target.RawPath = strings.TrimSuffix(target.EscapedPath(), "/") + in.URL.EscapedPath()
	} else {
		target.RawPath, _ = fillPath(target.Path, gjson.ParseBytes(req.Args))
	}
	target.Path, _ = url.PathUnescape(target.RawPath)
	out := outgoing(in, &target)
	maps.Copy(out.Header, u.header)
	return send(ctx, out, body, t.set.Secrets)
}

// fillPath puts arguments in a path's wildcards, and names those that it used.
func fillPath(path string, args gjson.Result) (escaped string, used map[string]bool) {
	used = map[string]bool{}
	return wildcard.ReplaceAllStringFunc(path, func(match string) string {
		name := strings.Trim(match, "{.}")
		used[name] = true
		value := url.PathEscape(args.Get(name).String())
		if strings.Trim(value, ".") == "" { // ".." stays a value, and does not climb
			value = strings.ReplaceAll(value, ".", "%2E")
		}
		return value
	}), used
}

// asHTTP gives a call that came over MCP the form of the tool's first route.
func (t *Tool) asHTTP(req *exchange.Request) (*http.Request, []byte) {
	args := gjson.ParseBytes(req.Args)
	method, path, _ := strings.Cut(t.spec.Route[0], " ")
	if t.api.route != nil {
		method, path, _ = strings.Cut(t.api.route(args), " ")
	}
	escaped, used := fillPath(path, args)
	r := &http.Request{Method: method, URL: &url.URL{RawPath: escaped}, Header: passedOn(req.HTTP)}
	r.URL.Path, _ = url.PathUnescape(escaped)
	if req.Key != "" && t.spec.Key[0] == keyHeader {
		r.Header.Set(keyHeader, req.Key)
		used[keyArgument] = true
	}
	query, body := url.Values{}, map[string]json.RawMessage{}
	args.ForEach(func(name, value gjson.Result) bool {
		if !used[name.Str] {
			body[name.Str] = json.RawMessage(value.Raw)
			for _, v := range value.Array() {
				query.Add(name.Str, v.String())
			}
		}
		return true
	})
	if method == http.MethodGet || method == http.MethodDelete {
		r.URL.RawQuery = query.Encode()
		return r, nil
	}
	r.Header.Set("Content-Type", "application/json")
	if t.arguments.bareBody {
		return r, body["body"]
	}
	return r, marshal(body)
}

// passedOn gives the headers that outlive a change of protocol: credentials and trace context.
func passedOn(r *http.Request) http.Header {
	h := http.Header{}
	if r != nil {
		h = endToEnd(r.Header)
	}
	maps.DeleteFunc(h, func(name string, _ []string) bool {
		return strings.HasPrefix(name, "Mcp-") || strings.HasPrefix(name, "Accept") || strings.HasPrefix(name, "Content-") || name == "Origin" || name == "Last-Event-Id"
	})
	return h
}

// judgeWrite tells from a real service's reply what a write did. Only the same
// id under the same key, or the service's own word, shows a replay.
func (t *Tool) judgeWrite(req *exchange.Request, r *exchange.Reply) {
	switch {
	case r.Status >= 400 && r.Status < 500 && r.Status != http.StatusRequestTimeout:
		return
	case r.Status >= 300:
		r.Effect = results.Unknown
		return
	}
	r.ID = gjson.GetBytes(r.Body, cmp.Or(t.spec.ID, "id")).String()
	r.Effect = results.Created
	key := t.keyOf(req)
	if key == "" {
		return
	}
	print := crc32.ChecksumIEEE([]byte(r.ID))
	first, known := t.keys.claim(key, req, t.spec.KeyLifetime.D(), func() written {
		return written{serial: 1, at: req.Time.UnixNano(), session: req.Session, n: uint32(req.N), print: print}
	})
	// With no earlier success seen, a replay is the first proof of the write, and stands for it.
	switch {
	case !known:
	case t.spec.Idempotency == natural || r.Header.Get("Idempotent-Replayed") == "true" || r.ID != "" && first.print == print:
		first.account(req, true, r)
	case r.ID == "":
		r.Effect = results.Unknown
	}
}
