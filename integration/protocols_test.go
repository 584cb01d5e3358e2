package integration

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/badday/badday/internal/protocol"
)

// converse holds two turns with an agent that echoes, and one on which it fails.
// The agent counts the user's messages that it can see.
func converse(t *testing.T, spec protocol.Spec, url string, remembers bool) {
	agent, err := protocol.New(spec, protocol.Target{URL: url})
	require.NoError(t, err)
	defer agent.Close()
	m := protocol.Message{Session: uuid.NewString()}
	for m.Turn, m.Text = range []string{`Errors are "up"`, "Still ünwell"} {
		answer, err := agent.Send(t.Context(), m)
		require.NoError(t, err, "%+v", spec)
		want := "You said: " + m.Text
		if remembers {
			want += fmt.Sprintf(" (%d)", m.Turn+1)
		}
		require.Equal(t, want, answer.Text)
		require.Equal(t, spec.Stream, answer.FirstOutput > 0)
		m.History = append(m.History, protocol.Said{Prompt: m.Text, Answer: answer.Text})
	}
	m.Text = "fail"
	_, err = agent.Send(t.Context(), m)
	require.ErrorContains(t, err, "on purpose")
}

func echoA2A(asTask bool) a2asrv.AgentExecutorFunc {
	return func(_ context.Context, c *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
		return func(yield func(a2a.Event, error) bool) {
			said := c.Message.Parts[0].Text()
			status := func(state a2a.TaskState, text string) a2a.Event {
				return a2a.NewStatusUpdateEvent(c, state, a2a.NewMessageForTask(a2a.MessageRoleAgent, c, a2a.NewTextPart(text)))
			}
			task, first := a2a.NewSubmittedTask(c, c.Message), a2a.NewArtifactEvent(c, a2a.NewTextPart("You said: "))
			events := []a2a.Event{task, status(a2a.TaskStateWorking, "Thinking"), first,
				a2a.NewArtifactUpdateEvent(c, first.Artifact.ID, a2a.NewTextPart(said)), a2a.NewStatusUpdateEvent(c, a2a.TaskStateCompleted, nil)}
			if said == "fail" {
				events = []a2a.Event{task, status(a2a.TaskStateFailed, "on purpose")}
			} else if !asTask {
				events = []a2a.Event{a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart("You said: "+said))}
			}
			for _, event := range events {
				if !yield(event, nil) {
					return
				}
			}
		}
	}
}

func TestA2AOnItsOfficialSDK(t *testing.T) {
	for _, asTask := range []bool{false, true} {
		agent := a2asrv.NewHandler(echoA2A(asTask))
		for preset, handler := range map[string]http.Handler{"a2a": a2asrv.NewJSONRPCHandler(agent), "a2a-0.3": a2av0.NewJSONRPCHandler(agent)} {
			server := httptest.NewServer(handler)
			t.Cleanup(server.Close)
			converse(t, protocol.Spec{Preset: preset}, server.URL, false)
			converse(t, protocol.Spec{Preset: preset, Stream: true}, server.URL, false)
		}
	}
}

// protocolsProgram gives a program of the virtualenv for testdata/protocols,
// whose packages cannot share one with the examples'.
func protocolsProgram(t *testing.T, name string) string {
	return tool(t, filepath.Join(cache, "protocols", "bin", name))
}

// serveProtocol starts a Python server in a copy of testdata/protocols.
func serveProtocol(t *testing.T, program string, args ...string) (url string) {
	dir, addr := t.TempDir(), freePort(t)
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/protocols")))
	host, port, _ := strings.Cut(addr, ":")
	offline := []string{"LANGGRAPH_CLI_NO_ANALYTICS=1", "LANGGRAPH_NO_VERSION_CHECK=true", "LANGSMITH_TRACING=false", "LANGSMITH_API_KEY=", "LANGCHAIN_API_KEY="}
	start(t, dir, offline, protocolsProgram(t, program), append(args, "--host", host, "--port", port)...)
	awaitPort(t, addr)
	return "http://" + addr
}

func TestAGUIOnItsOfficialSDK(t *testing.T) {
	t.Parallel()
	converse(t, protocol.Spec{Preset: "ag-ui", Stream: true}, serveProtocol(t, "uvicorn", "ag_ui_server:app"), true)
}

func TestOpenAIPresetsOnTheSDKsTypes(t *testing.T) {
	t.Parallel()
	url := serveProtocol(t, "uvicorn", "openai_server:app")
	for _, preset := range []string{"openai-chat", "openai-responses"} {
		converse(t, protocol.Spec{Preset: preset}, url, true)
		converse(t, protocol.Spec{Preset: preset, Stream: true}, url, true)
	}
}

func TestLangGraphOnItsDevelopmentServer(t *testing.T) {
	t.Parallel()
	url := serveProtocol(t, "langgraph", "dev", "--no-browser", "--no-reload")
	converse(t, protocol.Spec{Preset: "langgraph"}, url, true)
	converse(t, protocol.Spec{Preset: "langgraph", Stream: true}, url, true)
}
