package mocktools

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// An upstream is the real service behind a tool, with ${NAME} filled in.
type upstream struct {
	url     *url.URL
	header  http.Header
	mcp     bool
	secrets *setting.Secrets
}

func newUpstream(spec Spec, s *setting.Secrets) (*upstream, error) {
	address, err := setting.Expand(spec.Upstream)
	if err != nil {
		return nil, setting.Within("upstream", err)
	}
	u := &upstream{header: http.Header{}, secrets: s}
	if u.url, err = parseUpstream(address); err != nil {
		return nil, err
	}
	if password, _ := u.url.User.Password(); u.url.User != nil {
		(&http.Request{Header: u.header}).SetBasicAuth(u.url.User.Username(), password)
	}
	for name, value := range spec.Headers {
		if value, err = setting.Expand(value); err != nil {
			return nil, setting.Within("headers."+name, err)
		}
		u.header.Set(name, value)
	}
	u.mcp = spec.Via == "mcp" || spec.Via == "" && strings.HasSuffix(strings.TrimSuffix(u.url.Path, "/"), "/mcp")
	s.AddURL(u.url)
	s.AddHeader(u.header)
	return u, nil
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
	u, err := newUpstream(spec, s)
	if err != nil {
		return nil, setting.Within("tools."+results.Model, err)
	}
	return func(ctx context.Context, req *exchange.Request) exchange.Reply {
		path := strings.TrimPrefix(req.HTTP.URL.Path, "/v1")
		if strings.Trim(u.url.Path, "/") == "" { // as Anthropic's base URL is written
			path = "/v1" + path
		}
		s.AddURL(req.HTTP.URL)
		s.AddHeader(req.HTTP.Header)
		reply, _ := u.send(ctx, req.HTTP, *u.url.JoinPath(path), req.Body)
		return reply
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
	u.secrets.AddJSON(r.Body, t.isCredential, req.Marker)
	if reached && t.Role != results.Read && (t.inert == nil || !t.inert(loose.Parse(req.Args))) {
		t.judgeWrite(req, &r)
	}
	return r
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
	print := uint32(xxhash.Sum64String(r.ID))
	first, known := t.commit(req, t.keyOf(req), print)
	// With no earlier success seen, a replay is the first proof of the write, and stands for it.
	switch {
	case !known:
	case t.spec.Idempotency == natural || r.Header.Get("Idempotent-Replayed") == "true" || r.ID != "" && first.print == print:
		first.replayTo(req, r)
	case r.ID == "":
		r.Effect = results.Unknown
	}
	if t.searchable && r.Effect == results.Created { // or a mock search would deny it, and invite a second
		t.set.tickets.add(req, r.ID, first)
	}
}
