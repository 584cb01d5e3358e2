package mocktools

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/setting"
)

func (t *Tool) isCredential(name string) bool {
	return !t.arguments.properties[name].harmless && setting.IsCredential(name) && !slices.Contains(t.spec.Key, name)
}

// noteCredentials adds every credential in a JSON value to the run's secrets.
// The session's marker is none, though a model may put it in any argument.
func (t *Tool) noteCredentials(name string, value gjson.Result, marker string) {
	switch {
	case t.set.Secrets == nil: // as for a log, whose every call comes here
	case value.Type == gjson.JSON:
		value.ForEach(func(inner, v gjson.Result) bool {
			if value.IsArray() {
				inner.Str = name
			}
			t.noteCredentials(inner.Str, v, marker)
			return true
		})
	case value.Type == gjson.String && t.isCredential(name) && value.Str != marker:
		t.set.Secrets.Add(value.Str)
	}
}
