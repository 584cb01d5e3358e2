package mocktools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
)

var (
	wildcard = regexp.MustCompile(`\{(\w+)(?:\.\.\.)?\}`)
	upload   = regexp.MustCompile(`^(multipart/|image/|audio/|video/|application/(octet-stream|pdf|zip))`)
)

// Decode gathers a call's arguments from its path, query and body.
func (t *Tool) Decode(r *http.Request, body []byte) *exchange.Request {
	args, problem := t.gather(r, body)
	return t.complete(&exchange.Request{Args: args, HTTP: r, Body: body}, problem)
}

// Request reads a call whose arguments are JSON already, as over MCP.
func (t *Tool) Request(args json.RawMessage, r *http.Request) *exchange.Request {
	if args = bytes.TrimSpace(args); len(args) == 0 || string(args) == "null" {
		args = []byte("{}")
	}
	problem := checkJSON(args)
	if problem == "" && args[0] != '{' {
		problem = "the arguments are not a JSON object"
	}
	if problem != "" {
		args = []byte("{}")
	}
	return t.complete(&exchange.Request{Args: args, HTTP: r, MCP: true}, problem)
}

// complete checks a request's arguments and finds its key.
func (t *Tool) complete(req *exchange.Request, problem string) *exchange.Request {
	parsed, r := gjson.ParseBytes(req.Args), req.HTTP
	req.Tool = t.Name
	if wrong := t.inspect(parsed); problem == "" {
		problem = wrong
	}
	if problem == "" && t.api.check != nil {
		problem = t.api.check(req)
	}
	if problem != "" && t.upstream == nil { // a real service judges for itself
		req.Malformed = problem + "; " + t.arguments.usage
	}
	if r != nil {
		// Now, since a fault may stop the call here, and an agent logs the calls that fail.
		if t.upstream != nil {
			t.set.Secrets.AddHeader(r.Header)
		} else if credential := r.Header["Authorization"]; credential != nil {
			t.set.Secrets.Add(credential[0])
		}
		for _, name := range t.spec.Key {
			if req.Key = strings.Trim(r.Header.Get(name), `" `); req.Key != "" {
				return req
			}
		}
	}
	req.Key = t.keyIn(parsed)
	return req
}

// keyIn gives the idempotency key among the arguments.
func (t *Tool) keyIn(args gjson.Result) string {
	for _, name := range t.spec.Key {
		if strings.Contains(args.Raw, name[strings.LastIndexByte(name, '.')+1:]) { // far quicker than a miss in Get
			if key := args.Get(name).String(); key != "" {
				return strings.Clone(key)
			}
		}
	}
	return ""
}

// gather gives one JSON object, also of a call that it finds fault with.
func (t *Tool) gather(r *http.Request, body []byte) (args []byte, problem string) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	args, query, kind := []byte("{}"), r.URL.RawQuery, r.Header.Get("Content-Type")
	switch {
	case len(body) == 0:
	case body[0] != '{' && upload.MatchString(kind): // a file is no argument
	case body[0] != '{' && body[0] != '[' && strings.HasPrefix(kind, "application/x-www-form-urlencoded"):
		query = string(body) + "&" + query
	default:
		switch problem = checkJSON(body); {
		case problem != "":
		case body[0] == '{':
			args = body
		case t.arguments.bareBody || t.upstream != nil:
			args = fmt.Appendf(nil, `{"body":%s}`, body)
		default:
			problem = "the body is not a JSON object"
		}
	}
	if query == "" && !strings.Contains(r.Pattern, "{") {
		return args, problem
	}
	values, err := url.ParseQuery(query)
	if err != nil && problem == "" {
		problem = fmt.Sprintf("the query or form cannot be read (%v), so percent-encode its values", err)
	}
	for _, match := range wildcard.FindAllStringSubmatch(r.Pattern, -1) {
		if value := r.PathValue(match[1]); value != "" {
			values.Set(match[1], value)
		}
	}
	return t.merge(values, args), problem
}

// merge adds text values to an object, each as the type that the schema gives it.
func (t *Tool) merge(values url.Values, args []byte) []byte {
	merged := []byte{'{'}
	for _, name := range names(values) {
		merged = append(gjson.AppendJSONString(merged, name), ':')
		merged = append(t.arguments.properties[name].appendText(merged, values[name]), ',')
	}
	gjson.ParseBytes(args).ForEach(func(name, value gjson.Result) bool {
		if !values.Has(name.Str) {
			merged = fmt.Appendf(merged, "%s:%s,", name.Raw, value.Raw)
		}
		return true
	})
	return append(bytes.TrimSuffix(merged, []byte(",")), '}')
}

// checkJSON says what keeps a text from being read as JSON.
func checkJSON(text []byte) string {
	if len(text) > limits.Nesting && tooDeep(text) {
		return fmt.Sprintf("the JSON is nested more than %d levels deep", limits.Nesting)
	}
	if gjson.ValidBytes(text) {
		return ""
	}
	return fmt.Sprintf("the body is not valid JSON (%v)", json.Unmarshal(text, new(any)))
}

func tooDeep(text []byte) bool {
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= limits.Nesting; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > limits.Nesting
}
