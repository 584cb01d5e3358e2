package main

import (
	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/canary"
)

func canaryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "canary SCENARIO --baseline URL|DIR [--candidate URL|DIR]",
		Short: "Run two versions under the same faults until it can tell them apart",
		Long: `Run two versions at once under the same faults, and stop as soon as the candidate
is shown to be worse, or to be no worse. Each is the URL of a running agent, or
a folder in which to start the scenario's agent.command. Running agents share
the tools' address. The load is that of each side, and its end the most to run.`,
		Example: `  badday canary badday.yaml --baseline http://127.0.0.1:8000/chat --candidate http://127.0.0.1:8001/chat
  git worktree add ../main main && badday canary badday.yaml --baseline ../main`,
		Args: arguments(1, 1),
	}
	out, overrides, flags := outputFlags(cmd), scenarioFlags(cmd).withLoad(), cmd.Flags()
	var where canary.Options
	flags.StringVar(&where.Baseline, "baseline", "", "the version to compare with, as `URL|DIR`")
	flags.StringVar(&where.Candidate, "candidate", "", "the version to judge, as `URL|DIR` (default: the scenario's agent)")
	flags.StringVar(&where.BaselineListen, "baseline-listen", "", "serve the baseline's tools at an `ADDR` of their own")
	_ = cmd.MarkFlagRequired("baseline")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sc, err := overrides.load(args[0])
		if err != nil {
			return err
		}
		where.Endless = !flags.Changed("sessions") && !sc.GivesSessions() && sc.Load.Length() == 0
		r, err := canary.Run(cmd.Context(), *sc, where, out.options(cmd))
		if err != nil {
			return err
		}
		return out.print(cmd, r)
	}
	return cmd
}
