package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/replay"
	"github.com/badday/badday/scenarios"
)

// fitted gives the text of a scenario with the load and the faults of the day in
// --from. It extends the one in --scenario, or else is what init would write.
func (o initOptions) fitted(cmd *cobra.Command, file, text string) (_ string, notes []string, err error) {
	head := "# Fitted to a recorded day. None of its prompts, arguments or results is here.\n"
	if o.base != "" {
		text = fmt.Sprintf("extends: %q\n", seenFrom(file, o.base))
		head += text
	}
	source, _, err := openEvidence(cmd, o.from, o.base)
	if err != nil {
		return "", nil, err
	}
	sc, err := scenarios.Parse(file, text)
	if err != nil {
		return "", nil, err
	}
	sc.Agent.Dir = "" // a path of this machine, in a file that is to be committed
	implied := sections(sc)
	var fit replay.Fit
	facts, err := source(fit.Add)
	if err != nil {
		return "", nil, err
	}
	if o.base == "" && o.openAPI == "" && o.mcp == "" {
		notes = fit.Declare(sc)
	}
	more, err := fit.Apply(sc)
	own := slices.DeleteFunc(sections(sc), func(section string) bool { return o.base != "" && slices.Contains(implied, section) })
	return head + strings.Join(own, ""), slices.Concat(notes, more, facts.Doubts), err
}

// sections gives the text of each of a scenario's sections.
func sections(sc *scenarios.Scenario) []string {
	return regexp.MustCompile(`.*\n(?: .*\n)*`).FindAllString(string(sc.YAML()), -1)
}

// seenFrom gives the name by which one scenario's file finds another, which may be built in.
func seenFrom(file, other string) string {
	dir, _ := filepath.Abs(filepath.Dir(file))
	full, _ := filepath.Abs(other)
	relative, err := filepath.Rel(dir, full)
	if _, missing := os.Stat(other); missing != nil || err != nil {
		return other
	}
	return filepath.ToSlash(relative)
}
