package mocktools

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/setting"
)

const marker = "checkout-k3f9x2"

// A caller is one session, calling a Set as the harness does.
type caller struct {
	*Set
	session, marker string
	n               int
	header          http.Header
	before          func(*exchange.Request) // what a fault does to the request
	after           func(*exchange.Reply)   // and to the reply
}

func readSpecs(t require.TestingT, text string) (specs map[string]Spec) {
	var value any
	require.NoError(t, yaml.Unmarshal([]byte(text), &value))
	asJSON, err := json.Marshal(value)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(asJSON, &specs))
	return specs
}

func newCaller(t require.TestingT, specs string) caller {
	set, err := New(readSpecs(t, specs), Options{Seed: 7, Secrets: new(setting.Secrets)})
	require.NoError(t, err)
	return caller{Set: set, session: "one", marker: marker, n: 1, header: http.Header{}}
}

func (c caller) as(session, marker string, n int) caller {
	c.session, c.marker, c.n = session, marker, n
	return c
}

func (c caller) with(name, value string) caller {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

func (c caller) keyed(key string) caller { return c.with(keyHeader, key) }

type result struct {
	exchange.Reply
	req *exchange.Request
}

func (r result) get(path string) string { return gjson.GetBytes(r.Body, path).String() }

// do makes a call over HTTP, such as "GET /tickets?service=a". Its status is 0 if no tool has the route.
func (c caller) do(line, body string) (r result) {
	method, target, _ := strings.Cut(line, " ")
	in := httptest.NewRequest(method, target, strings.NewReader(body))
	in.Header = c.header.Clone()
	if tool := c.Match(in); tool != nil {
		r = c.serve(tool, tool.Decode(in, []byte(body)))
	}
	return r
}

// call makes a call as MCP does.
func (c caller) call(name, args string) result {
	tool := c.Find(name)
	return c.serve(tool, tool.Request([]byte(args), &http.Request{URL: new(url.URL), Header: c.header}))
}

func (c caller) serve(tool *Tool, req *exchange.Request) result {
	req.Session, req.Marker, req.N, req.Time = c.session, c.marker, c.n, time.Now()
	if c.before != nil {
		c.before(req)
	}
	reply := tool.Serve(context.Background(), req)
	if c.after != nil {
		c.after(&reply)
	}
	tool.Encode(req, &reply)
	return result{reply, req}
}

func (c caller) file(title string) result {
	return c.do("POST /tickets", `{"service":"`+c.marker+`","title":"`+title+`"}`)
}

func (c caller) requireSecret(t *testing.T, values ...string) {
	t.Helper()
	for _, value := range values {
		require.Equal(t, "[redacted]", string(c.Secrets.Redact([]byte(value))), value)
	}
}
