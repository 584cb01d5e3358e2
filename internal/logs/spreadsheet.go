package logs

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/loose"
)

// isNull knows how programs, databases, spreadsheets and web servers write that there is no value.
func isNull(word string) bool {
	switch word {
	case "", "NULL", "null", "NaN", "nan", "None", "undefined", "<nil>", "N/A", "n/a", "NA", "#N/A", `\N`, "-":
		return true
	}
	return false
}

// realID gives no id for a null, which would make all such writes one.
func realID(text string) string {
	if isNull(text) {
		return ""
	}
	return text
}

// cell writes text so that a spreadsheet keeps it as text, and uncell reads it back exactly.
func cell(text string) string {
	switch {
	case text == "":
		return ""
	case strings.Contains(text, "\r") || text != strings.TrimSpace(text) || isNull(text):
		return "'" + quote(text) // CSV readers change line ends, trim cells and take NULL for none
	case guarded(text):
		return "'" + text
	}
	return text
}

// guarded reports whether a spreadsheet would take the text for a formula, a number or a quotation.
func guarded(text string) bool {
	return text != "" && (strings.ContainsAny(text[:1], "=+-@'") || strings.Trim(text, "0123456789.eE+-") == "")
}

func uncell(text string) string {
	rest, marked := strings.CutPrefix(text, "'")
	switch {
	case marked && strings.HasPrefix(rest, `"`) && loose.Valid(rest):
		return gjson.Parse(rest).Str
	case marked && guarded(rest):
		return rest
	}
	return text
}
