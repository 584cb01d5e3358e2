package mocktools

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/setting"
)

// arguments is a tool's schema, laid out for checking a call in one pass.
type arguments struct {
	properties map[string]property
	required   []string
	full       *jsonschema.Resolved // nil where that one pass checks all that the schema says
	bareBody   bool                 // a body that is no object is the argument "body"
	own        bool                 // it is the scenario's, not a preset's
	usage      string
}

type property struct {
	kind, items string // JSON types; empty for any
	required    int    // its place among the required, from 1
	harmless    bool   // known to be no credential
}

func (t *Tool) compileArguments(own bool) error {
	given := object{"type": "object"}
	maps.Copy(given, t.spec.Arguments)
	var schema jsonschema.Schema
	if err := json.Unmarshal(marshal(given), &schema); err != nil {
		return setting.Errorf("arguments", "this is not a JSON Schema (%v); write one like %s", err, schemaExample)
	}
	if schema.Type != "object" || schema.Properties == nil && len(schema.Extra) > 0 {
		return setting.Errorf("arguments", "this is not the JSON Schema of an object; write one like %s", schemaExample)
	}
	if t.offersKey() && slices.Contains(t.spec.Key, keyArgument) && schema.Properties[keyArgument] == nil {
		if schema.Properties == nil {
			schema.Properties = map[string]*jsonschema.Schema{}
		}
		schema.Properties[keyArgument] = &jsonschema.Schema{Type: "string", Description: "The same on every attempt at one write, so that a retry makes nothing new."}
	}
	t.Schema = marshal(&schema)
	schema.Schema = "" // the validator refuses drafts that differ in nothing that tools use
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return setting.Errorf("arguments", "%v; correct the schema", err)
	}

	a := arguments{properties: map[string]property{}, required: schema.Required, own: own}
	flat := only(given, "type", "properties", "required", "description")
	var usage []string
	for _, name := range names(schema.Properties) {
		s := schema.Properties[name]
		p := property{kind: s.Type, required: slices.Index(a.required, name) + 1, harmless: !t.isCredential(name)}
		if err := setting.OneOf("arguments.properties."+name+".type", "type", p.kind, jsonTypes); p.kind != "" && err != nil {
			return err
		}
		if slices.Contains(t.api.loose, name) {
			p.kind = ""
		}
		if s.Items != nil {
			p.items = s.Items.Type
		}
		var keywords object
		flat = flat && json.Unmarshal(marshal(s), &keywords) == nil && only(keywords, "type", "description") && s.Types == nil
		a.properties[name] = p
		if p.required == 0 {
			name += " (optional)"
		}
		usage = append(usage, name)
	}
	if !flat {
		a.full = resolved
	}
	a.bareBody = a.properties["body"].kind == "array"
	a.usage = t.Name + " takes a JSON object"
	if usage != nil {
		a.usage = t.Name + " takes " + strings.Join(usage, ", ")
	}
	t.arguments = a
	for _, path := range t.spec.Identity { // a misspelt one would make every write a duplicate
		if err := t.checkArgument("identity", path); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tool) offersKey() bool { return t.TakesKey && t.spec.Idempotency != natural }

const schemaExample = "{properties: {order_id: {type: string}}, required: [order_id]}"

var jsonTypes = []string{"string", "number", "integer", "boolean", "array", "object", "null"}

func only(o object, keywords ...string) bool {
	return !slices.ContainsFunc(names(o), func(k string) bool { return !slices.Contains(keywords, k) })
}

// checkArgument refuses a path that starts at no argument, where they are declared.
func (t *Tool) checkArgument(field, path string) error {
	if t.spec.Arguments["properties"] == nil {
		return nil
	}
	known := names(t.arguments.properties)
	for _, match := range wildcard.FindAllStringSubmatch(strings.Join(t.spec.Route, " "), -1) {
		known = append(known, match[1])
	}
	name, _, _ := strings.Cut(path, ".")
	return setting.OneOf(field, "argument", name, known)
}

// inspect says what is wrong with a call's arguments.
func (t *Tool) inspect(args gjson.Result) (problem string) {
	a, present := &t.arguments, uint64(1)
	args.ForEach(func(name, value gjson.Result) bool {
		p := a.properties[name.Str]
		if t.absent(p, value) {
			return true
		}
		present |= 1 << p.required
		if problem == "" && !p.accepts(value) {
			problem = fmt.Sprintf("%s must be of type %s", name.Str, p.kind)
		}
		return true
	})
	if bits.OnesCount64(present) <= len(a.required) {
		for _, name := range a.required {
			if p, value := a.properties[name], args.Get(gjson.Escape(name)); t.absent(p, value) && (!value.Exists() || p.kind != "") {
				return name + " is missing or empty"
			}
		}
	}
	if problem == "" && a.full != nil {
		given, _ := args.Value().(object)
		// Clients send null, or "limit=" in a query, for an optional argument that they leave out.
		maps.DeleteFunc(given, func(name string, v any) bool {
			return a.properties[name].required == 0 && (v == nil || v == "" && a.properties[name].kind != "string")
		})
		if err := a.full.Validate(given); err != nil {
			return shorten(strings.ReplaceAll(strings.TrimPrefix(err.Error(), "validating root: "), "validating /properties/", ""), 300)
		}
	}
	return problem
}

// absent reports whether a value stands for none. Empty text is a value only
// where the user's own schema asks for text.
func (t *Tool) absent(p property, v gjson.Result) bool {
	return blank(v) && (v.Type == gjson.Null || p.kind != "string" || !t.arguments.own)
}

func blank(v gjson.Result) bool { return v.Type == gjson.Null || v.Raw == `""` }

func (p property) accepts(v gjson.Result) bool {
	switch p.kind {
	case "string":
		return v.Type == gjson.String
	case "number":
		return v.Type == gjson.Number
	case "integer":
		return v.Type == gjson.Number && v.Num == float64(v.Int())
	case "boolean":
		return v.IsBool()
	case "array":
		return v.IsArray()
	case "object":
		return v.IsObject()
	}
	return true
}

// appendText writes a query's or a path's values as JSON of the property's type.
func (p property) appendText(out []byte, values []string) []byte {
	if p.kind == "array" || p.kind == "" && len(values) > 1 {
		if len(values) == 1 {
			values = strings.Split(values[0], ",")
		}
		out = append(out, '[')
		for i := range values {
			out = append(property{kind: p.items}.appendText(out, values[i:i+1]), ',')
		}
		return append(out[:len(out)-1], ']')
	}
	text := values[0]
	if p.kind == "boolean" { // Python writes True
		text = strings.ToLower(text)
	}
	if p.kind != "" && p.kind != "string" && checkJSON([]byte(text)) == "" {
		return append(out, text...)
	}
	return gjson.AppendJSONString(out, values[0])
}

func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
