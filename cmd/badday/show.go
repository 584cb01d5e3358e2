package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
)

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show RUN [SESSION]",
		Short:   "Print a session's timeline; the worst one by default",
		Long:    "Print a session's timeline; the worst one by default.\nRUN is a run's folder or a log, and SESSION an ordinal, an id or a marker.",
		Example: "  badday show runs/slow-tools-20260314-090000 17",
		Args:    arguments(1, -1),
	}
	scenario := cmd.Flags().String("scenario", "", "take the checks and tools from `FILE`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		wanted := ""
		if last := len(paths) - 1; last > 0 {
			if _, err := os.Stat(paths[last]); err != nil {
				wanted, paths = paths[last], paths[:last]
			}
		}
		source, sc, err := openEvidence(cmd, paths, *scenario)
		if err != nil {
			return err
		}
		// All sessions are judged, since one's offence can depend on the others.
		var named, numbered *results.Session
		ordinal, _ := strconv.Atoi(wanted)
		r, err := harness.Judge(source, sc, func(s *results.Session) {
			if s.ID == wanted || s.Marker == wanted {
				named = s
			} else if s.N == ordinal {
				numbered = s
			}
		})
		if err != nil {
			return err
		}
		session := cmp.Or(named, numbered)
		if wanted == "" {
			if session = r.Worst(); session == nil {
				return fmt.Errorf("%s holds no session; `badday check` says why", paths[0])
			}
		} else if session == nil {
			return fmt.Errorf("%s holds no session %s; give an ordinal, an id or a marker, or none to see the worst", paths[0], wanted)
		}
		report.Timeline(cmd.OutOrStdout(), session)
		return nil
	}
	return cmd
}
