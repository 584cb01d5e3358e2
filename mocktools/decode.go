package mocktools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/exchange"
	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
)

var noArguments = slices.Clip([]byte("{}"))

// Decode gathers a call's arguments from its path, query and body.
func (t *Tool) Decode(r *http.Request, body []byte) *exchange.Request {
	args, form, problem := t.readBody(r, body)
	if query := r.URL.RawQuery; form != "" || query != "" || strings.Contains(r.Pattern, "{") {
		values, err := url.ParseQuery(strings.ReplaceAll(form+query, ";", "%3B")) // which only Go refuses
		if err != nil {
			problem = cmp.Or(problem, fmt.Sprintf("the query or form cannot be read (%v), so percent-encode its values", err))
		}
		readPath(r, values)
		args = t.merge(values, args)
	}
	return t.admit(&exchange.Request{Args: args, HTTP: r, Body: body}, problem)
}

// Request reads a call whose arguments are JSON already, as over MCP.
func (t *Tool) Request(args json.RawMessage, r *http.Request) *exchange.Request {
	if args = bytes.TrimSpace(args); len(args) == 0 || string(args) == "null" {
		args = noArguments
	}
	problem := checkJSON(loose.View(args))
	if problem != "" || args[0] != '{' {
		args, problem = noArguments, cmp.Or(problem, "the arguments are not a JSON object")
	}
	return t.admit(&exchange.Request{Args: args, HTTP: r, MCP: true}, problem)
}

// admit checks a request's arguments, and finds its credentials and its key.
func (t *Tool) admit(req *exchange.Request, problem string) *exchange.Request {
	args, header := loose.Parse(req.Args), req.HTTP.Header
	req.Tool = t.Name
	// Credentials are noted now, since a fault may stop the call here, and an agent logs the calls that fail.
	if t.upstream != nil { // a real service judges the call for itself
		t.set.Secrets.AddHeader(header)
		t.set.Secrets.AddURL(req.HTTP.URL)
	} else {
		for _, credential := range header["Authorization"] {
			t.set.Secrets.Add(credential)
		}
		if problem == "" {
			problem = t.arguments.inspect(args)
		}
		if problem == "" && t.check != nil {
			problem = t.check(req)
		}
		if problem != "" {
			req.Malformed = problem + "; " + t.usage()
		}
	}
	for _, name := range t.keyHeaders {
		for _, value := range header[name] {
			if req.Key = strings.Trim(value, `" `); req.Key != "" {
				return req
			}
		}
	}
	req.Key = t.keyIn(args)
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

// readBody gives a body as a JSON object, also one that it finds fault with, or as the start of a query.
func (t *Tool) readBody(r *http.Request, body []byte) (args []byte, form, problem string) {
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); len(body) == 0 {
		return noArguments, "", ""
	}
	// Clients send JSON under any type, so the type counts only for what does not look like it.
	if body[0] != '{' && body[0] != '[' {
		switch kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
		case kind == "application/x-www-form-urlencoded":
			return noArguments, string(body) + "&", ""
		case kind == "multipart/form-data":
			return noArguments, readParts(body, parameters["boundary"]).Encode() + "&", ""
		case strings.HasPrefix(kind, "text/") || strings.HasSuffix(kind, "xml"):
			return marshal(object{"body": string(body)}), "", ""
		case kind != "" && !strings.HasSuffix(kind, "json"): // a file is no argument
			return noArguments, "", ""
		}
	}
	switch problem = checkJSON(loose.View(body)); {
	case problem != "":
		return noArguments, "", problem
	case body[0] == '{':
		return body, "", ""
	case t.arguments.property("body").is("array") || t.upstream != nil:
		return fmt.Appendf(nil, `{"body":%s}`, body), "", ""
	}
	return noArguments, "", "the body is not a JSON object"
}

// readParts gives the fields of a multipart form that are no files.
func readParts(body []byte, boundary string) url.Values {
	values, parts := url.Values{}, multipart.NewReader(bytes.NewReader(body), boundary)
	for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
		if part.FileName() == "" {
			value, _ := io.ReadAll(part)
			values.Add(part.FormName(), string(value))
		}
	}
	return values
}

// readPath adds what the path holds in the place of each {name} of its route.
func readPath(r *http.Request, values url.Values) {
	route := strings.Split(r.Pattern, "/")
	for i, segment := range strings.SplitN(r.URL.EscapedPath(), "/", len(route)) {
		if strings.HasPrefix(route[i], "{") {
			values.Set(strings.Trim(route[i], "{.}"), unescape(segment))
		}
	}
}

// merge adds text values to an object, each as the type that the schema gives it.
func (t *Tool) merge(values url.Values, args []byte) []byte {
	order := slices.AppendSeq(make([]string, 0, 8), maps.Keys(values))
	slices.Sort(order)
	merged := append(make([]byte, 0, 96+len(args)), '{')
	for _, name := range order {
		merged = append(gjson.AppendJSONString(merged, name), ':')
		merged = append(t.arguments.property(name).appendText(merged, values[name]), ',')
	}
	for name, raw := range loose.Parse(args).AllRaw() {
		if !values.Has(name) {
			merged = append(append(append(gjson.AppendJSONString(merged, name), ':'), raw...), ',')
		}
	}
	return append(bytes.TrimSuffix(merged, []byte(",")), '}')
}

// checkJSON says what keeps a text from being read as JSON.
func checkJSON(text string) string {
	switch {
	case loose.Deeper(text, limits.Nesting):
		return fmt.Sprintf("the JSON is nested more than %d levels deep", limits.Nesting)
	case !gjson.Valid(text):
		return fmt.Sprintf("the body is not valid JSON (%v)", json.Unmarshal([]byte(text), new(any)))
	}
	return ""
}
