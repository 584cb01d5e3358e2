package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/capacity"
	"github.com/badday/badday/internal/limits"
)

func capacityCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capacity SCENARIO",
		Short: "Find the highest concurrency at which every check holds",
		Long: `Find the highest concurrency at which every check holds, the check that breaks
first, and whether sessions wait on the tools or inside the agent. An overload
fault gives the tools a capacity.`,
		Example: "  badday capacity badday.yaml --min 40",
		Args:    arguments(1, 1),
	}
	out, overrides := outputFlags(cmd), scenarioFlags(cmd).withAgent()
	var bounds capacity.Bounds
	cmd.Flags().IntVar(&bounds.Min, "min", 1, "fail unless the checks hold with `N` sessions in flight")
	cmd.Flags().IntVar(&bounds.Max, "max", 1000, "try no more than `N`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if bounds.Min < 1 || bounds.Max < bounds.Min || bounds.Max > limits.Concurrency {
			return fmt.Errorf("--min and --max must be in that order, from 1 to %d", limits.Concurrency)
		}
		sc, err := overrides.load(args[0])
		if err != nil {
			return err
		}
		r, err := capacity.Run(cmd.Context(), sc, bounds, out.options(cmd))
		if err != nil {
			return err
		}
		return out.print(cmd, r)
	}
	return cmd
}
