package mocktools

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/loose"
)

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
		target.RawPath, _ = fillPath(target.Path, loose.Parse(req.Args))
	}
	target.Path, _ = url.PathUnescape(target.RawPath)
	return u.send(ctx, in, target, body)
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
	args := loose.Parse(req.Args)
	method, path, _ := strings.Cut(t.spec.Route[0], " ")
	if t.route != nil {
		method, path, _ = strings.Cut(t.route(args), " ")
	}
	escaped, used := fillPath(path, args)
	r := &http.Request{Method: method, URL: &url.URL{RawPath: escaped}, Header: passedOn(req.HTTP)}
	r.URL.Path, _ = url.PathUnescape(escaped)
	// A name with a dash is a header's, unless it is an argument's.
	if req.Key != "" && strings.Contains(t.spec.Key[0], "-") && t.arguments.properties[t.spec.Key[0]] == nil {
		r.Header.Set(t.spec.Key[0], req.Key)
		used[keyArgument] = true
	}
	query, body := url.Values{}, map[string]json.RawMessage{}
	for name, value := range args.All() {
		if !used[name.Str] {
			body[name.Str] = json.RawMessage(value.Raw)
			for _, v := range value.Array() {
				query.Add(name.Str, v.String())
			}
		}
	}
	if method == http.MethodGet || method == http.MethodDelete {
		r.URL.RawQuery = query.Encode()
		return r, nil
	}
	r.Header.Set("Content-Type", "application/json")
	if t.arguments.property("body").is("array") {
		return r, body["body"]
	}
	return r, marshal(body)
}

// passedOn gives the headers that outlive a change of protocol: credentials and trace context.
func passedOn(r *http.Request) http.Header {
	h := endToEnd(r.Header)
	maps.DeleteFunc(h, func(name string, _ []string) bool {
		return strings.HasPrefix(name, "Mcp-") || strings.HasPrefix(name, "Accept") || strings.HasPrefix(name, "Content-") || name == "Origin" || name == "Last-Event-Id"
	})
	return h
}
