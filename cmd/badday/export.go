package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export RUN...",
		Short: "Write a run as a plain log, or as vegeta's results",
		Long:  "Write a run to standard output as a plain log, or as vegeta's results.\nIt converts logs and traces too.",
		Example: `  badday export runs/slow-tools-20260314-090000 --format csv > day.csv
  badday export runs/slow-tools-20260314-090000 --format vegeta | vegeta report`,
		Args: arguments(1, -1),
	}
	format := cmd.Flags().String("format", "jsonl", "write `FORMAT`: jsonl, csv or vegeta")
	scenario := cmd.Flags().String("scenario", "", "take the checks, and a log's columns, from `FILE`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		writers := map[string]func(io.Writer) logs.Writer{"jsonl": logs.LinesWriter, "csv": logs.CSVWriter, "vegeta": logs.VegetaWriter}
		if err := setting.OneOf("--format", "format", *format, slices.Collect(maps.Keys(writers))); err != nil {
			return err
		}
		source, sc, err := openEvidence(cmd, paths, *scenario)
		if err != nil {
			return err
		}
		out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
		write := writers[*format](out)
		var facts *results.Facts
		var failed error
		_, err = harness.Judge(func(each func(*results.Session)) (_ *results.Facts, err error) {
			facts, err = source(each)
			return facts, err
		}, sc, func(s *results.Session) { failed = cmp.Or(failed, write(s)) })
		if err != nil {
			return err
		}
		if err := cmp.Or(failed, write(&results.Session{Calls: facts.Strays.Examples}), out.Flush()); err != nil {
			return err
		}
		return tellGaps(cmd.ErrOrStderr(), facts)
	}
	return cmd
}

// tellGaps says what keeps the evidence from a pass, since the export cannot.
func tellGaps(w io.Writer, facts *results.Facts) (err error) {
	gaps := slices.Concat(facts.Doubts, facts.Troubles)
	if kept := len(facts.Strays.Examples); facts.Strays.Calls > kept {
		gaps = append(gaps, fmt.Sprintf("of %d unattributed calls, at most %d were exported", facts.Strays.Calls, kept))
	}
	for _, gap := range gaps {
		fmt.Fprintln(w, "badday: the export is incomplete:", report.Plain(gap))
		err = exitInconclusive
	}
	return err
}
