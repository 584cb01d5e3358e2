package scenarios

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/badday/badday/setting"
)

// A shorthand is a section that may be written as the bare value of one key.
type shorthand interface{ Shorthand() string }

// decode sets v from the node. It refuses whatever v has no place for.
func (n *node) decode(v reflect.Value, path string) (err error) {
	_, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return n.decode(v.Elem(), path)
	case kind == reflect.Struct && !isText:
		return n.decodeStruct(v, path)
	case kind == reflect.Map:
		return n.decodeMap(v, path)
	case kind == reflect.Slice:
		return n.decodeList(v, path)
	case kind == reflect.Interface:
		*v.Addr().Interface().(*any) = n.value()
	case n.shape == null:
		err = errors.New("has no value; give it one, or remove the key")
	case !n.isScalar():
		err = errors.New("needs a single value; quote text that holds a colon or starts with a bracket")
	default:
		err = setScalar(v, n.text)
	}
	if err != nil {
		return n.errorf(path, "%w", err)
	}
	return nil
}

func (n *node) decodeList(v reflect.Value, path string) error {
	items := n.asList()
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := item.decode(v.Index(i), join(path, strconv.Itoa(i))); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) decodeMap(v reflect.Value, path string) error {
	if n.shape != mapping && n.shape != null { // a key with no value is `{}`
		return n.errorf(path, "needs names with values, like {name: value}")
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, item := range n.items {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := item.decode(value, join(path, item.key)); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(item.key).Convert(v.Type().Key()), value)
	}
	return nil
}

func (n *node) decodeStruct(v reflect.Value, path string) error {
	known := fields(v.Type())
	if short, ok := v.Interface().(shorthand); ok && n.shape != null {
		n = n.asMapping(short.Shorthand())
	}
	if n.shape != mapping && n.shape != null {
		return n.errorf(path, "needs keys with values, from: %s", strings.Join(keys(known), ", "))
	}
	for _, item := range n.items {
		i := slices.IndexFunc(known, func(field reflect.StructField) bool { return field.Name == item.key })
		if i < 0 {
			what := "key"
			if path == "checks" {
				what = "check"
			}
			return item.errorf(path, "%w", setting.OneOf("", what, item.key, keys(known)))
		}
		if err := item.decode(v.FieldByIndex(known[i].Index), join(path, item.key)); err != nil {
			return err
		}
	}
	return nil
}

func setScalar(v reflect.Value, text string) error {
	if target, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return target.UnmarshalText([]byte(text))
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Bool:
		i := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, strings.ToLower(text))
		if i < 0 {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		v.SetBool(i%2 == 1)
	default:
		if json.Unmarshal([]byte(strings.ReplaceAll(text, "_", "")), v.Addr().Interface()) != nil {
			if v.CanFloat() {
				return fmt.Errorf("%q is not a number", text)
			}
			return fmt.Errorf("%q is not a whole number", text)
		}
	}
	return nil
}

var fieldsByType sync.Map

// fields gives the settings of a struct, each named by its key.
func fields(t reflect.Type) (known []reflect.StructField) {
	if cached, ok := fieldsByType.Load(t); ok {
		return cached.([]reflect.StructField)
	}
	for _, field := range reflect.VisibleFields(t) {
		if field.Name, _, _ = strings.Cut(field.Tag.Get("json"), ","); field.Name != "" && field.Name != "-" {
			known = append(known, field)
		}
	}
	fieldsByType.Store(t, known)
	return known
}

func keys(known []reflect.StructField) (names []string) {
	for _, field := range known {
		names = append(names, field.Name)
	}
	slices.Sort(names)
	return names
}

func join(path, step string) string { return strings.TrimPrefix(path+"."+step, ".") }
