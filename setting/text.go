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

// Fill replaces {{service}}, {{session}} and {{n}} with one session's own. They
// may have spaces within their braces, as in Jinja and Helm.
func Fill(text, marker, session string, n int) string {
	for _, p := range [...]struct{ tight, spaced, value string }{
		{"{{service}}", "{{ service }}", marker}, {"{{session}}", "{{ session }}", session}, {"{{n}}", "{{ n }}", strconv.Itoa(n)},
	} {
		text = strings.ReplaceAll(strings.ReplaceAll(text, p.tight, p.value), p.spaced, p.value)
	}
	return text
}
