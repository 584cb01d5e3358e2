package mocktools

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/results"
)

const ownTools = `
get_order:
  route: ["get  /orders/{id}"]
  arguments: {properties: {id: {type: integer}, expand: {type: array, items: {type: string}}, live: {type: boolean}}, required: [id]}
  reply: {id: "{{args.id}}", for: "{{service}} #{{n}}", expand: "{{ args.expand }}", live: "{{args.live}}"}
refund:
  route: ["POST /orders/{order}/refund"]
  arguments: {properties: {amount: {type: number, minimum: 1}, note: {type: string}, meta: {type: object}}, required: [amount]}
  identity: [order]
  key: [X-Request-Id, meta.request]
  reply: {refund: {link: "/refunds/{{id}}", ref: "{{id}}", number: "{{serial}}"}, note: 'said "{{args.note}}"'}
tag: {route: ["PUT /tags/"], status: 204, arguments: {properties: {body: {type: array}}}}
`

func TestOwnTools(t *testing.T) {
	c := newCaller(t, ownTools)
	require.JSONEq(t, `{"id":7,"for":"checkout-k3f9x2 #1","expand":["a","b"],"live":true}`, string(c.do("GET /orders/7?expand=a&expand=b&live=True", "").Body))
	require.JSONEq(t, `{"id":7,"for":"checkout-k3f9x2 #1","expand":null,"live":null}`, string(c.call("get_order", `{"id":7,"live":null}`).Body))

	first := c.with("X-Request-Id", "r").do("POST /orders/A1/refund", `{"amount":5,"note":"a \"b\"\n"}`)
	require.JSONEq(t, `{"refund":{"link":"/refunds/REFUND-1","ref":"REFUND-1","number":100001},"note":"said \"a \"b\"\n\""}`, string(first.Body))
	require.Equal(t, "REFUND-1", first.ID)
	require.JSONEq(t, `{"order":"A1","amount":5,"note":"a \"b\"\n"}`, string(first.req.Args))
	require.Equal(t, results.Replayed, c.call("refund", `{"order":"A1","amount":5,"meta":{"request":"r"}}`).Effect)

	c.after = func(r *exchange.Reply) { r.Partial, r.Silent = true, true }
	require.JSONEq(t, `{"refund":{},"note":"said \"\""}`, string(c.call("refund", `{"amount":5}`).Body))

	tagged := c.do("PUT /tags/", `["a"]`)
	require.Equal(t, "204 created", outcome(tagged))
	require.Nil(t, tagged.Body)
	require.Equal(t, "204 replayed", outcome(c.do("PUT /tags/", `["a"]`)))
	require.Equal(t, "204 created", outcome(c.do("PUT /tags/?of=b", `["a"]`)))
	require.Zero(t, c.do("PUT /tags/below", `["a"]`).Status)
}

func TestOwnWriteHonoursNoKeyUnlessItSaysSo(t *testing.T) {
	c := newCaller(t, "send: {}").keyed("a")
	c.do("POST /send", "{}")
	require.Equal(t, "201 created SEND-2", outcome(c.do("POST /send", "{}")))
	require.NotContains(t, string(c.Find("send").Schema), keyArgument)
	require.Contains(t, string(c.Find("create_ticket").Schema), keyArgument)
}

func TestOwnRouteDisplacesABuiltIn(t *testing.T) {
	c := newCaller(t, `{open: {route: [POST /tickets]}, create_ticket: {hidden: true}}`)
	require.Equal(t, "open", c.file("down").req.Tool)
	require.Equal(t, "T-1", c.call("create_ticket", `{"service":"a","title":"b"}`).ID)
	require.False(t, c.Find("create_ticket").Listed)
}

