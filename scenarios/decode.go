package scenarios

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/badday/badday/setting"
)

// A shorthand is a section that may be written as the bare value of one key.
type shorthand interface{ Shorthand() string }

// decode sets v from the node. It refuses whatever v has no place for.
func (n *node) decode(v reflect.Value, path string) error {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		return n.decode(v.Elem(), path)
	}
	var err error
	switch target := v.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		if err = n.wantScalar(); err == nil {
			err = target.UnmarshalText([]byte(n.text))
		}
	case json.Unmarshaler, *any:
		err = json.Unmarshal(n.appendJSON(nil), target)
	default:
		switch v.Kind() {
		case reflect.Struct, reflect.Map:
			return n.decodeMapping(v, path)
		case reflect.Slice:
			items := n.asList()
			v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
			for i, item := range items {
				if err := item.decode(v.Index(i), join(path, strconv.Itoa(i))); err != nil {
					return err
				}
			}
		default:
			err = n.decodeScalar(v)
		}
	}
	if err != nil {
		return n.errorf(path, "%w", err)
	}
	return nil
}

func (n *node) decodeMapping(v reflect.Value, path string) error {
	if short, ok := v.Interface().(shorthand); ok && n.shape != null {
		n = n.asMapping(short.Shorthand())
	}
	var known map[string][]int
	if v.Kind() == reflect.Struct {
		known = fields(v.Type())
	} else {
		v.Set(reflect.MakeMap(v.Type()))
	}
	if n.shape == scalar || n.shape == list { // a key with no value is `{}`
		if known == nil {
			return n.errorf(path, "needs names with values, like {name: value}")
		}
		return n.errorf(path, "needs keys with values, from: %s", strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	for i, key := range n.keys {
		var value reflect.Value
		if known == nil {
			value = reflect.New(v.Type().Elem()).Elem()
		} else if index, ok := known[key.text]; ok {
			value = v.FieldByIndex(index)
		} else {
			what := map[bool]string{true: "check", false: "key"}[path == "checks"]
			return key.errorf(path, "%w", setting.OneOf("", what, key.text, slices.Collect(maps.Keys(known))))
		}
		if err := n.items[i].decode(value, join(path, key.text)); err != nil {
			return err
		}
		if known == nil {
			v.SetMapIndex(reflect.ValueOf(key.text).Convert(v.Type().Key()), value)
		}
	}
	return nil
}

func (n *node) decodeScalar(v reflect.Value) error {
	if err := n.wantScalar(); err != nil {
		return err
	}
	text := strings.ToLower(strings.ReplaceAll(n.text, "_", ""))
	switch v.Kind() {
	case reflect.String:
		v.SetString(n.text)
	case reflect.Bool:
		yes := slices.Contains([]string{"true", "yes", "on"}, text)
		if !yes && !slices.Contains([]string{"false", "no", "off"}, text) {
			return fmt.Errorf("%q is neither true nor false", n.text)
		}
		v.SetBool(yes)
	default:
		if json.Unmarshal([]byte(text), v.Addr().Interface()) != nil {
			return fmt.Errorf("%q is not a %s", n.text, map[bool]string{true: "whole number", false: "number"}[!v.CanFloat()])
		}
	}
	return nil
}

func (n *node) wantScalar() error {
	switch n.shape {
	case scalar:
		return nil
	case null:
		return errors.New("has no value; give it one, or remove the key")
	}
	return errors.New("needs a single value; quote text that holds a colon or starts with a bracket")
}

// fields gives a struct's keys, each with the index of its field.
func fields(t reflect.Type) map[string][]int {
	known := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			known[name] = field.Index
		}
	}
	return known
}

// validate calls Validate on v and everything in it, innermost first.
func validate(v reflect.Value, path string) error {
	inner := map[string]reflect.Value{}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return validate(v.Elem(), path)
	case reflect.Struct:
		for name, index := range fields(v.Type()) {
			inner[name] = v.FieldByIndex(index)
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			inner[key.String()] = value
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			inner[strconv.Itoa(i)] = v.Index(i)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inner)) {
		if err := validate(inner[name], join(path, name)); err != nil {
			return err
		}
	}
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	if value, ok := addressable.Interface().(interface{ Validate() error }); ok {
		return within(path, value.Validate())
	}
	return nil
}

// within places an error below a path.
func within(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*setting.Error](err); ok {
		return &setting.Error{Field: join(path, inner.Field), Err: inner.Err}
	}
	return &setting.Error{Field: path, Err: err}
}

func join(path, step string) string { return strings.Trim(path+"."+step, ".") }
