package scaffold

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

func load(t require.TestingT, agent Agent, tools []Tool) *scenarios.Scenario {
	text := Scenario(agent, tools)
	s, err := scenarios.Parse("badday.yaml", text)
	require.NoError(t, err, text)
	return s
}

func asJSON(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func save(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "api.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestPlainScenarioIsTheDefaultOne(t *testing.T) {
	want, err := scenarios.Load(scenarios.Default)
	require.NoError(t, err)
	got := load(t, Agent{Command: `python "my agent.py" # now`}, nil)
	require.Equal(t, `python "my agent.py" # now`, got.Agent.Command)
	got.Name, got.Agent = want.Name, want.Agent
	require.JSONEq(t, asJSON(want), asJSON(got))
	for _, agent := range []Agent{{}, {Command: "./agent"}} {
		require.Less(t, strings.Count(Scenario(agent, nil), "\n"), 15)
	}
}

func TestAChoiceOfBodiesRefusesNoneOfThem(t *testing.T) {
	tools, _, err := OpenAPI(save(t, `openapi: 3.1.0
paths: {/pay: {post: {operationId: pay, requestBody: {required: true, content: {application/json: {schema: {oneOf: [
  {properties: {card: {type: string}, amount: {type: integer}}, required: [card]},
  {properties: {iban: {type: string}, amount: {type: string}}, required: [iban]}]}}}}}}}`), nil)
	require.NoError(t, err)
	set, err := load(t, Agent{}, tools).Toolset(nil)
	require.NoError(t, err)
	for _, args := range []string{`{"card":"4242","amount":5}`, `{"iban":"DE02","amount":"5.00"}`} {
		require.Empty(t, set.Find("pay").Request([]byte(args), httptest.NewRequest(http.MethodPost, "/mcp", nil)).Malformed)
	}
}

func TestOpenAPI(t *testing.T) {
	tools, notes, err := OpenAPI("testdata/shop.yaml", nil)
	require.NoError(t, err)
	require.Len(t, notes, 2)
	require.Regexp(t, "taken for reads.*: searchOrders$", notes[1])
	require.Contains(t, notes[0], "cancel is served at DELETE /tools/cancel")
	s := load(t, Agent{}, tools)

	require.JSONEq(t, `{
		"description": "Refund an order: all of it, or {{part}}.", "role": "write", "status": 202,
		"route": ["POST /orders/{order_id}/refunds", "POST /v2/orders/{order_id}/refunds"],
		"identity": ["amount", "order_id"], "idempotency": "replay", "key": ["X-Idempotency-Key", "idempotency_key"],
		"arguments": {"type": "object", "required": ["amount", "order_id", "reason"], "properties": {
			"amount": {"type": "number"}, "day": {"type": "string"}, "memo": {}, "order_id": {"type": "string"}, "reason": {"type": "string"}}},
		"reply": {"success": true, "data": {"id": "{{serial}}", "amount": 1.5, "day": "2026-03-14", "memo": "memo", "reason": "{ {broken}}"}}
	}`, asJSON(s.Tools["refund_order"]))
	require.Equal(t, results.Read, s.Tools["searchOrders"].Role)
	require.JSONEq(t, `{"orders": [{"state": "no"}, {"state": "no"}]}`, asJSON(s.Tools["searchOrders"].Reply))
	require.Equal(t, "natural", s.Tools["delete_orders_order-id"].Idempotency)

	require.Equal(t, "refund_order", s.Goal.Tool)
	require.JSONEq(t, `{"steps": [{"tool": "searchOrders"}, {"tool": "refund_order", "creates": true}]}`, asJSON(s.Model))
	require.Len(t, s.Faults, 5)
}

func TestChosenTools(t *testing.T) {
	tools, _, err := OpenAPI("testdata/shop.yaml", []string{"searchOrders"})
	require.NoError(t, err)
	s := load(t, Agent{}, tools)
	require.Equal(t, "searchOrders", s.Goal.Tool)
	require.Nil(t, s.Checks.Duplicates)
	require.NotContains(t, s.Tools, "refund_order")

	_, _, err = OpenAPI("testdata/shop.yaml", []string{"searchOrder"})
	require.ErrorContains(t, err, `did you mean "searchOrders"?`)
}

const swagger = `{"swagger": "2.0", "basePath": "/api", "definitions": {"Pet": {"required": ["name"], "properties": {"id": {"type": "string"}, "name": {"type": "string"}}}},
"paths": {"/pets/{tag}.json": {"post": {"operationId": "findOrCreate", "parameters": [
	{"in": "body", "required": true, "schema": {"$ref": "#/definitions/Pet"}}, {"in": "query", "name": "dry", "type": "boolean"}],
	"responses": {"200": {"schema": {"$ref": "#/definitions/Pet"}}}}}}}`

func TestSwaggerAsItIsSaved(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swagger)
	require.NoError(t, err)
	for _, text := range []string{swagger, "\ufeff" + strings.ReplaceAll(swagger, "\n", "\r\n"), wide} {
		tools, _, err := OpenAPI(save(t, text), nil)
		require.NoError(t, err)
		require.JSONEq(t, `["write", "POST /api/pets/{tag}", "none", ["name", "tag"], "boolean", "{{id}}"]`,
			gjson.Get(asJSON(load(t, Agent{}, tools).Tools["findOrCreate"]), "[role,route.1,idempotency,arguments.required,arguments.properties.dry.type,reply.id]").Raw)
	}
}

