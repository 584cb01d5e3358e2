package logs

import (
	"cmp"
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
	taken := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(m.Columns)) {
		if memberNamed(name) != nil {
			continue
		}
		if err := setting.OneOf("columns."+name, "field", name, mainNames()); err != nil {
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
	return cmp.Or(setting.OneOf("date_order", "order", cmp.Or(m.DateOrder, "dmy"), []string{"dmy", "mdy"}),
		setting.OneOf("decimal", "decimal mark", cmp.Or(m.Decimal, "point"), []string{"point", "comma"}))
}

// A column is what a name in a log stands for: a field, or one member of the arguments or the result.
type column struct {
	field  field
	rank   int8 // of two names for one field the higher wins
	member string
}

const ownRank = 100 // of a column that the mapping names

// columns gives the meanings of each folded name.
func (m Mapping) columns() map[string][]column {
	known := map[string][]column{}
	for f, names := range fieldNames {
		for i, name := range names {
			if m.Columns[names[0]] == "" {
				known[fold(name)] = []column{{field: field(f), rank: int8(ownRank - 1 - i)}}
			}
		}
	}
	for f, name := range mainNames() {
		if m.Columns[name] != "" {
			known[fold(m.Columns[name])] = []column{{field: field(f), rank: ownRank}}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Columns)) {
		source := fold(m.Columns[name])
		known[source] = append(known[source], memberNamed(name)...)
	}
	return known
}

// paths gives the mapped columns that may lie inside an object.
func (m Mapping) paths() []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(maps.Values(m.Columns))), func(column string) bool { return !strings.Contains(column, ".") })
}

// meaning gives what a key or a heading stands for, or nil.
func (l *load) meaning(name string) []column {
	if known := l.columns[fold(name)]; known != nil {
		return known
	}
	if name == strings.ToUpper(name) { // as a warehouse exports it; any other case is the argument's own
		name = strings.ToLower(name)
	}
	outer, member, _ := strings.Cut(strings.TrimSpace(name), ".")
	if whole := l.columns[fold(outer)]; whole != nil && whole[0].member == "" {
		return memberNamed(fieldNames[whole[0].field][0] + "." + member)
	}
	return nil
}

// memberNamed reads a name such as args.service, and gives nil for any other.
func memberNamed(name string) []column {
	outer, member, _ := strings.Cut(name, ".")
	for _, f := range [...]field{fArgs, fResult} {
		if member != "" && slices.Contains(fieldNames[f], outer) {
			return []column{{field: f, member: member}}
		}
	}
	return nil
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