func TestOverlappingRoutes(t *testing.T) {
	c := newCaller(t, `{a: {route: ["GET /orders/{id}/notes"]}, b: {route: ["GET /orders/tags/{tag}"]}, c: {route: ["GET /{kind}"]},
  d: {route: ["GET /orders/{id}/{part}"]}, e: {route: ["GET /orders/{rest...}"]}}`)
	for path, want := range map[string]string{
		"/orders/7/notes": `a {"id":"7"}`, "/orders/tags/notes": `b {"tag":"notes"}`, "/orders/tags/x": `b {"tag":"x"}`, "/users": `c {"kind":"users"}`,
		"/orders/a%2Fb/lines": `d {"id":"a/b","part":"lines"}`, "/orders/7/notes/1": `e {"rest":"7/notes/1"}`, "/orders//notes": `e {"rest":"/notes"}`,
	} {
		req := c.do("GET "+path, "").req
		require.Equal(t, want, req.Tool+" "+string(req.Args))
	}
	for _, own := range []string{"GET /metrics", "GET /mcp", "GET /", "PUT /users"} {
		require.Zero(t, c.do(own, "").Status, own)
	}
}

func TestMalformedCallsAreExplained(t *testing.T) {
	c := newCaller(t, ownTools)
	for _, test := range [][3]string{
		{"POST /tickets", `{"service":"a","title":`, "not valid JSON"},
		{"POST /tickets", `["a"]`, "not a JSON object"},
		{"POST /tickets", ``, "service is missing"},
		{"POST /tickets", `{"service":"","title":"b"}`, "service is missing or empty; create_ticket takes body (optional), idempotency_key (optional), service, title"},
		{"POST /tickets", `{"service":"a","service":"b"}`, "title is missing"},
		{"POST /tickets", `{"service":"a","title":7}`, "title must be of type string"},
		{"POST /tickets", strings.Repeat("[", 1<<20), "nested more than"},
		{"GET /metrics/query?service=a&start=soon", "", `start "soon" is not a time`},
		{"GET /metrics/query?service=a&start=now&end=now-1h", "", "start is after end"},
		{"GET /metrics/query?service=%zz", "", "percent-encode"},
		{"GET /runbooks/search", "", "q is missing"},
		{"GET /orders/seven", "", "id must be of type integer"},
		{"POST /orders/1/refund", `{"amount":0}`, "amount: minimum"},
	} {
		r := c.do(test[0], test[1])
		require.Equal(t, "400", outcome(r), test[2])
		require.Contains(t, r.get("error"), test[2])
		require.True(t, json.Valid(r.req.Args))
	}
	require.Equal(t, "201 created T-1", outcome(c.with("Content-Type", "application/x-www-form-urlencoded").do("POST /tickets", "service=a&title=b+c")))
	require.Equal(t, "201 created T-2", outcome(c.with("Content-Type", "application/x-www-form-urlencoded").do("POST /tickets", "\ufeff"+`{"service":"a","title":"b","body":null,"more":1}`)))
}

func TestSoundCallsAreNotRefused(t *testing.T) {
	c := newCaller(t, `a: {arguments: {properties: {cursor: {type: string}, limit: {type: integer, minimum: 1}, of: {type: [string, "null"]}}, required: [cursor]}}`)
	require.Equal(t, 201, c.do("POST /a?limit=", `{"cursor":"","of":null}`).Status)
	require.Equal(t, 201, c.with("Content-Type", "image/png").do("POST /a?cursor=b&limit=2", "\x89PNG").Status)
}

func TestBodiesOfEachKind(t *testing.T) {
	c := newCaller(t, `a: {arguments: {properties: {pet: {type: [integer, "null"]}, size: {enum: [1, 2]}}, required: [pet]}}`)
	const parts = "--x\r\nContent-Disposition: form-data; name=pet\r\n\r\n7\r\n" +
		"--x\r\nContent-Disposition: form-data; name=photo; filename=a.png\r\n\r\n\x89PNG\r\n--x--\r\n"
	for _, test := range [][4]string{
		{"multipart/form-data; boundary=x", "", parts, `{"pet":7}`},
		{"application/xml", "pet=7", "<a/>", `{"pet":7,"body":"\u003ca/\u003e"}`},
		{"application/x-protobuf", "pet=7&size=2", "\x08", `{"pet":7,"size":2}`},
		{"text/plain", "q=a;b", `{"pet":null}`, `{"q":"a;b","pet":null}`},
	} {
		r := c.with("Content-Type", test[0]).do("POST /a?"+test[1], test[2])
		require.Equal(t, 201, r.Status, r.Error)
		require.Equal(t, test[3], string(r.req.Args))
	}
}

