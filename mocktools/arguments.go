package mocktools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/badday/badday/internal/loose"
	"github.com/badday/badday/setting"
)

// arguments is what a tool takes.
type arguments struct {
	*shape
	rest *jsonschema.Resolved // nil where the shape holds all that the schema says
}

const schemaExample = "{properties: {order_id: {type: string}}, required: [order_id]}"

// compileArguments reads the tool's schema, which is the scenario's own or a preset's.
func (t *Tool) compileArguments(own bool) error {
	given := object{"type": "object"}
	maps.Copy(given, t.spec.Arguments)
	t.Schema = marshal(given)
	if path := "properties." + keyArgument; t.offersKey() && slices.Contains(t.spec.Key, keyArgument) && !gjson.GetBytes(t.Schema, path).Exists() {
		t.Schema, _ = sjson.SetBytes(t.Schema, path, text("The same on every attempt at one write, so that a retry makes nothing new."))
	}
	reader := shapeReader{own: own}
	t.arguments.shape = reader.read("arguments", loose.Parse(t.Schema))
	if reader.err != nil {
		return reader.err
	}
	if reader.partial || given["type"] != "object" {
		var schema jsonschema.Schema
		err := json.Unmarshal(t.Schema, &schema)
		if err != nil {
			return setting.Errorf("arguments", "this is not a JSON Schema (%v); write one like %s", err, schemaExample)
		} else if schema.Type != "object" || t.spec.Arguments["properties"] == nil && len(schema.Extra) > 0 {
			return setting.Errorf("arguments", "this is not the JSON Schema of an object; write one like %s", schemaExample)
		}
		schema.Schema = "" // the validator refuses drafts that differ in nothing that tools use
		if t.arguments.rest, err = schema.Resolve(nil); err != nil {
			return setting.Errorf("arguments", "%v; correct the schema", err)
		}
	}
	for _, name := range t.untyped {
		t.arguments.properties[name] = anything
	}
	for _, path := range t.spec.Identity { // a misspelt one would make every write a duplicate
		if err := t.checkArgument("identity", path); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tool) offersKey() bool { return t.TakesKey && t.spec.Idempotency != natural }

// checkArgument refuses a path that starts at no argument, where they are declared.
func (t *Tool) checkArgument(field, path string) error {
	name, _, _ := strings.Cut(path, ".")
	if t.spec.Arguments["properties"] == nil || t.arguments.properties[name] != nil {
		return nil
	}
	known := names(t.arguments.properties)
	for _, match := range wildcard.FindAllStringSubmatch(strings.Join(t.spec.Route, " "), -1) {
		known = append(known, match[1])
	}
	return setting.OneOf(field, "argument", name, known)
}

// inspect says what is wrong with a call's arguments.
func (a arguments) inspect(args gjson.Result) string {
	if problem := a.check(args.Raw); problem != "" || a.rest == nil {
		return strings.TrimPrefix(problem, ".")
	}
	value := args.Value()
	a.prune(value)
	if err := a.rest.Validate(value); err != nil {
		return fmt.Sprintf("%.300s", strings.NewReplacer("validating root: ", "", "validating /properties/", "").Replace(err.Error()))
	}
	return ""
}

// usage tells a caller what the tool takes.
func (t *Tool) usage() string {
	taken := names(t.arguments.properties)
	for i, name := range taken {
		if !slices.Contains(t.arguments.required, name) {
			taken[i] += " (optional)"
		}
	}
	return t.Name + " takes " + cmp.Or(strings.Join(taken, ", "), "a JSON object")
}
