package protocol

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/badday/badday/setting"
)

func spec(t testing.TB, text string) (s Spec) {
	require.NoError(t, json.Unmarshal([]byte(text), &s))
	return s
}

// reach serves the handler, and gives an agent that talks to it at the path.
func reach(t testing.TB, s, path string, h http.HandlerFunc) Agent {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	agent, err := New(spec(t, s), Target{URL: server.URL + path})
	require.NoError(t, err)
	t.Cleanup(agent.Close)
	return agent
}

type heard struct {
	*http.Request
	body string
}

// listen gives an agent that answers at once, and what it last heard.
func listen(t testing.TB, s, path string) (Agent, <-chan heard) {
	got := make(chan heard, 1)
	return reach(t, s, path, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- heard{r, string(body)}
		fmt.Fprint(w, `{"answer":"ok"}`)
	}), got
}

func TestWhatEachProtocolSends(t *testing.T) {
	m := Message{Session: "s1", Marker: "db-1", N: 3, Turn: 1, Text: "hi", History: []Said{{"a", "b"}}, Headers: [][2]string{{"X-Session-Id", "s1"}}}
	const history = `[{"role":"user","content":"a"},{"role":"assistant","content":"b"},{"role":"user","content":"hi"}]`
	for _, c := range []struct{ spec, path, line, at, want string }{
		{`{}`, "/chat", "POST /chat", "@this", `{"message":"hi"}`},
		{`{"method":"put","body":{"in":["{{ service }} {{n}}.{{turn}}: {{prompt}}",2]}}`, "/c/{{session}}", "PUT /c/s1", "@this", `{"in":["db-1 3.2: hi",2]}`},
		{`{"body":"{\"n\": {{n}}, \"all\": \"{{messages}}\"}"}`, "", "POST /", "@this", `{"n":3,"all":` + history + `}`},
		{`{"preset":"openai-chat","body":{"model":"mine"}}`, "", "POST /v1/chat/completions", "@this", `{"model":"mine","stream":false,"messages":` + history + `}`},
		{`{"preset":"openai-responses","stream":true}`, "/api/v1/", "POST /api/v1/responses", "[stream,input]", `[true,` + history + `]`},
		{`{"preset":"a2a"}`, "/rpc", "POST /rpc", "[method,params.message.contextId,params.message.parts]", `["SendMessage","s1",[{"text":"hi"}]]`},
		{`{"preset":"a2a-0.3","stream":true}`, "/", "POST /", "[method,params.message.role]", `["message/stream","user"]`},
		{`{"preset":"ag-ui"}`, "/", "POST /", "[threadId,messages.#.id,tools]", `["s1",["s1-1","s1-2","s1-3"],[]]`},
		{`{"preset":"langgraph","body":{"assistant_id":"g"}}`, "", "POST /threads/s1/runs/wait", "[assistant_id,input.messages.#.content]", `["g",["hi"]]`},
	} {
		agent, got := listen(t, c.spec, c.path)
		_, _ = agent.Send(t.Context(), m)
		r := <-got
		require.Equal(t, c.line, r.Method+" "+r.RequestURI)
		require.JSONEq(t, c.want, gjson.Get(r.body, c.at).Raw)
		require.Equal(t, []string{"s1", typeJSON}, []string{r.Header.Get("X-Session-Id"), r.Header.Get("Content-Type")})
	}
}

var awkward = rapid.OneOf(rapid.String(), rapid.StringMatching(`("|'|\\|\r\n|&a=|#|\?|/|%2|\+| |\{\{session\}\}|\$\{HOME\}|\$\(echo x\)|;|é){1,8}`))

func TestAPromptStaysText(t *testing.T) {
	inBody, body := listen(t, `{"headers":{"X-Prompt":"<{{prompt}}>"},"body":{"q":"{{prompt}}"}}`, "/ask/x{{ prompt }}?q={{ prompt }}&z=1")
	inForm, form := listen(t, `{"headers":{"Content-Type":"application/x-www-form-urlencoded"},"body":{"q":"{{ prompt }}","z":1}}`, "/")
	rapid.Check(t, func(t *rapid.T) {
		text := awkward.Draw(t, "prompt")
		for _, agent := range []Agent{inBody, inForm} {
			_, err := agent.Send(context.Background(), Message{Text: text})
			require.NoError(t, err)
		}
		r, want := <-body, url.Values{"q": {text}, "z": {"1"}}
		require.Equal(t, object{"q": text}, gjson.Parse(r.body).Value())
		require.Equal(t, "/ask/x"+text, r.URL.Path)
		require.Equal(t, want, r.URL.Query())
		require.Equal(t, "<"+inHeader(text)+">", r.Header.Get("X-Prompt"))
		fields, err := url.ParseQuery((<-form).body)
		require.NoError(t, err)
		require.Equal(t, want, fields)
	})
}

