package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/compare"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// canarySessions is the most to run where the user gave no end: one round is too few for a pass.
const canarySessions = 2000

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
	var agents [2]string
	flags.StringVar(&agents[compare.Baseline], "baseline", "", "the version to compare with, as `URL|DIR`")
	flags.StringVar(&agents[compare.Candidate], "candidate", "", "the version to judge, as `URL|DIR` (default: the scenario's agent)")
	apart := flags.String("baseline-listen", "", "serve the baseline's tools at an `ADDR` of their own")
	_ = cmd.MarkFlagRequired("baseline")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sc, err := overrides.load(args[0])
		if err != nil {
			return err
		}
		c := canary{endless: !flags.Changed("sessions") && !sc.GivesSessions() && sc.Load.Length() == 0}
		if c.endless {
			sc.Load.Sessions = canarySessions
		}
		for side, agent := range agents {
			if c.scenarios[side], err = versionAt(*sc, agent); err != nil {
				return fmt.Errorf("--%s: %w", compare.Side(side), err)
			}
		}
		old, young := &c.scenarios[compare.Baseline].Agent, &c.scenarios[compare.Candidate].Agent
		running := old.Command == "" && young.Command == ""
		if running && old.URL == young.URL || old.Command != "" && young.Command != "" && sameFile(old.Dir, young.Dir) {
			return errors.New("the baseline and the candidate are one agent, and nothing is worse than itself; point --baseline or --candidate at another version")
		}
		c.scenarios[compare.Baseline].Listen, c.shared = *apart, *apart == "" && (sc.Listen != "" || running)
		if c.shared && sc.Checks.Connections != nil {
			return errors.New("checks.connections cannot tell two agents apart at one address; give the baseline its own with --baseline-listen")
		}
		r, err := c.run(cmd.Context(), out.options(cmd))
		if err != nil {
			return err
		}
		return out.print(cmd, r)
	}
	return cmd
}

// versionAt gives the scenario with its agent at a URL, or started in a folder.
func versionAt(sc scenarios.Scenario, where string) (_ *scenarios.Scenario, err error) {
	switch info, missing := os.Stat(where); {
	case where == "":
	case strings.Contains(where, "://"):
		sc.Agent.At(where)
	case missing != nil || !info.IsDir():
		return nil, fmt.Errorf("%s is neither a folder nor a URL such as http://127.0.0.1:8000/chat", where)
	case sc.Agent.Command == "":
		return nil, fmt.Errorf("the scenario has no agent.command to start in %s; add one, or give a URL", where)
	default:
		sc.Agent.Dir, err = filepath.Abs(where)
	}
	return &sc, cmp.Or(err, sc.Agent.Validate())
}

// A canary is two runs of one scenario, compared as their sessions are judged.
type canary struct {
	scenarios [2]*scenarios.Scenario
	shared    bool // they have one address for the tools
	endless   bool // the user gave the load no end
	stages    [2]*harness.Stage
	abort     context.CancelCauseFunc

	mu         sync.Mutex
	comparison *compare.Comparison
	evidence   compare.Evidence
	verdict    *compare.Result // that ended it early
	settledAt  int             // sessions, when the measures first passed beside a check that was open
	stuck      bool            // that check has stayed open for as long again
}

func (c *canary) run(ctx context.Context, o harness.Options) (*report.Report, error) {
	sc := c.scenarios[compare.Candidate]
	dir, err := results.NewFolder(o.Out, "canary")
	if err != nil {
		return nil, err
	}
	ctx, c.abort = context.WithCancelCause(ctx)
	defer c.abort(nil)
	c.comparison = compare.New(compare.Options{Margins: sc.Margins, Checks: sc.Checks, Paired: true, InOrder: true})
	c.evidence = compare.Evidence{Names: [2]string{"baseline", "candidate"}, Live: true}
	for _, side := range []compare.Side{compare.Candidate, compare.Baseline} {
		if err := c.start(ctx, side, o, dir); err != nil {
			if candidate := c.stages[compare.Candidate]; candidate != nil {
				c.abort(err)
				_, _ = candidate.Close()
				_ = os.RemoveAll(candidate.Dir()) // it holds no session, and would block the next try
			}
			return nil, fmt.Errorf("the %s: %w", side, err)
		}
	}
	var load sync.WaitGroup
	for _, stage := range c.stages {
		load.Go(func() { stage.Drive(ctx, sc.Load) })
	}
	load.Wait()
	before, badBaseline := c.stages[compare.Baseline].Close()
	after, badCandidate := c.stages[compare.Candidate].Close()
	if err := cmp.Or(badBaseline, badCandidate); err != nil {
		return nil, err
	}

	// A pass must also hold for the sessions that were in flight when it came.
	if c.verdict == nil || c.verdict.Verdict == results.Pass {
		c.evidence.Summaries = [2]results.Summary{before.Summary, after.Summary}
		c.evidence.Live = c.verdict != nil || c.stuck || ctx.Err() != nil
		c.verdict = c.comparison.Result(c.evidence)
	}
	r := c.verdict.Into(after)
	r.Dir, r.Summary.Name = dir, sc.Name+" canary"
	return r, r.Save()
}

func (c *canary) start(ctx context.Context, side compare.Side, o harness.Options, dir string) (err error) {
	o.Out, o.Enough = filepath.Join(dir, side.String()), c.enough
	if side == compare.Baseline {
		if o.Progress = nil; c.shared {
			o.Beside = c.stages[compare.Candidate]
		}
	}
	o.OnSession = func(s *results.Session) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.comparison.Add(side, s)
	}
	o.OnSummary = func(s results.Summary) { c.look(side, s) }
	c.stages[side], err = harness.Start(ctx, c.scenarios[side], o)
	return err
}

// look ends the canary if the sessions so far settle it.
func (c *canary) look(side compare.Side, s results.Summary) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.evidence.Summaries[side] = s
	if c.verdict != nil || c.evidence.Summaries[compare.Candidate].Verdict != results.Fail && c.comparison.Leaning() == results.Inconclusive {
		return
	}
	r := c.comparison.Result(c.evidence)
	if r.Verdict == results.Inconclusive {
		// A check that the scenario never puts to the test is not worth the whole bill.
		if c.endless && c.evidence.Summaries[compare.Candidate].Verdict == results.Inconclusive && r.Summary.Check("regression").Verdict == results.Pass {
			c.settledAt = cmp.Or(c.settledAt, r.Candidate.Sessions)
			c.stuck = c.stuck || r.Candidate.Sessions >= 2*c.settledAt
		}
		return
	}
	c.verdict = r
	c.comparison.Freeze()
	if r.Verdict == results.Fail {
		c.abort(errors.New("the canary stopped at the candidate's failure"))
	}
}

// enough reports whether there is a verdict, or one side cannot go on.
func (c *canary) enough() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.verdict != nil || c.stuck || slices.ContainsFunc(c.stages[:], func(s *harness.Stage) bool {
		select {
		case <-s.Done():
			return true
		default:
			return false
		}
	})
}
