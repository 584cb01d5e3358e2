package main

import (
	"github.com/spf13/cobra"

	"github.com/badday/badday/harness"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Judge saved runs or production logs, with no agent",
		Long:  "Judge saved runs or production logs, with no agent. Shards of a run merge.\nA PATH is a run's folder, a log, a folder of logs, or - for standard input.",
		Example: `  badday check runs/slow-tools-20260314-090000
  badday check traces.jsonl.gz --scenario badday.yaml`,
		Args: arguments(1, -1),
	}
	out := outputFlags(cmd)
	scenario := cmd.Flags().String("scenario", "", "take the checks from `FILE` (default: a run's own, and for a log those of slow-tools)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		source, sc, err := harness.Evidence(paths, *scenario, cmd.InOrStdin())
		if err != nil {
			return err
		}
		r, err := harness.Judge(source, sc, nil)
		if err != nil {
			return err
		}
		harness.Suggest(r, paths...)
		return out.save(cmd, r)
	}
	return cmd
}
