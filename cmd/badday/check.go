package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/evidence"
	"github.com/badday/badday/internal/replay"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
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
		r, err := judgeEvidence(cmd, paths, *scenario)
		if err != nil {
			return err
		}
		return out.save(cmd, r)
	}
	return cmd
}

// judgeEvidence judges runs or logs, and gives a log the diagnosis of its day.
func judgeEvidence(cmd *cobra.Command, paths []string, scenario string) (*report.Report, error) {
	source, sc, err := openEvidence(cmd, paths, scenario)
	if err != nil {
		return nil, err
	}
	var day replay.Diagnosis
	each := day.Add
	if results.IsRun(paths[0]) {
		each = nil
	}
	r, err := harness.Judge(source, sc, each)
	if err != nil {
		return nil, err
	}
	r.Sections = day.Sections(&r.Summary)
	r.Suggest(scenario, paths...)
	return r, nil
}

// openEvidence opens runs or logs. A signal while they are read ends badday, which
// has nothing to clean up then and may be waiting on standard input.
func openEvidence(cmd *cobra.Command, paths []string, scenario string) (results.Source, *scenarios.Scenario, error) {
	source, sc, err := evidence.Open(paths, scenario, cmd.InOrStdin())
	return func(each func(*results.Session)) (*results.Facts, error) {
		defer context.AfterFunc(cmd.Context(), func() { os.Exit(int(exitCouldNotRun)) })()
		return source(each)
	}, sc, err
}
