package protocol

import (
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

// body gives the template of the request's body, and its kind.
func (d dialect) body() (t template, kind string, err error) {
	text, isText := d.Body.(string)
	fields, isObject := d.Body.(object)
	contentType := strings.ToLower(d.Headers["content-type"])
	switch {
	case d.Body == nil:
		return nil, "", nil
	case strings.HasPrefix(contentType, typeForm):
		if isObject {
			form := url.Values{}
			for name, value := range fields {
				form.Set(name, fmt.Sprint(value))
			}
			text = strings.NewReplacer("%7B", "{", "%7D", "}", "%24", "$").Replace(form.Encode())
		}
		t, err = parse(text)
		return t, typeForm, err
	case !isText:
		encoded, err := json.Marshal(d.Body)
		if err != nil {
			return nil, "", err
		}
		text = string(encoded)
	case !strings.Contains(contentType, "json") && !regexp.MustCompile(`^\s*(\[|\{\s*")`).MatchString(text):
		t, err = parse(text)
		return t, typeText, err
	}
	if t, err = parse(text); err != nil {
		return nil, "", err
	}
	for i := range t[:len(t)-1] {
		before, opens := strings.CutSuffix(t[i].text, `"`)
		after, closes := strings.CutPrefix(t[i+1].text, `"`)
		if t[i].hole == "messages" && opens && closes {
			t[i].text, t[i].raw, t[i+1].text = before, true, after
			if d.Preset == "ag-ui" {
				t[i].hole = "identified"
			}
		}
	}
	if !json.Valid([]byte(t.fill(&Message{Text: "x", N: 1}, inJSON))) {
		return nil, "", errors.New(`it is not valid JSON; write it as YAML, with each placeholder in quotes: {message: "{{prompt}}"}`)
	}
	return t, typeJSON, nil
}
