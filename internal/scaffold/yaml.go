package scaffold

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const lineWidth = 120

// writeField writes YAML as people do: on one line where that fits.
func writeField(b *strings.Builder, indent, name string, value any) {
	line := flow(value)
	fields, nested := value.(object)
	if !nested || len(fields) == 0 || len(indent)+len(name)+len(line) < lineWidth {
		fmt.Fprintf(b, "%s%s: %s\n", indent, flow(name), line)
		return
	}
	fmt.Fprintf(b, "%s%s:\n", indent, flow(name))
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		writeField(b, indent+"  ", name, fields[name])
	}
}

var plain = regexp.MustCompile(`^[A-Za-z_]([\w ./-]*[\w./])?$`)

// flow gives a value on one line. Text that YAML could read as anything else is quoted.
func flow(value any) string {
	var parts []string
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		if plain.MatchString(v) && !slices.Contains([]string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}, strings.ToLower(v)) {
			return v
		}
		return strconv.Quote(strings.ToValidUTF8(v, "\ufffd"))
	case []any:
		for _, item := range v {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case object:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, flow(name)+": "+flow(v[name]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}
