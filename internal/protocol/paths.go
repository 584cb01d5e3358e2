package protocol

import (
	"cmp"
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
		r.Escalated = r.Escalated || e.Get(escalated).Bool()
		if r.streamed && (e.data == "[DONE]" || s.Done != "" && e.data == s.Done) {
			r.done = true
			return nil
		}
		r.done = r.streamed && e.is(s.Done)
		value := e.Get(answer)
		if answer == all && e.Type != gjson.String {
			value = e.text()
		}
		text := textOf(value)
		switch problem := e.Get(failed); {
		case truthy(problem) && s.Error != "":
			return failure(problem)
		case truthy(problem) && (text == "" || answer == all): // beside an answer it is a remark
			r.problem = failure(problem)
		case r.streamed && e.is("error"):
			r.problem = failure(e.text())
		case !value.Exists(), r.streamed && s.Event != "" && !e.is(s.Event), r.done && answer == all:
		case s.Whole && text != "":
			r.set(text)
		default:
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
			r.chosen = value
			r.output(textOf(value))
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
			part = part.Get("[text,refusal].0")
		}
		text.WriteString(part.Str)
	}
	return text.String()
}