func TestNoSoundCallIsRefused(t *testing.T) {
	const (
		v3     = "openapi: 3.1.0\nx-id: {type: integer}\npaths: {/a: {post: {operationId: a, %s}}}"
		v2     = "swagger: '2.0'\npaths: {/a: {post: {operationId: a, %s}}}"
		form   = "application/x-www-form-urlencoded"
		upload = "--x\r\nContent-Disposition: form-data; name=pet\r\n\r\n7\r\n--x\r\nContent-Disposition: form-data; name=f; filename=a\r\n\r\nPNG\r\n--x--"
	)
	body := func(kind, schema string) string {
		return "requestBody: {required: true, content: {" + kind + ": {schema: " + schema + "}}}"
	}
	for _, test := range []struct{ document, operation, query, kind, body string }{
		{v3, body("application/json", "{required: [v], properties: {v: {type: string, enum: [1, 2]}}}"), "", "", `{"v":"1"}`},
		{v3, body("application/json", `{required: [id], properties: {id: {$ref: "#/x-id", readOnly: true}}}`), "", "", `{}`},
		{v3, body("application/json", `{type: [array, "null"], items: {type: string}}`), "", "", `["a"]`},
		{v3, body(form, "{required: [items], properties: {items: {type: array}}}"), "", form, "items[0][price]=1"},
		{v3, body("multipart/form-data", "{required: [f, pet], properties: {f: {format: binary}, pet: {type: integer}}}"), "", "multipart/form-data; boundary=x", upload},
		{v3, "parameters: [{name: n, in: query, style: pipeDelimited, schema: {type: array, items: {type: integer}}}]", "n=1|2", "", ""},
		{v2, "parameters: [{name: f, in: formData, type: file, required: true}, {name: pet, in: formData, required: true}]", "", "multipart/form-data; boundary=x", upload},
	} {
		tools, _, err := OpenAPI(save(t, fmt.Sprintf(test.document, test.operation)), nil)
		require.NoError(t, err)
		set, err := load(t, Agent{}, tools).Toolset(nil)
		require.NoError(t, err)
		r := httptest.NewRequest("POST", "/a?"+test.query, nil)
		r.Header.Set("Content-Type", test.kind)
		require.Empty(t, set.Match(r).Decode(r, []byte(test.body)).Malformed, test.operation)
	}
}

func TestWrongDocuments(t *testing.T) {
	const start = "openapi: 3.1.0\npaths:\n  /a: "
	for text, want := range map[string]string{
		"":                                "is not an OpenAPI document",
		"name: a":                         "is not an OpenAPI document",
		"openapi: 3.1.0\npaths: [}\n":     "line 2",
		"openapi: 3.1.0":                  "describes no tools",
		start + `{$ref: "#/gone"}`:        "#/gone, which does not exist",
		start + `{$ref: "gone.yaml"}`:     "gone.yaml",
		start + `{$ref: "#/paths/~1a"}`:   "leads back to itself",
		start + `{$ref: "http://a.test"}`: "badday fetches nothing",
	} {
		_, _, err := OpenAPI(save(t, text), nil)
		require.ErrorContains(t, err, want)
	}
}