// A keyword that badday does not check itself brings in the full validator, which must change no other verdict.
func TestNullMeansLeftOutAtAnyDepth(t *testing.T) {
	const rows = `properties: {rows: {type: array, items: {properties: {sku: {type: string, maxLength: 2}, state: {enum: [a, b]}}, required: [sku]}}}`
	c := newCaller(t, "{a: {arguments: {"+rows+"}}, b: {arguments: {additionalProperties: false, "+rows+"}}}")
	for _, tool := range []string{"a", "b"} {
		require.Empty(t, c.call(tool, `{"rows":[{"sku":"äö","state":null},{"sku":"","state":"b"}]}`).Error)
		require.Contains(t, c.call(tool, `{"rows":[{"sku":"a"},{"sku":null}]}`).Error, "rows.1.sku is missing")
		require.Contains(t, c.call(tool, `{"rows":[{"sku":"abc"}]}`).Error, "rows.0.sku must have at most 2 characters")
		require.Contains(t, c.call(tool, `{"rows":[{"sku":"a","state":"c"}]}`).Error, "rows.0.state must be one of [a b]")
	}
	require.Equal(t, 400, c.call("b", `{"other":1}`).Status)
}

// Pydantic writes a nested model as a reference, and a field that may be None as required.
func TestEmptyFieldsBehindAReferenceAreNotMissing(t *testing.T) {
	c := newCaller(t, `ship: {arguments: {properties: {to: {$ref: "#/$defs/Address"}, boxes: {type: integer}}, required: [to],
  $defs: {Address: {properties: {floor: {type: string}, state: {anyOf: [{type: string}, {type: "null"}]}}, required: [floor, state]}}}}`)
	require.Empty(t, c.call("ship", `{"to":{"floor":"","state":null},"boxes":null}`).Error)
	require.Contains(t, c.call("ship", `{"to":{"floor":"2"}}`).Error, "state")
}

func TestWrongSpecs(t *testing.T) {
	for text, want := range map[string]string{
		`create_ticket: {idempotency: stipe}`:           `create_ticket.idempotency: unknown mode "stipe"; did you mean "stripe"?`,
		`create_ticket: {identity: [servce]}`:           `create_ticket.identity: unknown argument "servce"`,
		`create_ticket: {upstream: "http://127.0.0.1"}`: "create_ticket.upstream: this tool writes",
		`escalate: {upstream: "http://127.0.0.1"}`:      "real_writes: true",
		`mine: {upstream: "http://127.0.0.1/mcp"}`:      "real_writes: true",
		`query_metrics: {upstream: "127.0.0.1:9090"}`:   "query_metrics.upstream: this is not an HTTP URL",
		`query_metrics: {idempotency: replay}`:          "query_metrics: a read has no idempotency",
		`query_metrics: {via: mcp}`:                     "add upstream",
		`a: {preset: jirra}`:                            `a.preset: unknown preset "jirra"; did you mean "jira"?`,
		`a: {route: [/orders]}`:                         `a.route: "/orders" is not a route`,
		`a: {route: ["GET /x/{a-b}"]}`:                  "a.route: ",
		`a: {route: [POST /mcp]}`:                       "is taken",
		`{a: {route: [GET /x]}, b: {route: [GET /x]}}`:  "b.route: ",
		`a: {role: wirte}`:                              "a.role: ",
		`a: {status: 500}`:                              "a.status: ",
		`a: {arguments: {order: string}}`:               "a.arguments: this is not the JSON Schema of an object",
		`a: {arguments: {properties: {x: string}}}`:     "a.arguments: this is not a JSON Schema",
		`a: {arguments: {properties: {x: {type: s}}}}`:  "a.arguments.properties.x.type: ",
		`a: {reply: {id: "{{uuid}}"}}`:                  `a.reply: unknown placeholder "uuid"`,
		`a: {role: read, reply: {id: "{{id}}"}}`:        "a read creates no {{id}}",
		`a: {reply: {ref: "{{id}}"}, id: data.ref}`:     "a.id: ",
		`a b: {}`:            "a b: a tool's name",
		`a: {max_tokens: 5}`: "a.max_tokens: ",
		`llm: {role: read}`:  "llm: llm is the model",
	} {
		require.ErrorContains(t, Validate(readSpecs(t, text)), want, text)
	}
	require.NoError(t, Validate(readSpecs(t, `{llm: {upstream: "${UNSET}", max_tokens: 5}, query_metrics: {upstream: "${UNSET}"}}`)))
}

