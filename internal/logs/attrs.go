package logs

import (
	"iter"
	"strconv"

	"github.com/tidwall/gjson"
)

// An attrs holds an object's members or a span's attributes: strings as their text, the rest as JSON.
type attrs map[string]string

func members(v gjson.Result) attrs {
	if !v.IsObject() {
		return nil
	}
	a := attrs{}
	for key, value := range v.ForEach {
		a.set(key.Str, value)
	}
	return a
}

func (a attrs) set(name string, v gjson.Result) {
	if v.Type == gjson.String {
		a[name] = v.Str
	} else if v.Type != gjson.Null {
		a[name] = v.Raw
	}
}

func (a attrs) has(name string) bool { _, ok := a[name]; return ok }

// first gives the first of the members that is not empty.
func (a attrs) first(names ...string) string {
	for _, name := range names {
		if a[name] != "" {
			return a[name]
		}
	}
	return ""
}

// json is first, read as JSON.
func (a attrs) json(names ...string) gjson.Result { return gjson.Parse(asJSON(a.first(names...))) }

func (a attrs) number(names ...string) int64 {
	number, _ := strconv.ParseFloat(a.first(names...), 64)
	return int64(min(max(number, 0), 1e15))
}

// items gives the members of each object in a JSON array.
func items(array string) iter.Seq[attrs] {
	return func(yield func(attrs) bool) {
		for item := range gjson.Parse(array).Values() {
			if !yield(members(item)) {
				return
			}
		}
	}
}