func TestMCP(t *testing.T) {
	type lookup struct {
		Email string `json:"email"`
	}
	type send struct {
		To      string `json:"to"`
		Subject string `json:"subject"`
		Key     string `json:"idempotency_key,omitempty"`
	}
	type sent struct {
		ID string `json:"message_id"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "mail"}, &mcp.ServerOptions{PageSize: 1})
	called := func() { t.Error("a tool was called") }
	mcp.AddTool(server, &mcp.Tool{Name: "lookup", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, *mcp.CallToolRequest, lookup) (_ *mcp.CallToolResult, _ any, _ error) {
			called()
			return
		})
	mcp.AddTool(server, &mcp.Tool{Name: "mail.send", Description: "Send a mail."},
		func(context.Context, *mcp.CallToolRequest, send) (_ *mcp.CallToolResult, _ sent, _ error) {
			called()
			return
		})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer site.Close()

	_, _, err := MCP(t.Context(), site.URL, nil, nil)
	require.ErrorContains(t, err, "--header")
	tools, notes, err := MCP(t.Context(), site.URL, http.Header{"Authorization": {"Bearer a"}}, nil)
	require.NoError(t, err)
	require.Len(t, notes, 1)
	s := load(t, Agent{}, tools)
	require.JSONEq(t, `["write", ["to"], "replay", ["idempotency_key"], {"message_id": "{{id}}"}, false]`,
		gjson.Get(asJSON(s.Tools["mail.send"]), "[role,identity,idempotency,key,reply,arguments.additionalProperties]").Raw)
	require.JSONEq(t, `{"steps": [{"tool": "lookup"}, {"tool": "mail.send", "creates": true}]}`, asJSON(s.Model))

	set, err := s.Toolset(nil)
	require.NoError(t, err)
	var listed []string
	for _, tool := range set.Tools() {
		if tool.Listed {
			listed = append(listed, tool.Name)
		}
	}
	require.Equal(t, []string{"escalate", "lookup", "mail.send"}, listed)
}

func TestTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.StringN(1, 200, -1), rapid.StringMatching(`(?i)null|no|~|1e3|\.inf|<<|[a: #\n"'*&!|>%@\[\]{},-]{1,6}`)).Draw(t, "text")
		spec := mocktools.Spec{Description: text, Route: []string{"POST /a"}, Role: results.Write, Reply: object{scalar(text).(string): []any{scalar(text)}}}
		require.Equal(t, spec, load(t, Agent{}, []Tool{{Name: "a", Spec: spec}}).Tools["a"])
	})
}

// FuzzOpenAPI holds that a document is refused, or gives a scenario that loads.
func FuzzOpenAPI(f *testing.F) {
	shop, err := os.ReadFile("testdata/shop.yaml")
	require.NoError(f, err)
	f.Add(strings.ReplaceAll(string(shop), "parts.json#/Order", "#/components/schemas/Refund"))
	f.Add(swagger)
	path := save(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		if tools, _, err := OpenAPI(path, nil); err == nil {
			load(t, Agent{}, tools)
		}
	})
}

// BenchmarkInit takes a document of so many operations to a scenario that has loaded.
func BenchmarkInit(b *testing.B) {
	shop, err := os.ReadFile("testdata/shop.yaml")
	require.NoError(b, err)
	_, components, _ := strings.Cut(string(shop), "components:")
	const body = `{content: {application/json: {schema: {$ref: "#/components/schemas/Refund"}}}}`
	for _, count := range []int{465, limits.Tools} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var document strings.Builder
			for i := range count {
				fmt.Fprintf(&document, "  /things%d/{id}/refunds: {post: {summary: Refund a thing., requestBody: %s, responses: {201: %[2]s}}}\n", i, body)
			}
			path := save(b, "openapi: 3.0.3\npaths:\n"+document.String()+"components:"+components)
			b.ReportAllocs()
			for b.Loop() {
				tools, _, err := OpenAPI(path, nil)
				require.NoError(b, err)
				load(b, Agent{}, tools)
			}
		})
	}
}
