package main

import (
	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/compare"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare BASELINE CANDIDATE",
		Short: "Tell whether the second saved run or log is worse than the first",
		Long: `Tell whether the second saved run or log is worse than the first.
It fails if the candidate breaks a check or is shown to be worse by more than a
margin, and passes if every measure is shown to be within its margin.`,
		Example: "  badday compare runs/main runs/branch\n  badday compare v1.jsonl v2.jsonl --scenario badday.yaml",
		Args:    arguments(2, 2),
	}
	out := outputFlags(cmd)
	scenario := cmd.Flags().String("scenario", "", "take checks and margins from `FILE` (default: the candidate's own, and for logs those of slow-tools)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		r, err := compare.Saved([2]string(paths), func(path string) (results.Source, *scenarios.Scenario, error) {
			return openEvidence(cmd, []string{path}, *scenario)
		})
		if err != nil {
			return err
		}
		r.Suggest(*scenario, paths[1])
		return out.save(cmd, r)
	}
	return cmd
}
