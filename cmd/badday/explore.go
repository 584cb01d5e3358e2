package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/explore"
)

func exploreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explore SCENARIO",
		Short: "Search for the smallest faults that break the agent",
		Long: `Search for the smallest faults that break the agent, with the scenario's agent,
prompts and checks. Each finding is saved as a scenario that reproduces it.`,
		Example: "  badday explore badday.yaml --for 60s",
		Args:    arguments(1, 1),
	}
	out, overrides := outputFlags(cmd), scenarioFlags(cmd).withAgent()
	cmd.Flags().IntVar(&overrides.concurrency, "concurrency", 0, "try `N` plans at once")
	budget := cmd.Flags().Duration("for", time.Minute, "search for this `TIME`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *budget <= 0 {
			return errors.New("--for must be above 0")
		}
		sc, err := overrides.load(args[0])
		if err != nil {
			return err
		}
		r, err := explore.Run(cmd.Context(), sc, *budget, out.options(cmd))
		if err != nil {
			return err
		}
		return out.print(cmd, r)
	}
	return cmd
}
