package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/scenarios"
)

func scenariosCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "scenarios [NAME]",
		Short:     "List the built-in scenarios, or print one",
		Long:      "List the built-in scenarios, or print one.\nA file of your own starts from one with `extends: NAME`.",
		Example:   "  badday scenarios\n  badday scenarios outage",
		Args:      arguments(0, 1),
		ValidArgs: scenarios.Builtins(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				text, err := scenarios.Builtin(args[0])
				fmt.Fprint(cmd.OutOrStdout(), text)
				return err
			}
			rows := [][]string{{"scenario", "what happens"}}
			for _, name := range scenarios.Builtins() {
				text, _ := scenarios.Builtin(name)
				about, _, _ := strings.Cut(strings.TrimPrefix(text, "# "), "\n")
				rows = append(rows, []string{name, about})
			}
			report.Table(cmd.OutOrStdout(), rows)
			return nil
		},
	}
}
