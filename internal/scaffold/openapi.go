package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/mocktools"
	"github.com/badday/badday/results"
)

// OpenAPI gives a tool for each operation of an OpenAPI 3 or Swagger 2
// document, or for those named, and a note on each that cannot be served.
func OpenAPI(path string, only []string) (tools []Tool, notes []string, err error) {
	lib := &library{files: map[string]any{}}
	root := lib.open(path)
	if lib.err == nil && !root.get("openapi").exists() && !root.get("swagger").exists() {
		return nil, nil, fmt.Errorf("%s is not an OpenAPI document: it has no top-level openapi or swagger key", path)
	}
	operations := map[string]operation{}
	paths := root.get("paths")
	for _, path := range paths.keys() {
		for _, method := range []string{"get", "post", "put", "patch", "delete"} {
			if item := paths.get(path); strings.HasPrefix(path, "/") && item.get(method).exists() {
				if len(tools) == limits.Tools {
					return nil, nil, fmt.Errorf("%s has more than %d operations; cut it down to those that the agent uses", root.file, limits.Tools)
				}
				name := toolName(item.get(method).get("operationId").text(), method+path, tools)
				tools, operations[name] = append(tools, Tool{Name: name}), operation{item.get(method), item, strings.ToUpper(method), path}
			}
		}
	}
	if lib.err != nil {
		return nil, nil, lib.err
	}
	if tools, err = choose(tools, only, path); err != nil {
		return nil, nil, err
	}

	var guessed []string
	router := mocktools.NewRouter()
	for i := range tools {
		t := &tools[i]
		route := operations[t.Name].describe(t)
		// An agent may be given badday's address in place of the host, or of the whole base URL.
		for _, route := range slices.Compact([]string{route, strings.Replace(route, " ", " "+basePath(root), 1)}) {
			if err = router.Add(route, nil); err == nil {
				t.Spec.Route = append(t.Spec.Route, route)
			}
		}
		if t.Spec.Route == nil {
			t.Spec.Route = []string{strings.Fields(route)[0] + " /tools/" + t.Name}
			notes = append(notes, fmt.Sprintf("%s is served at %s, since %v", t.Name, t.Spec.Route[0], strings.TrimSuffix(err.Error(), "; choose another path")))
		}
		if t.Spec.Role == results.Read && strings.HasPrefix(route, "POST") {
			guessed = append(guessed, t.Name)
		}
	}
	if guessed != nil { // a write that is taken for a read could never show a duplicate
		notes = append(notes, "by their names, these POSTs are taken for reads; set `role: write` on any that changes something: "+strings.Join(guessed, ", "))
	}
	return tools, notes, lib.err
}

var serverHost = regexp.MustCompile(`^[^/]*(//[^/]*)?`)

func basePath(root node) string {
	base := root.get("basePath").text()
	if servers := root.get("servers").items(); servers != nil {
		base = servers[0].get("url").text()
		for _, name := range servers[0].get("variables").keys() {
			base = strings.ReplaceAll(base, "{"+name+"}", servers[0].get("variables").get(name).get("default").text())
		}
	}
	return strings.TrimSuffix(serverHost.ReplaceAllString(base, ""), "/")
}

type operation struct {
	node
	item         node // of its path
	method, path string
}

var (
	pathParameter = regexp.MustCompile(`[^/]*?\{([^}]*)\}[^/]*`)
	success       = regexp.MustCompile(`^2(\d\d|XX|xx)$`)
	notWord       = regexp.MustCompile(`^\d|\W`)
	// A POST is a read only if its name begins with one of these and hints at nothing more.
	readName  = regexp.MustCompile(`^(?i:search|query|list|find|get|lookup)([A-Z_-]|$)`)
	writeName = regexp.MustCompile(`(?i:[_-](or|and)[_-])|[a-z](Or|And)[A-Z]`)
)

// describe fills in the operation's tool, but for its route, which it gives.
func (op operation) describe(t *Tool) (route string) {
	t.Spec.Description = sentence(cmp.Or(op.get("summary").text(), op.get("description").text()))
	t.Spec.Role = results.Write
	if op.method == "GET" || op.method == "POST" && readName.MatchString(t.Name) && !writeName.MatchString(t.Name) {
		t.Spec.Role = results.Read
	} else if op.method == "PUT" || op.method == "DELETE" {
		t.Spec.Idempotency = "natural"
	}

	args := &shape{kind: "object", properties: map[string]*shape{}}
	addBody(args, op.get("requestBody"))
	renamed := map[string]string{} // path parameters, as ServeMux can name them
	route = op.method + " " + pathParameter.ReplaceAllStringFunc(op.path, func(segment string) string {
		given := pathParameter.FindStringSubmatch(segment)[1]
		name := notWord.ReplaceAllString(given, "_")
		if segment == "{"+given+"}" {
			renamed[given] = name
		}
		// A wildcard is a whole segment, so one such as {id}.json is text.
		args.properties[name], args.required = &shape{kind: "string"}, append(args.required, name)
		return "{" + name + "}"
	})
	for _, p := range append(op.item.get("parameters").items(), op.get("parameters").items()...) {
		name, schema := p.get("name").text(), p.get("schema")
		if !schema.exists() { // Swagger 2
			schema = p
		}
		switch place := p.get("in").text(); {
		case place == "body":
			addBody(args, p)
		case place == "header" && keyName.MatchString(name) && t.Spec.Role != results.Read:
			t.Spec.Key = []string{name, "idempotency_key"}
		case place == "path" && renamed[name] != "":
			args.properties[renamed[name]] = parameter(p, schema)
		case place == "query" || place == "formData":
			args.properties[name] = parameter(p, schema)
			if p.get("required").value == true && !args.properties[name].open {
				args.required = append(args.required, name)
			}
		}
	}

	reply := shapeOf(op.holding(nil))
	for _, code := range op.get("responses").keys() {
		if success.MatchString(code) {
			reply, _ = media(op.get("responses").get(code))
			t.Spec.Status, _ = strconv.Atoi(strings.ReplaceAll(strings.ToUpper(code), "X", "0"))
			break
		}
	}
	t.Spec.Arguments = args.schema()
	t.describe(args, reply)
	return route
}

func parameter(p, schema node) *shape {
	s := shapeOf(schema)
	s.about = cmp.Or(sentence(p.get("description").text()), s.about)
	// An object arrives spread over names such as filter[state], and a list may have its own separator.
	separator := p.get("style").text() + p.get("collectionFormat").text()
	s.open = s.open || s.kind == "object" || slices.Contains([]string{"spaceDelimited", "pipeDelimited", "ssv", "tsv", "pipes", "label", "matrix"}, separator)
	return s
}

// addBody makes the fields of a request's body arguments, or else the body as a whole.
func addBody(args *shape, request node) {
	body, form := media(request)
	if body.kind == "array" {
		body.open, args.properties["body"] = false, body
	}
	for name, p := range body.properties {
		spread := form && (p.kind == "object" || p.kind == "array") // over names such as items[0][price]
		p.open, args.properties[name] = p.open || spread, p
		if !spread && request.get("required").value == true && slices.Contains(body.required, name) {
			args.required = append(args.required, name)
		}
	}
}

// media gives the shape of a request's or a response's body, and whether that is a form.
func media(n node) (body *shape, form bool) {
	content := n.get("content")
	for _, wanted := range []string{"json", "x-www-form", "form-data", "*/*"} {
		for _, kind := range content.keys() {
			if strings.Contains(kind, wanted) {
				return shapeOf(content.get(kind).get("schema")), strings.Contains(wanted, "form")
			}
		}
	}
	return shapeOf(n.get("schema")), false
}
