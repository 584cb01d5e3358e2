package setting

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// An Error is a wrong setting. The scenario loader calls Validate() error on
// every value that has it, and turns Field into a file and line.
type Error struct {
	Field string // a dotted path below the value, such as "tools.0"; may be empty
	Err   error
}

func (e *Error) Error() string { return strings.TrimPrefix(e.Field+": ", ": ") + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf reports a wrong field. The message should end with the fix.
func Errorf(field, format string, args ...any) error {
	return &Error{Field: field, Err: fmt.Errorf(format, args...)}
}

// Within places an error below a field, and leaves nil as it is.
func Within(field string, err error) error {
	if inner, ok := errors.AsType[*Error](err); ok {
		return &Error{Field: strings.Trim(field+"."+inner.Field, "."), Err: inner.Err}
	} else if err != nil {
		return &Error{Field: field, Err: err}
	}
	return nil
}

// OneOf gives nil if name is among the choices, and else an error on the field
// that offers the nearest. What names the kind of thing, such as "tool".
func OneOf(field, what, name string, choices []string) error {
	if slices.Contains(choices, name) {
		return nil
	}
	name = fmt.Sprintf("%.100s", name) // it may be a whole file
	hint, best := "", len(name)/2+2
	listed := slices.Sorted(slices.Values(choices))
	for _, choice := range listed {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(choice)); d < best {
			hint, best = fmt.Sprintf(" did you mean %q?", choice), d
		}
	}
	if len(listed) > 30 {
		listed = append(listed[:30], "...")
	}
	return Errorf(field, "unknown %s %q;%s (choices: %s)", what, name, hint, strings.Join(listed, ", "))
}