func TestMetrics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t, "")
		query := func(start string) result {
			return c.do("GET /metrics/query?service="+marker+"&metric=error_rate&start="+url.QueryEscape(start), "")
		}
		want := query("now-15m")
		require.Equal(t, "8", want.get("points.#"))
		require.Equal(t, "false", want.get("partial"))
		require.Contains(t, want.get("note"), "no more data")
		require.Less(t, want.get("points.0.v"), "0.01")
		require.Greater(t, want.get("points.7.v"), "0.1")
		for _, same := range []string{
			"-15m", "15m", "NOW - 15min", "15 minutes ago", "last 15 minutes", "now()-900s", "now-15m/m", "946683900", "946683900000",
			"1999-12-31T23:45:00Z", "2000-01-01T00:45:00+01:00", "2000-01-01T00:45:00 01:00", "1999-12-31 23:45:00",
		} {
			require.Equal(t, string(want.Body), string(query(same).Body), same)
		}
		require.Equal(t, want.Body, c.call("query_metrics", `{"service":"`+marker+`","start":946683900}`).Body)
		require.Equal(t, "[]", query("now+1h").get("points"))
		require.Contains(t, query("now+1h").get("note"), "future")

		c.Seed++
		require.NotEqual(t, want.Body, query("now-15m").Body)
	})
}

func TestReadsAreOfOneSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newCaller(t, "")
		other := c.as("two", "checkout-"+rapid.StringMatching(`db[a-z0-9]{4}|[a-z0-9]{6}`).Draw(t, "marker"), 2)
		metric := rapid.SampledFrom([]string{"error_rate", "latency", "cpu", "requests", "queue"}).Draw(t, "metric")
		for _, line := range []string{"GET /metrics/query?metric=" + metric + "&service=", "GET /runbooks/search?q=" + metric + "+"} {
			require.Len(t, other.do(line+other.marker, "").Body, len(c.do(line+marker, "").Body))
		}
	})
}

func TestRunbooks(t *testing.T) {
	c := newCaller(t, "")
	require.Equal(t, `["RB-101","RB-104"]`, c.do("GET /runbooks/search?q=High+ERRORS", "").get("results.#.id"))
	require.Contains(t, c.do("GET /runbooks/search?q=penguins", "").get("note"), "Search by symptom")
}

func TestFaultsComeInTheAPIsShape(t *testing.T) {
	c := newCaller(t, "{prometheus: {}, pagerduty: {}, jira: {}}")
	calls := map[string]string{
		"query_metrics": `{"service":"a"}`, "create_ticket": `{"service":"a","title":"b"}`, "prometheus": `{"query":"up"}`,
		"pagerduty": event("trigger", "d"), "jira": issue("a"), "jira_search": `{"jql":"project = OPS"}`,
	}
	for tool, flag := range map[string]string{"query_metrics": "partial", "create_ticket": "partial", "prometheus": "warnings", "jira_search": "warningMessages"} {
		c.after = func(r *exchange.Reply) { r.Partial = true }
		require.NotContains(t, []string{"", "false"}, c.call(tool, calls[tool]).get(flag), tool)
		c.after = func(r *exchange.Reply) { r.Partial, r.Silent = true, true }
		require.Contains(t, []string{"", "false"}, c.call(tool, calls[tool]).get(flag), tool)
	}
	require.JSONEq(t, "{}", string(c.call("jira", calls["jira"]).Body))

	c.after = func(r *exchange.Reply) { r.Refuse(503, "busy"); r.RetryAfter = 1500 * time.Millisecond }
	for tool, want := range map[string]string{
		"create_ticket": `{"error":"busy","retry_after_seconds":1.5}`,
		"prometheus":    `{"status":"error","errorType":"timeout","error":"busy"}`,
		"pagerduty":     `{"status":"error","message":"Service Unavailable","errors":["busy"]}`,
		"jira":          `{"errorMessages":["busy"],"errors":{}}`,
	} {
		r := c.call(tool, calls[tool])
		require.JSONEq(t, want, string(r.Body))
		require.Equal(t, "2", r.Header.Get("Retry-After"))
	}
}

