package setting

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
)

var reference = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// Expand replaces each ${NAME} with that environment variable, which must be set.
func Expand(text string) (expanded string, err error) {
	expanded = reference.ReplaceAllStringFunc(text, func(ref string) string {
		name := ref[2 : len(ref)-1]
		value, ok := os.LookupEnv(name)
		if !ok {
			err = fmt.Errorf("%s is not set; export %s before the run", ref, name)
		}
		return value
	})
	return expanded, err
}

// Fill replaces {{service}}, {{session}} and {{n}} with one session's own.
func Fill(text, marker, session string, n int) string {
	text = strings.ReplaceAll(text, "{{service}}", marker)
	text = strings.ReplaceAll(text, "{{session}}", session)
	return strings.ReplaceAll(text, "{{n}}", strconv.Itoa(n))
}
