package canary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/compare"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/scenarios"
)

// mostSessions is the most to run where the user gave no end: one round is too few for a pass.
const mostSessions = 2000

// Options says where the two versions are.
type Options struct {
	// Each is a running agent's URL, a folder to start the scenario's in, or empty for the scenario's own.
	Baseline, Candidate string
	BaselineListen      string // an address for the baseline's tools alone
	Endless             bool   // the user gave the load no end
}

// Run gives both versions the scenario's load until it can tell, and saves the report.
func Run(ctx context.Context, sc scenarios.Scenario, where Options, o harness.Options) (_ *report.Report, err error) {
	c := canary{endless: where.Endless}
	if c.endless {
		sc.Load.Sessions = mostSessions
	}
	for side, agent := range []string{where.Baseline, where.Candidate} {
		if c.scenarios[side], err = versionAt(sc, agent); err != nil {
			return nil, fmt.Errorf("--%s: %w", compare.Side(side), err)
		}
	}
	old, young := &c.scenarios[baseline].Agent, &c.scenarios[candidate].Agent
	running, started := old.Command == "" && young.Command == "", old.Command != "" && young.Command != ""
	if running && old.URL == young.URL || started && compare.SameFile(old.Dir, young.Dir) {
		return nil, errors.New("the baseline and the candidate are one agent, and nothing is worse than itself; point --baseline or --candidate at another version")
	}
	c.scenarios[baseline].Listen, c.shared = where.BaselineListen, where.BaselineListen == "" && (sc.Listen != "" || running)
	if c.shared && sc.Checks.Connections != nil {
		return nil, errors.New("checks.connections cannot tell two agents apart at one address; give the baseline its own with --baseline-listen")
	}
	return c.run(ctx, o)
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
