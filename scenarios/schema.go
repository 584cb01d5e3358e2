package scenarios

import (
	"encoding"
	"encoding/json"
	"reflect"

	"github.com/badday/badday/inject"
)

// Schema gives a JSON Schema of the scenario file, for editors. It follows the
// loader's own reading of the types, short forms included.
func Schema() []byte {
	schema := schemaOf(reflect.TypeFor[Scenario]())
	schema["$schema"], schema["title"] = "https://json-schema.org/draft/2020-12/schema", "badday scenario"
	text, _ := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n')
}

type object = map[string]any

func schemaOf(t reflect.Type) object {
	if t.Kind() == reflect.Pointer {
		return schemaOf(t.Elem())
	}
	value := reflect.New(t).Interface()
	if _, ok := value.(encoding.TextUnmarshaler); ok {
		return object{"type": []string{"string", "number"}}
	}
	switch t.Kind() {
	case reflect.Struct:
		properties := object{}
		for _, field := range fields(t) {
			property := schemaOf(field.Type)
			if description := field.Tag.Get("jsonschema"); description != "" {
				property["description"] = description
			}
			if t == reflect.TypeFor[inject.Rule]() && field.Name == "kind" {
				property["enum"] = inject.Kinds()
			}
			properties[field.Name] = property
		}
		whole := object{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
		if t == reflect.TypeFor[Prompt]() {
			return object{"anyOf": []any{whole, properties["turns"]}}
		}
		if short, ok := value.(shorthand); ok {
			return object{"anyOf": []any{whole, properties[short.Shorthand()]}}
		}
		return whole
	case reflect.Map:
		return object{"type": []string{"object", "null"}, "additionalProperties": schemaOf(t.Elem())}
	case reflect.Slice:
		item := schemaOf(t.Elem())
		return object{"anyOf": []any{object{"type": "array", "items": item}, item}}
	case reflect.Interface:
		return object{}
	case reflect.String:
		return object{"type": []string{"string", "number", "boolean"}}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Float64:
		return object{"type": "number"}
	}
	return object{"type": "integer"}
}
