package protocol

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// all is the path to a whole reply or event, which need not be JSON.
const all = "@this"

// path turns what users type, such as $.messages[-1].text, into gjson's syntax.
func path(typed string) string {
	typed = regexp.MustCompile(`\[(-?\d+)\]`).ReplaceAllString(strings.ReplaceAll(typed, "[*]", ".#"), ".$1")
	typed = regexp.MustCompile(`(^|\.)-1\b`).ReplaceAllString(typed, "$1@reverse.0")
	return cmp.Or(strings.TrimLeft(typed, "$."), all)
}

// byPaths reads the default protocol, and the user's own.
func (s Spec) byPaths() func(*reading, event) error {
	answer, escalated, failed := path(cmp.Or(s.Answer, "answer")), path(cmp.Or(s.Escalated, "escalated")), path(cmp.Or(s.Error, "error"))
	return func(r *reading, e event) error {
		is := func(name string) bool { return name != "" && (e.name == name || e.Get("type").Str == name) }
		r.Escalated = r.Escalated || e.Get(escalated).Bool()
		if r.streamed && (e.data == "[DONE]" || s.Done != "" && e.data == s.Done) {
			r.done = true
			return nil
		}
		r.done = r.streamed && is(s.Done)
		value := e.Get(answer)
		if answer == all && e.Type != gjson.String {
			value = gjson.Result{Type: gjson.String, Str: e.data}
		}
		text := textOf(value)
		switch problem := e.Get(failed); {
		case truthy(problem) && s.Error != "":
			return failure(problem)
		case truthy(problem) && (text == "" || answer == all): // beside an answer it is a remark
			r.problem = failure(problem)
		case r.streamed && is("error"):
			r.problem = failure(gjson.Result{Type: gjson.String, Str: e.data})
		case !value.Exists(), r.streamed && s.Event != "" && !is(s.Event), r.done && answer == all:
		case text == "":
			r.found = true
		case s.Whole:
			r.problem = nil
			r.set(text)
		default:
			r.problem = nil
			r.add(text)
		}
		return nil
	}
}

// after lets the user's paths outrank a preset, which still finds failures.
func (s Spec) after(preset func(*reading, event) error) func(*reading, event) error {
	answer, escalated := path(s.Answer), path(s.Escalated)
	return func(r *reading, e event) error {
		err := preset(r, e)
		if value := e.Get(answer); s.Answer != "" && value.Exists() {
			r.set(textOf(value))
		} else if s.Answer != "" && !r.streamed {
			r.found = false
		}
		r.Escalated = r.Escalated || s.Escalated != "" && e.Get(escalated).Bool()
		return err
	}
}

func truthy(v gjson.Result) bool {
	return v.Bool() || v.Str != "" || v.Type == gjson.JSON && strings.Trim(v.Raw, "[]{} \r\n\t") != ""
}

// textOf gives a string, or joins a list of strings or of parts with a text.
func textOf(v gjson.Result) string {
	if !v.IsArray() {
		return v.String()
	}
	var text strings.Builder
	for _, part := range v.Array() {
		if part.IsObject() {
			part = part.Get("text")
		}
		text.WriteString(part.Str)
	}
	return text.String()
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
