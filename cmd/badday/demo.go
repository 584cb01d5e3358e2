package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/process"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
	"github.com/badday/badday/setting"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Stage the incident, then its fix, on the bundled agents",
		Long: `Run slow-tools against the careless and the careful agent at once, in about
80 seconds. It exits 0 when the first fails and the second passes.`,
		Example: "  badday demo\n  badday demo --out demo --json",
		Args:    arguments(0, 0),
	}
	cmd.AddCommand(demoReplayCommand())
	out := outputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := results.NewFolder(out.dir, "demo")
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "Two agents, one careless and one careful, meet the same slow and partial tools. This takes about 80 seconds.")
		careless, careful, err := onBothAgents(cmd.Context(), func(ctx context.Context, mode string) (*report.Report, error) {
			sc, err := scenarios.Load(scenarios.Default)
			if err != nil {
				return nil, err
			}
			if sc.Agent, err = bundledAgent(mode); err != nil {
				return nil, err
			}
			o := out.options(cmd)
			if sc.Name, o.Out = mode, filepath.Join(dir, mode); mode == "careful" {
				o.Progress = nil // a terminal has room for one live view
			}
			return harness.Run(ctx, sc, o)
		})
		if err != nil {
			return err
		}
		if !out.json {
			for _, run := range []*report.Report{careless, careful} {
				run.Print(cmd.OutOrStdout())
				fmt.Fprintln(cmd.OutOrStdout())
			}
		}
		r := sideBySide(&careless.Summary, &careful.Summary)
		r.Dir = dir
		return out.save(cmd, r)
	}
	return cmd
}

// onBothAgents makes a run of each bundled agent, both at once.
func onBothAgents(ctx context.Context, run func(ctx context.Context, mode string) (*report.Report, error)) (careless, careful *report.Report, err error) {
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() (err error) { careless, err = run(ctx, "careless"); return err })
	both.Go(func() (err error) { careful, err = run(ctx, "careful"); return err })
	err = both.Wait()
	return careless, careful, err
}

// bundledAgent has this program start one of its agents, as a user's would be started.
func bundledAgent(mode string) (scenarios.Agent, error) {
	self, err := os.Executable()
	return scenarios.Agent{Command: process.Quote(self) + " agent --mode " + mode, Ready: "/healthz", Timeout: setting.Duration(75 * time.Second)}, err
}

// sideBySide passes when the careless agent failed and the careful one passed.
func sideBySide(careless, careful *results.Summary) *report.Report {
	caught, fixed := expect(careless, results.Fail), expect(careful, results.Pass)
	table := [][]string{{""}, {"duplicate tickets"}, {"most calls in a session"}, {"sessions over 12 calls"}, {"p95"}, {"tokens per session"}, {"escalated"}, {"needed a human, got none"}}
	for _, s := range []*results.Summary{careless, careful} {
		over, sessions := 0, max(s.Sessions, 1)
		for calls, n := range s.Totals.Calls {
			if calls > 12 {
				over += n
			}
		}
		for row, figure := range []any{
			s.Name, s.Totals.Duplicates, s.Check("calls").Value, fmt.Sprintf("%.3g%%", 100*float64(over)/float64(sessions)),
			strings.TrimPrefix(s.Check("time").Measured, "p95 "), s.Totals.Tokens / sessions, s.Totals.Escalated, s.Check("escalation").Value,
		} {
			table[row] = append(table[row], fmt.Sprint(figure))
		}
	}
	return &report.Report{
		Summary: results.Summary{
			Format: results.Format, Verdict: caught.Verdict.Worse(fixed.Verdict), Name: "demo", Seed: careless.Seed,
			Seconds: max(careless.Seconds, careful.Seconds), Checks: []results.Check{caught, fixed},
			Sessions: careless.Sessions + careful.Sessions, Calls: careless.Calls + careful.Calls,
			Unattributed: careless.Unattributed + careful.Unattributed, Model: careless.Model,
		},
		Sections: []report.Section{{Title: "The same faults, side by side", Table: table}},
		Extra:    map[string]any{"careless": careless, "careful": careful},
	}
}

func expect(s *results.Summary, want results.Verdict) results.Check {
	c := results.Check{
		Name: s.Name, Verdict: results.Pass, Measured: "verdict: " + string(s.Verdict), Rule: "must " + string(want),
		Detail: fmt.Sprintf("the %s agent's verdict was %s", s.Name, s.Verdict),
	}
	if s.Verdict != want {
		c.Verdict, c.Value, c.Fix = results.Fail, 1, "See that agent's own report, in the folder of its name."
		if s.Verdict == results.Inconclusive {
			c.Verdict = results.Inconclusive
		}
	}
	return c
}
