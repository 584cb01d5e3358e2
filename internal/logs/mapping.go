package logs

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/badday/badday/setting"
)

// A Mapping says how a team's own log spells the fields of the plain log.
type Mapping struct {
	Columns   map[string]string `json:"columns,omitzero" jsonschema:"a field of the plain log, such as session or args.order_id, and your column or dotted path for it"`
	Statuses  map[string]string `json:"statuses,omitzero" jsonschema:"a status in your log, and what it means: ok, partial, timeout, error or an HTTP code"`
	DateOrder string            `json:"date_order,omitzero" jsonschema:"dmy or mdy, for dates such as 03/04/2026"`
	Decimal   string            `json:"decimal,omitzero" jsonschema:"point or comma, for numbers such as 4,200"`
}

// Validate implements the scenario loader's check.
func (m Mapping) Validate() error {
	var names []string
	for _, spellings := range fieldNames {
		names = append(names, spellings[0])
	}
	taken := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(m.Columns)) {
		if partOf(name).name != "" {
			continue
		}
		if err := setting.OneOf("columns."+name, "field", name, names); err != nil {
			return err
		}
		column := fold(m.Columns[name])
		if other := taken[column]; other != "" {
			return setting.Errorf("columns."+name, "%q is the column of %s too; give each field its own", m.Columns[name], other)
		}
		taken[column] = name
	}
	for _, word := range slices.Sorted(maps.Keys(m.Statuses)) {
		if err := new(row).setStatus(m.Statuses[word]); err != nil {
			return setting.Errorf("statuses."+word, "%q is no status; write ok, partial, timeout, error or an HTTP code", m.Statuses[word])
		}
	}
	if m.DateOrder != "" {
		if err := setting.OneOf("date_order", "order", m.DateOrder, []string{"dmy", "mdy"}); err != nil {
			return err
		}
	}
	if m.Decimal != "" {
		return setting.OneOf("decimal", "decimal mark", m.Decimal, []string{"point", "comma"})
	}
	return nil
}

// A column is what one name in a log stands for.
type column struct {
	field field
	rank  int8 // of two names for one field the higher wins; 0 for a name that means nothing
}

// columns gives the meaning of each folded name.
func (m Mapping) columns() map[string]column {
	const own = 100
	known := map[string]column{}
	for f, names := range fieldNames {
		if m.Columns[names[0]] == "" {
			for i, name := range names {
				known[fold(name)] = column{field(f), int8(own - 1 - i)}
			}
		}
	}
	for f, names := range fieldNames {
		if name := m.Columns[names[0]]; name != "" {
			known[fold(name)] = column{field(f), own}
		}
	}
	return known
}

// A part is one member of the arguments or the result that has a column to itself.
type part struct {
	field field
	name  string
}

// partOf reads a name such as args.service. Any other gives a part with no name.
func partOf(name string) part {
	outer, inner, _ := strings.Cut(name, ".")
	for _, f := range [...]field{fArgs, fResult} {
		if inner != "" && slices.ContainsFunc(fieldNames[f], func(known string) bool { return strings.EqualFold(known, outer) }) {
			return part{f, inner}
		}
	}
	return part{}
}

// parts gives the parts that the mapping names, in order, and the column of each.
func (m Mapping) parts() (parts []part, columns []string) {
	for _, name := range slices.Sorted(maps.Keys(m.Columns)) {
		if p := partOf(name); p.name != "" {
			parts, columns = append(parts, p), append(columns, m.Columns[name])
		}
	}
	return parts, columns
}

// setParts makes the arguments and the result out of their parts' values, which are JSON or empty.
func (c *cells) setParts(parts []part, value func(i int) string) {
	var objects [fResult + 1][]string
	for i, p := range parts {
		if text := value(i); p.name != "" && text != "" && text != "null" {
			objects[p.field] = append(objects[p.field], quote(p.name)+":"+text)
		}
	}
	for f, pairs := range objects {
		if pairs != nil {
			c.set(column{field(f), 1}, "{"+strings.Join(pairs, ",")+"}", true)
		}
	}
}

// fold makes "Duration (ms)", "durationMs" and "duration_ms" one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
