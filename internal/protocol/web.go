package protocol

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/badday/badday/setting"
)

// A web agent is reached over HTTP.
type web struct {
	dialect
	*pool
	head, content template // the request line with the headers, and the body
}

func newWeb(d dialect, t Target) (*web, error) {
	u, target, err := d.locate(t)
	if err != nil {
		return nil, fmt.Errorf("agent.url: %w", err)
	}
	content, kind, _ := d.body() // validated already
	if err := content.expand(t.Secrets); err != nil {
		return nil, fmt.Errorf("agent.protocol.body: %w", err)
	}
	headers, err := d.headers(u, kind, t.Secrets)
	if err != nil {
		return nil, fmt.Errorf("agent.protocol.headers: %w", err)
	}
	head := slices.Concat(template{{text: d.Method + " "}}, target, template{{text: " HTTP/1.1\r\n"}}, headers)
	if !slices.ContainsFunc(slices.Concat(head, content), func(p piece) bool { return p.hole == "prompt" || strings.HasPrefix(p.hole, "message") }) {
		return nil, errors.New(`agent.protocol never sends the prompt; put "{{prompt}}" in its body or in agent.url`)
	}
	return &web{d, newPool(u, t.Dial), head, content}, nil
}

// locate reads agent.url, and gives the template of its path and query too.
func (d dialect) locate(t Target) (*url.URL, template, error) {
	whole := template{{text: t.URL, escape: asIs}}
	if err := whole.expand(t.Secrets); err != nil {
		return nil, nil, err
	}
	u, err := url.Parse(whole[0].text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, nil, errors.New("it is not an HTTP address; write one like http://127.0.0.1:8000/chat")
	}
	t.Secrets.AddURL(u)
	path := withHoles(u.EscapedPath())
	if d.endpoint != nil {
		path = d.endpoint(path)
	}
	if path = cmp.Or(path, "/"); u.RawQuery != "" {
		path += "?" + strings.ReplaceAll(placeholder().ReplaceAllString(u.RawQuery, "{{$1}}"), " ", "%20")
	}
	target, err := parse(path, inURL)
	return u, target, err
}

// headers gives the lines of the headers that every message has.
func (d dialect) headers(u *url.URL, contentType string, secrets *setting.Secrets) (lines template, err error) {
	headers := map[string]string{"Host": u.Host, "User-Agent": "badday", "Accept": "application/json, text/event-stream", "Content-Type": contentType}
	if d.Stream {
		headers["Accept"] = "text/event-stream"
	}
	if password, _ := u.User.Password(); u.User != nil {
		headers["Authorization"] = "Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password))
	}
	maps.Copy(headers, d.Headers)
	for name, text := range headers {
		// As pasted from a browser, the last two would lie.
		if text == "" || name == "Content-Length" || name == "Accept-Encoding" {
			continue
		}
		value, _ := parse(inHeader(text), inHeader) // validated already
		if err := value.expand(secrets); err != nil {
			return nil, err
		}
		if len(value) == 1 {
			secrets.AddHeader(http.Header{name: {strings.TrimSpace(value[0].text)}})
		}
		lines = slices.Concat(lines, template{{text: name + ": "}}, value, template{{text: "\r\n"}})
	}
	return lines, nil
}

func (w *web) Send(ctx context.Context, m Message) (Answer, error) {
	r := reading{start: time.Now()}
	lingered, err := w.exchange(ctx, w.request(&m), func(reply *http.Response) error { return r.reply(&w.dialect, reply) })
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the agent had not answered: %w", ctx.Err())
	}
	r.Lingered = lingered
	return r.answer(), err
}

// request gives a message as it goes on the wire.
func (w *web) request(m *Message) []byte {
	body := w.content.fill(make([]byte, 0, 512), m)
	out := w.head.fill(make([]byte, 0, 400+len(body)), m)
	header := func(name, value string) {
		for _, part := range []string{name, ": ", value, "\r\n"} {
			out = append(out, part...)
		}
	}
	for _, h := range m.Headers {
		if w.Headers[h[0]] == "" {
			header(h[0], h[1])
		}
	}
	if len(body) > 0 || w.Method != http.MethodGet {
		header("Content-Length", strconv.Itoa(len(body)))
	}
	return append(append(out, "\r\n"...), body...)
}