func TestCredentialsAreSentAndRemembered(t *testing.T) {
	t.Setenv("TOKEN", "header-secret\n")
	t.Setenv("APP_SECRET", `body"secret`)
	var got heard
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got = heard{r, string(body)}
	}))
	var secrets setting.Secrets
	agent, err := New(spec(t, `{"headers":{"X-Api-Key":"${TOKEN}"},"body":{"q":"{{prompt}}","s":"${APP_SECRET}"}}`),
		Target{URL: strings.Replace(server.URL, "//", "//me:url-secret@", 1) + "?token=query-secret", Secrets: &secrets})
	require.NoError(t, err)
	_, _ = agent.Send(t.Context(), Message{})
	server.Close()
	_, password, _ := got.BasicAuth()
	sent := strings.Join([]string{got.Header.Get("X-Api-Key"), gjson.Get(got.body, "s").Str, password, got.FormValue("token")}, " ")
	require.Equal(t, `header-secret body"secret url-secret query-secret`, sent)
	require.NotContains(t, string(secrets.Redact([]byte(sent))), "secret")
}

func TestWrongSettings(t *testing.T) {
	for _, c := range [][3]string{
		{`{"preset":"agui"}`, "http://a", `did you mean "ag-ui"`},
		{`{"method":"PSOT"}`, "http://a", `did you mean "POST"`},
		{`{"body":{"q":"{{promt}}"}}`, "http://a", `did you mean "prompt"`},
		{`{"body":"{\"q\": {{prompt}}}"}`, "http://a", "each placeholder in quotes"},
		{`{"body":{"q":"hello"}}`, "http://a", "never sends the prompt"},
		{`{"headers":{"a b":"c"}}`, "http://a", "cannot name a header"},
		{`{"headers":{"a":"${BADDAY_UNSET}"}}`, "http://a", "export BADDAY_UNSET"},
		{`{"preset":"command","stream":true}`, "", "a command has no"},
		{`{"preset":"command"}`, "", "needs agent.command"},
		{`{}`, "localhost:8000", "not an HTTP address"},
	} {
		_, err := New(spec(t, c[0]), Target{URL: c[1]})
		require.ErrorContains(t, err, c[2])
	}
}

func TestHTTPS(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"answer":"ok"}`) }))
	defer server.Close()
	agent, err := New(Spec{}, Target{URL: server.URL})
	require.NoError(t, err)
	defer agent.Close()
	_, err = agent.Send(t.Context(), Message{})
	require.ErrorContains(t, err, "certificate")

	agent.(*web).tls.RootCAs = server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	answer, err := agent.Send(t.Context(), Message{})
	require.NoError(t, err)
	require.Equal(t, "ok", answer.Text)
}

func TestADialErrorStaysWrapped(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	agent, err := New(Spec{}, Target{URL: server.URL})
	require.NoError(t, err)
	_, err = agent.Send(t.Context(), Message{})
	var dial *net.OpError
	require.ErrorAs(t, err, &dial)
	require.Equal(t, "dial", dial.Op)
}

func TestEveryFormOfACredentialIsLearnt(t *testing.T) {
	var secrets setting.Secrets
	_, err := New(Spec{Headers: map[string]string{"Cookie": "sid=secret-1; a=b"}}, Target{URL: "http://secret-2@127.0.0.1:1/chat?sig=secret-3", Secrets: &secrets})
	require.NoError(t, err)
	require.NotContains(t, string(secrets.Redact([]byte("secret-1 secret-2 secret-3"))), "secret")
}

// Whatever the settings and the prompt, what goes on the wire is one whole request.
func FuzzRequests(f *testing.F) {
	f.Add("/a/{{ prompt }}?q={{n}}", "{{session}}", `{"all": "{{messages}}", "n": {{n}}}`, "a\r\n\r\nb")
	f.Add("?q={{prompt}}", typeForm, `q={{prompt}}`, "&=")
	f.Fuzz(func(t *testing.T, path, header, body, prompt string) {
		agent, err := New(Spec{Headers: map[string]string{"content-type": header}, Body: body}, Target{URL: "http://agent/" + path})
		if err != nil {
			return
		}
		wire := bufio.NewReader(bytes.NewReader(agent.(*web).request(&Message{Text: prompt})))
		req, err := http.ReadRequest(wire)
		require.NoError(t, err)
		_, err = io.Copy(io.Discard, req.Body)
		require.NoError(t, err)
		_, err = wire.Peek(1)
		require.ErrorIs(t, err, io.EOF)
	})
}
