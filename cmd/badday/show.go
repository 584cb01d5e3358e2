package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/badday/badday/assert"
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
		var piped bytes.Buffer // finding the worst session takes a pass of its own
		if wanted == "" {
			cmd.SetIn(io.TeeReader(cmd.InOrStdin(), &piped))
		}
		source, sc, err := evidence(cmd, paths, *scenario)
		if err != nil {
			return err
		}
		if wanted == "" {
			r, err := harness.Judge(source, sc, nil)
			if err != nil {
				return err
			}
			if wanted = r.Worst(); piped.Len() > 0 {
				cmd.SetIn(&piped)
				if source, _, err = evidence(cmd, paths, *scenario); err != nil {
					return err
				}
			}
		}
		var named, numbered *results.Session
		_, err = source(func(s *results.Session) {
			if s.ID == wanted || s.Marker == wanted && wanted != "" {
				named = s
			} else if strconv.Itoa(s.N) == wanted {
				numbered = s
			}
		})
		session := cmp.Or(named, numbered)
		if err != nil {
			return err
		} else if session == nil {
			return fmt.Errorf("%s holds no session %s; give an ordinal, an id or a marker, or none to see the worst", paths[0], wanted)
		}
		assert.NewJudge(sc.Checks, sc.Finish()).Add(session)
		report.Timeline(cmd.OutOrStdout(), session)
		return nil
	}
	return cmd
}
