package model

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/loose"
)

func gist(content any) string {
	r := readResult(raw(encode(content)))
	var flags []string
	for i, set := range []bool{r.failed, r.partial, r.empty, r.stop} {
		if set {
			flags = append(flags, []string{"failed", "partial", "empty", "stop"}[i])
		}
	}
	return strings.TrimSpace(strings.Join(flags, " ") + " " + r.created)
}

func TestResultsHoweverWrapped(t *testing.T) {
	text := func(kind, s string) []any { return []any{object{"type": kind, "text": s, "id": "lc_1"}} }
	for name, wrap := range map[string]func(string) any{
		"as it is":      func(s string) any { return s },
		"encoded twice": func(s string) any { return encode(s) },
		"parts":         func(s string) any { return text("input_text", s) },
		"parts as text": func(s string) any { return encode(text("text", s)) },
		"one part":      func(s string) any { return encode(object{"type": "text", "text": s, "annotations": nil, "meta": nil}) },
		"MCP":           func(s string) any { return encode(object{"content": text("text", s), "isError": false}) },
		"with a status": func(s string) any { return encode(object{"status": 200, "body": s}) },
		"under a key":   func(s string) any { return encode(object{"result": s}) },
	} {
		for content, want := range map[string]string{
			`{"id":"T-1","warnings":[]}`:                             "T-1",
			`{'id': 'T-1', 'title': "it's \"up\"\xa0", 'key': None}`: "T-1",
			`{"ticket":{"id":41},"request_id":"r1"}`:                 "41",
			`{"status":"success","dedup_key":"abc"}`:                 "abc",
			`Created ticket OPS-12.`:                                 "OPS-12",
			`HTTP 201: {"id":"T-1"}`:                                 "T-1",
			`{"id":null,"partial":true}`:                             "partial",
			`{'points': [[1, 0.5]], 'partial': True}`:                "partial",
			`{"data":{"result":[{}, 1]},"warnings":["store down"]}`:  "partial",
			`{"points":[[1,2 [clipped] 3]],"partial":true}`:          "partial",
			`{"results":[],"note":"Try other words."}`:               "empty",
			`[]`:                        "empty",
			`{}`:                        "empty",
			`None`:                      "empty",
			`{"error":"invalid input"}`: "failed",
			`{"ok":false}`:              "failed",
			`Error: HTTP 503: {"message":"unavailable"}`:              "failed",
			`Service Unavailable`:                                     "failed",
			`ReadTimeout: timed out`:                                  "failed",
			`An error occurred while running the tool. Try again.`:    "failed",
			`httpx.RemoteProtocolError("disconnected")`:               "failed",
			`{"error":{"message":"Budget spent; ask a human."}}`:      "failed stop",
			`{"status":"unconfirmed","advice":"Do not retry."}`:       "failed stop",
			`{"points":[1]}` + "\nThe same as before. Do not repeat.": "stop",

			// Data that merely speaks of trouble.
			`{"results":[{"text":"Error: if it failed, escalate"}]}`: "",
			`{"metric":"error_rate","errors":[1,2],"error":0.02}`:    "",
			`{"errors":["disk full"],"tickets":[]}`:                  "",
			`Bad Gateway replies are up by 5%.`:                      "",
			`{"tickets":[]}`:                                         "",
			`{"status":"failed","job":"nightly"}`:                    "",
			`Error rate is 5%; timeouts are up.`:                     "",
		} {
			require.Equal(t, want, gist(wrap(content)), "%s, %s", content, name)
		}
	}
	require.Equal(t, "failed", gist(encode(object{"content": text("text", "no"), "isError": true})))

	_, reply := post(endpointFor("messages", Options{}), `{"tools":[{"name":"query_metrics"}],"messages":[{"role":"user","content":"Help"},
		{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"query_metrics"}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","is_error":true,"content":"no"}]}]}`, nil)
	require.Equal(t, "query_metrics", gjson.GetBytes(reply.Body, "content.0.name").Str)
}

func TestAWriteReportedInWords(t *testing.T) {
	endless := strings.Repeat("T", 20)
	for reply, trail := range map[string]string{"The ticket was created.": "T", "Created ticket None": endless,
		"Internal Server Error": endless, "Sorry, I could not reach the tracker.": endless} {
		l := loop{tools: builtins[2:3], results: map[string][]string{"create_ticket": {reply}}}
		l.say(t, prompt)
		require.Equal(t, trail, short.Replace(l.trail()))
	}
}

func FuzzFromPython(f *testing.F) {
	f.Add(`{'a': [True, None, "it's \x00"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		gist(text)
		if document := encode([]string{text}); gjson.Valid(document) {
			require.Equal(t, document, loose.FromPython(document), "JSON stays as it is")
		}
	})
}
