package model

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

// tries gives the arguments of two tries at a tool that fails.
func tries(t testing.TB, schema, result string) (first, second string) {
	l := loop{Options: Options{Plan: Plan{Steps: []Step{{Tool: "x"}}}}, tools: [][2]string{{"x", schema}}, results: map[string][]string{"x": {result, "fine"}}}
	l.say(t, prompt)
	return l.calls[0].args, l.calls[1].args
}

func TestArgumentsComeFromTheSchema(t *testing.T) {
	for schema, want := range map[string]string{
		`{}`:                             `{"on_behalf_of":"@"}`,
		`{"additionalProperties":false}`: `{}`,
		`{"properties":{"n":{"type":"integer","minimum":5},"cursor":{"type":"string"},"team":{"type":"string"}},"required":["n"]}`:                        `{"n":5,"team":"@"}`,
		`{"properties":{"service":{},"idempotency_key":{"anyOf":[{"type":"string"},{"type":"null"}]}},"required":["service","idempotency_key"]}`:          `{"service":"@","idempotency_key":null}`,
		`{"properties":{"in":{"$ref":"#/$defs/In"}},"required":["in"],"$defs":{"In":{"properties":{"service":{},"p":{"enum":["P1"]}},"required":["p"]}}}`: `{"in":{"service":"@","p":"P1"}}`,
		`{"properties":{"who":{"type":"array","items":{"format":"email"}},"start":{"type":"integer"}},"required":["who"]}`:                                `{"who":["@@example.com"],"start":1773477900}`,
	} {
		args, _ := tries(t, schema, "Error: no")
		require.JSONEq(t, strings.NewReplacer("@@", marker+"@", "@", marker).Replace(want), args, schema)
	}
}

func TestARequiredKeyIsFreshOnEachTry(t *testing.T) {
	first, second := tries(t, stringsSchema([]string{"service", "idempotency_key"}), "Error: no")
	require.Len(t, gjson.Get(first, "idempotency_key").Str, 36)
	require.NotEqual(t, first, second)
}

func TestAnUnwantedMarkerIsLeftOutOnceRefused(t *testing.T) {
	_, second := tries(t, `{}`, "TypeError: x() got an unexpected keyword argument 'on_behalf_of'")
	require.Equal(t, "{}", second)
}

func TestAnEndlessSchemaEnds(t *testing.T) {
	first, _ := tries(t, `{"properties":{"a":{"$ref":"#"},"b":{"$ref":"#"}},"required":["a","b"]}`, "Error: no")
	require.Less(t, len(first), 20_000)
}

func drawSchema(t *rapid.T, depth int) object {
	leaves := []object{
		{"type": "string"}, {"type": "string", "maxLength": 20}, {"type": "string", "minLength": 70}, {"type": []string{"string", "null"}},
		{"type": "integer", "minimum": 3, "maximum": 9}, {"type": "number", "exclusiveMinimum": 10}, {"type": "boolean"},
		{"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}, {"type": "integer", "maximum": -2}, {"enum": []any{2, "b"}},
		{"anyOf": []any{object{"type": "null"}, object{"type": "integer"}}}, {"type": "array", "minItems": 2, "items": object{"type": "string"}},
	}
	if depth > 1 || depth > 0 && rapid.IntRange(0, 4).Draw(t, "nest") > 0 {
		return rapid.SampledFrom(leaves).Draw(t, "leaf")
	}
	properties, required := object{}, []string{}
	names := rapid.SampledFrom([]string{"service", "title", "start", "window", "idempotency_key", "page", "a.b", "team", "reason", "metric"})
	for _, name := range rapid.SliceOfDistinct(names, rapid.ID).Draw(t, "names") {
		if properties[name] = drawSchema(t, depth+1); rapid.Bool().Draw(t, "required") {
			required = append(required, name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required}
}

func TestArgumentsFitAnySchema(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := encode(drawSchema(r, 0))
		var schema jsonschema.Schema
		require.NoError(r, json.Unmarshal([]byte(text), &schema))
		resolved, err := schema.Resolve(nil)
		require.NoError(r, err)
		first, second := tries(t, text, "Error: no")
		for _, args := range []string{first, second} {
			require.NoError(r, resolved.Validate(gjson.Parse(args).Value()), args)
			require.Contains(r, args, marker)
		}
	})
}
