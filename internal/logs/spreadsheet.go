package logs

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/loose"
)

// isNull knows how databases, spreadsheets and data frames write an empty cell.
func isNull(word string) bool {
	switch word {
	case "", "NULL", "null", "NaN", "nan", "None", "N/A", "n/a", "NA", "#N/A", `\N`, "-":
		return true
	}
	return false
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

func guarded(text string) bool {
	_, notNumber := strconv.ParseFloat(text, 64)
	return notNumber == nil || text != "" && strings.ContainsRune("=+-@'", rune(text[0]))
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
