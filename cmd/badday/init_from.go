package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/replay"
	"github.com/badday/badday/scenarios"
)

// fitted gives the text of the scenario that init would write, or of the one in
// --scenario, with the load and the faults of the day in --from.
func (o initOptions) fitted(cmd *cobra.Command, text string) (_ string, notes []string, err error) {
	sc, err := scenarios.Parse("badday.yaml", text)
	if o.base != "" {
		sc, err = scenarios.Load(o.base)
	}
	if err != nil {
		return "", nil, err
	}
	source, _, err := evidence(cmd, o.from, o.base)
	if err != nil {
		return "", nil, err
	}
	var fit replay.Fit
	facts, err := source(fit.Add)
	if err != nil {
		return "", nil, err
	}
	if o.base == "" && o.openAPI == "" && o.mcp == "" {
		notes = fit.Declare(sc)
	}
	more, err := fit.Apply(sc)
	const head = "# Fitted to a recorded day. None of its prompts, arguments or results is here.\n"
	return fmt.Sprint(head, string(sc.YAML())), append(append(notes, more...), facts.Doubts...), err
}
