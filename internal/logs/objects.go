package logs

import (
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

func (d *decoder) addJSON(valid string) error { return d.addValue(gjson.Parse(valid), 0) }

// addValue shelves a row, what a trace format holds, or a list of either, which may stand under a key.
func (d *decoder) addValue(v gjson.Result, depth int) error {
	const deepest = 6
	if v.IsArray() && depth < deepest {
		for item := range v.Values() {
			d.skip(d.at, d.addValue(item, depth+1))
		}
		return nil
	}
	if !v.IsObject() {
		return errors.New("it is not a JSON object; mend or remove it")
	}
	c := &d.cells
	d.pick(v)
	if c.has(fTime) && c.event() {
		return d.addCells()
	}
	if d.addSpans(members(v)) {
		return nil
	}
	wraps := false
	if !c.event() && (!c.has(fTime) || !c.has(fStatus) || !c.has(fSession)) {
		bare := !c.has(fTime) && !c.has(fSession)
		for list := range v.Values() {
			if list.IsArray() && (list.Get("0").IsObject() || list.Raw == "[]" && bare) {
				wraps = true
				d.skip(d.at, d.addValue(list, depth+1))
			}
		}
	}
	if wraps {
		return nil
	}
	return d.addCells()
}

// pick fills the decoder's cells from an object.
func (d *decoder) pick(v gjson.Result) {
	d.cells = cells{}
	v.ForEachRaw(func(key, raw string) bool {
		d.setJSON(key, raw)
		return true
	})
	for _, path := range d.paths {
		d.setJSON(path, v.Get(path).Raw)
	}
}

func (d *decoder) setJSON(key, raw string) {
	meaning := d.keys.meaning(key, d.load)
	switch {
	case meaning == nil || raw == "" || raw == "null":
	case raw[0] != '"':
		d.cells.set(meaning, raw, true)
	case strings.IndexByte(raw, '\\') < 0:
		d.cells.set(meaning, raw[1:len(raw)-1], false)
	default:
		d.cells.set(meaning, gjson.Parse(raw).Str, false)
	}
}

// keys remembers what keys mean. Rows mostly keep their keys in order, so it
// tries first the one that followed the last one before.
type keys struct {
	known map[string]*key
	last  *key
}

type key struct {
	name    string
	meaning []column
	next    *key
}

func (k *keys) meaning(name string, l *load) []column {
	const most = 4096
	if k.known == nil || len(k.known) > most {
		k.known, k.last = map[string]*key{}, new(key)
	}
	if next := k.last.next; next == nil || next.name != name {
		if k.last.next = k.known[name]; k.last.next == nil {
			name = strings.Clone(name)
			k.last.next = &key{name: name, meaning: l.meaning(name)}
			k.known[name] = k.last.next
		}
	}
	k.last = k.last.next
	return k.last.meaning
}
