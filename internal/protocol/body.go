package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/goccy/go-json"
)

const (
	typeJSON = "application/json"
	typeForm = "application/x-www-form-urlencoded"
	typeText = "text/plain; charset=utf-8"
)

// body gives the template of the request's body, and its type.
func (d dialect) body() (t template, kind string, err error) {
	text, isText := d.Body.(string)
	contentType := strings.ToLower(d.Headers["Content-Type"])
	switch {
	case d.Body == nil:
		return nil, "", nil
	case strings.HasPrefix(contentType, typeForm):
		if fields, ok := d.Body.(object); ok {
			form := url.Values{}
			for name, value := range fields {
				form.Set(name, fmt.Sprint(value))
			}
			text = withHoles(form.Encode())
		}
		t, err = parse(text, inURL)
		return t, typeForm, err
	case !isText:
		encoded, _ := json.Marshal(d.Body) // what fails to encode is not valid below
		text = string(encoded)
	case !strings.Contains(contentType, "json") && !regexp.MustCompile(`^\s*(\[|\{\s*")`).MatchString(text):
		t, err = parse(text, asIs)
		return t, typeText, err
	}
	if t, err = parse(text, inJSON); err != nil {
		return nil, "", err
	}
	for i := range t[:len(t)-1] {
		before, opens := strings.CutSuffix(t[i].text, `"`)
		after, closes := strings.CutPrefix(t[i+1].text, `"`)
		if t[i].hole == "messages" && opens && closes { // a whole string, so it stands for a list
			t[i].text, t[i].hole, t[i+1].text = before, cmp.Or(d.list, messageList), after
		}
	}
	if !json.Valid(t.fill(nil, &Message{Text: "x", N: 1})) {
		return nil, "", errors.New(`it is not valid JSON; write it as YAML, with each placeholder in quotes: {message: "{{prompt}}"}`)
	}
	return t, typeJSON, nil
}

// withHoles brings back the placeholders and ${NAME}s in text that was encoded for a URL.
func withHoles(encoded string) string {
	encoded = regexp.MustCompile(`%7B%7B(?:%20|\+)*(\w+)(?:%20|\+)*%7D%7D`).ReplaceAllString(encoded, "{{$1}}")
	return regexp.MustCompile(`%24%7B(\w+)%7D`).ReplaceAllString(encoded, "$${$1}")
}
