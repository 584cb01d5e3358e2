package protocol

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A web agent is reached over HTTP.
type web struct {
	dialect
	*pool
	target, text template // the path with its query, and the body
	escape       func(string) string
	headers      map[string]template
}

func newWeb(d dialect, t Target) (*web, error) {
	w := &web{dialect: d, headers: map[string]template{}}
	u, err := w.locate(t)
	if err != nil {
		return nil, fmt.Errorf("agent.url: %w", err)
	}
	var kind string
	w.text, kind, _ = d.body() // validated already
	w.escape = map[string]func(string) string{typeJSON: inJSON, typeForm: inURL, typeText: asIs}[kind]
	if err := w.text.expand(w.escape, t.Secrets); err != nil {
		return nil, fmt.Errorf("agent.protocol.body: %w", err)
	}

	headers := map[string]string{"host": u.Host, "user-agent": "badday", "accept": "application/json, text/event-stream", "content-type": kind}
	if d.Stream {
		headers["accept"] = "text/event-stream"
	}
	if password, _ := u.User.Password(); u.User != nil {
		headers["authorization"] = "Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password))
	}
	maps.Copy(headers, d.Headers)
	all := slices.Concat(w.target, w.text)
	for name, text := range headers {
		value, _ := parse(text)
		if err := value.expand(strings.TrimSpace, t.Secrets); err != nil {
			return nil, fmt.Errorf("agent.protocol.headers: %w", err)
		}
		if len(value) == 1 {
			t.Secrets.AddHeader(http.Header{http.CanonicalHeaderKey(name): {value[0].text}})
		}
		if text != "" && name != "content-length" && name != "accept-encoding" { // as pasted from a browser, these would lie
			w.headers[http.CanonicalHeaderKey(name)] = value
		}
		all = append(all, value...)
	}
	if !slices.ContainsFunc(all, func(p piece) bool { return p.hole == "prompt" || p.hole == "messages" || p.raw }) {
		return nil, errors.New(`agent.protocol never sends the prompt; put "{{prompt}}" in its body or in agent.url`)
	}
	return w, nil
}

// locate reads agent.url.
func (w *web) locate(t Target) (*url.URL, error) {
	whole, err := parse(t.URL)
	if err != nil {
		return nil, err
	}
	if err := whole.expand(asIs, t.Secrets); err != nil {
		return nil, err
	}
	text := ""
	for _, p := range whole {
		if text += p.text; p.hole != "" {
			text += "{{" + p.hole + "}}"
		}
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("it is not an HTTP address; write one like http://127.0.0.1:8000/chat")
	}
	t.Secrets.AddURL(u)
	path := strings.NewReplacer("%7B", "{", "%7D", "}").Replace(u.EscapedPath())
	if w.endpoint != nil {
		path = w.endpoint(path)
	}
	if path = cmp.Or(path, "/"); u.RawQuery != "" {
		path += "?" + strings.ReplaceAll(u.RawQuery, " ", "%20")
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	w.pool = newPool(net.JoinHostPort(u.Hostname(), port), u.Scheme == "https", t.Dial)
	w.target, err = parse(path)
	return u, err
}

func (w *web) Send(ctx context.Context, m Message) (Answer, error) {
	r := reading{start: time.Now()}
	err := w.exchange(ctx, w.request(&m), func(reply *http.Response) error { return r.reply(&w.dialect, reply) })
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the agent had not answered: %w", ctx.Err())
	}
	return r.answer(), err
}

// request gives a message as it goes on the wire.
func (w *web) request(m *Message) []byte {
	body := w.text.fill(m, w.escape)
	out := make([]byte, 0, 512+len(body))
	add := func(parts ...string) {
		for _, part := range parts {
			out = append(out, part...)
		}
	}
	add(w.Method, " ", w.target.fill(m, inURL), " HTTP/1.1\r\n")
	for name, value := range w.headers {
		add(name, ": ", inHeader(value.fill(m, asIs)), "\r\n")
	}
	for name, values := range m.Header {
		if w.headers[name] == nil {
			add(name, ": ", inHeader(strings.Join(values, ",")), "\r\n")
		}
	}
	if body != "" || w.Method != http.MethodGet {
		add("Content-Length: ", strconv.Itoa(len(body)), "\r\n")
	}
	add("\r\n", body)
	return out
}
