package main

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/compare"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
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
		paired, err := pairable(paths[0], paths[1])
		if err != nil {
			return err
		}
		baseline, _, badBaseline := evidence(cmd, paths[:1], *scenario)
		candidate, sc, badCandidate := evidence(cmd, paths[1:], *scenario)
		if err := cmp.Or(badBaseline, badCandidate); err != nil {
			return err
		}
		c := compare.New(compare.Options{Margins: sc.Margins, Checks: sc.Checks, Paired: paired})

		// The two are read in step, so that no session waits long for its twin.
		var before *report.Report
		next, stop := iter.Pull(func(yield func(struct{}) bool) {
			before, badBaseline = harness.Judge(baseline, sc, func(s *results.Session) {
				c.Add(compare.Baseline, s)
				yield(struct{}{})
			})
		})
		next()
		after, badCandidate := harness.Judge(candidate, sc, func(s *results.Session) {
			c.Add(compare.Candidate, s)
			next()
		})
		stop() // which reads the baseline to its end
		if err := cmp.Or(badBaseline, badCandidate, c.Mismatch()); err != nil {
			return err
		}
		e := compare.Evidence{Names: [2]string(paths), Summaries: [2]results.Summary{before.Summary, after.Summary}}
		if n := c.Alone(); n > 0 {
			e.Notes = []string{fmt.Sprintf("The baseline has no twin for %d of the candidate's sessions, which only the checks judge.", n)}
		}
		harness.Suggest(after, *scenario, paths[1])
		return out.save(cmd, c.Result(e).Into(after))
	}
	return cmd
}

// pairable refuses evidence of two kinds or two scenarios, and reports whether
// sessions of one ordinal met the same faults.
func pairable(baseline, candidate string) (paired bool, err error) {
	if baseline == "-" && candidate == "-" {
		return false, errors.New("standard input can be only one of the two logs")
	}
	if sameFile(baseline, candidate) {
		return false, fmt.Errorf("%s is on both sides, and nothing is worse than itself; give the runs or logs of two versions", candidate)
	}
	for _, path := range []string{baseline, candidate} {
		if inner := filepath.Join(path, "candidate"); results.IsRun(inner) {
			return false, fmt.Errorf("%s is a canary, which holds two runs; give %s or %s", path, filepath.Join(path, "baseline"), inner)
		}
	}
	if !results.IsRun(baseline) && !results.IsRun(candidate) {
		return false, nil
	}
	before, badBefore := results.Header(baseline)
	after, badAfter := results.Header(candidate)
	if err := cmp.Or(badBefore, badAfter); err != nil {
		return false, fmt.Errorf("compare takes two saved runs or two logs: %w", err)
	}
	if before.Origin != after.Origin {
		return false, fmt.Errorf("%s comes from badday %s and %s from badday %s; compare two of one kind", baseline, before.Origin, candidate, after.Origin)
	}
	return before.Origin == results.Driven && before.Seed == after.Seed, compare.Alike(before.Scenario, after.Scenario)
}

func sameFile(a, b string) bool {
	one, badOne := os.Stat(a)
	other, badOther := os.Stat(b)
	return badOne == nil && badOther == nil && os.SameFile(one, other)
}