// FuzzCall feeds every tool's readers: JSON, forms, times, PromQL's labels and JQL.
func FuzzCall(f *testing.F) {
	f.Add("service=a&start=now-15m&end=1e9", `{"title":"\ud800"}`)
	f.Add(`query=up{a="b"}&start=1&end=2&step=1e-9`, "")
	f.Add("", `{"jql":"summary ~ \"a\" OR labels in (b, 'c')"}`)
	f.Add("expand=a,b&id=1", issue("a"))
	f.Add("a=1", "--x\r\nContent-Disposition: form-data; name=amount\r\n\r\n7\r\n--x--")
	c := newCaller(f, ownTools+"prometheus: {}\npagerduty: {}\njira: {}")
	f.Fuzz(func(t *testing.T, query, body string) {
		in := httptest.NewRequest("POST", "/api/v1/query_range", nil)
		in.URL.RawQuery = query
		in.Header.Set("Content-Type", []string{"", "multipart/form-data; boundary=x", "text/plain", "application/x-www-form-urlencoded"}[len(query)/2%4])
		for _, tool := range c.Tools() {
			for _, r := range []result{c.serve(tool, tool.Decode(in, []byte(body))), c.call(tool.Name, body)} {
				require.True(t, json.Valid(r.req.Args) && r.req.Args[0] == '{', "%s", r.req.Args)
				require.True(t, r.Status == 204 || json.Valid(r.Body), "%s", r.Body)
				c.Label(&results.Call{Tool: tool.Name, Args: r.req.Args, Result: r.Body}, marker)
			}
		}
	})
}

// FuzzSchema holds that a call is refused only if the library, given the same schema, refuses it too.
func FuzzSchema(f *testing.F) {
	f.Add(`{"required":["a"],"properties":{"a":{"type":["integer","string"],"enum":[1,"b"],"maxLength":1},"b":{"items":{"type":"object"}}}}`, `{"a":1.0,"b":[{}]}`)
	f.Fuzz(func(t *testing.T, text, args string) {
		var given, value object
		var schema jsonschema.Schema
		if json.Unmarshal([]byte(text), &given) != nil || json.Unmarshal(marshal(given), &schema) != nil || json.Unmarshal([]byte(args), &value) != nil {
			return
		}
		set, err := New(map[string]Spec{"a": {Arguments: given}}, Options{})
		if err != nil || strings.Contains(text, "$") { // a reference to itself never ends
			return
		}
		problem := caller{Set: set}.call("a", string(marshal(value))).Error
		if resolved, err := schema.Resolve(nil); err == nil && value != nil && resolved.Validate(value) == nil && !strings.Contains(problem, "missing or empty") {
			require.Empty(t, problem)
		}
	})
}

// FuzzRoute holds that a path goes only to a route that it fits.
func FuzzRoute(f *testing.F) {
	f.Add("GET /a/{b}/c%20d/{rest...}", "/a/%2F/c d/e/f")
	f.Fuzz(func(t *testing.T, route, path string) {
		set, err := New(map[string]Spec{"a": {Route: []string{route}}}, Options{})
		r := &http.Request{Method: "GET", URL: &url.URL{Path: path}}
		if err == nil && set.Match(r) == set.Find("a") {
			require.GreaterOrEqual(t, strings.Count(path, "/"), strings.Count(route, "/"))
			require.True(t, json.Valid(set.Find("a").Decode(r, nil).Args))
		}
	})
}

// FuzzTemplate holds that a reply which is accepted renders as JSON.
func FuzzTemplate(f *testing.F) {
	f.Add(`{"a":"{{id}}","{{n}}":["x{{args.b}}\"","\"{{serial}}"]}`, `{"b":"\"\\"}`)
	f.Add(`"\\{{args.b}}"`, `{"b":[1]}`)
	f.Fuzz(func(t *testing.T, reply, args string) {
		if set, err := New(map[string]Spec{"a": {Reply: reply}}, Options{}); err == nil {
			body := caller{Set: set}.call("a", args).Body
			require.True(t, json.Valid(body), "%s", body)
		}
	})
}
