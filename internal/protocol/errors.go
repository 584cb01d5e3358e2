package protocol

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/limits"
)

var errTooLong = fmt.Errorf("the agent's reply passed the limit of %d MiB", limits.AnswerBytes>>20)

// failure is an error that the agent reported under a status of success.
func failure(v gjson.Result) error {
	if message := v.Get("[message,error.message].0"); message.Type == gjson.String {
		v = message
	}
	return errors.New("the agent reported an error: " + excerpt(v.String()))
}

func unfinished(state, why string) error {
	return fmt.Errorf("the agent left the job %s: %s", excerpt(state), excerpt(why))
}

// misfit explains a reply that holds no answer, with the setting that would fit it.
func misfit(e event) error {
	advice := guess(e.Result)
	switch start := strings.TrimSpace(e.data); {
	case advice != "":
	case strings.HasPrefix(start, "<"):
		advice = "it is a web page; point agent.url at the agent's API"
	case start != "" && e.Type != gjson.JSON:
		advice = `if that is the answer, set agent.protocol.answer to "."`
	default:
		advice = "set agent.protocol.answer to the path of the answer"
	}
	return fmt.Errorf("%w: no answer in %s; %s", ErrShape, excerpt(e.data), advice)
}

// guess names the setting that would read a reply, if one suggests itself.
func guess(v gjson.Result) string {
	for _, sign := range [][2]string{{"choices", "openai-chat"}, {"output.0.type", "openai-responses"}, {"jsonrpc", "a2a"}, {"runId", "ag-ui"}} {
		if v.Get(sign[0]).Exists() {
			return "try agent.protocol: " + sign[1]
		}
	}
	for _, under := range []string{"", "data.", "result.", "output.", "message.", "messages.-1."} {
		for _, name := range []string{"answer", "reply", "response", "output", "text", "content", "delta", "token", "result", "message"} {
			if v.Get(strings.Replace(under, "-1", "@reverse.0", 1)+name).Str != "" {
				return "try agent.protocol: {answer: " + under + name + "}"
			}
		}
	}
	return ""
}

// excerpt makes the start of a text fit in one line of a message. It cuts
// between words, so that no credential is left half hidden.
func excerpt(text string) string {
	const most = 200
	if len(text) > most {
		text = text[:strings.LastIndexAny(text[:most], " \n\",")+1] + "..."
	}
	if text = strings.Join(strings.Fields(inHeader(text)), " "); text == "" {
		return "(nothing)"
	}
	return text
}
