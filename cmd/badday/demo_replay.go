package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/agents"
	"github.com/badday/badday/internal/evidence"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/replay"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
)

const syntheticSessions = 1000

func demoReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "replay",
		Short:   "Replay a synthetic bad day against both bundled agents",
		Long:    "Generate a synthetic bad day, judge it, and replay it against both bundled agents.\nExits 0 when the careless one fails and the careful one passes.",
		Example: "  badday demo replay",
		Args:    arguments(0, 0),
	}
	out := outputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := results.NewFolder(out.dir, "demo-replay")
		if err != nil {
			return err
		}
		log := filepath.Join(dir, "synthetic-day.jsonl")
		if err := writeSyntheticDay(log); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Replaying a synthetic day of %d sessions against both agents. It takes about 15s.\n", syntheticSessions)
		day, err := judgeEvidence(cmd, []string{log}, "")
		if err != nil {
			return err
		}
		careless, careful, err := onBothAgents(cmd.Context(), func(ctx context.Context, mode string) (*report.Report, error) {
			return replayOn(ctx, log, mode)
		})
		if err != nil {
			return err
		}
		r := sideBySide(&careless.Summary, &careful.Summary)
		r.Dir, r.Summary.Name, r.Extra["synthetic"] = dir, "demo replay", day.Summary
		r.Summary.Notes = []string{"The day is synthetic: badday generated it, and no real traffic is in it."}
		r.Sections = []report.Section{{Title: "The synthetic day", Table: day.Sections[0].Table}, {
			Title: "The same day, replayed",
			Table: replay.Table([]string{"Synthetic day", "Careless agent", "Careful agent"}, &day.Summary, &careless.Summary, &careful.Summary),
		}}
		return out.save(cmd, r)
	}
	return cmd
}

func writeSyntheticDay(path string) error {
	var text bytes.Buffer
	write := logs.LinesWriter(&text)
	for _, s := range logs.Synthetic(syntheticSessions, 1) {
		if err := write(s); err != nil {
			return err
		}
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

// replayOn replays a log against a bundled agent, into a folder beside the log.
func replayOn(ctx context.Context, log, mode string) (*report.Report, error) {
	source, sc, err := evidence.Open([]string{log}, "", nil)
	if err != nil {
		return nil, err
	}
	sc.Name = mode
	sc.Drain /= 5 // these agents write nothing late
	agent := map[string]func(agents.Config) http.Handler{"careless": agents.Careless, "careful": agents.Careful}[mode]
	return replay.Run(ctx, source, sc, replay.Options{Concurrency: syntheticSessions / 4, Options: harness.Options{
		Out: filepath.Join(filepath.Dir(log), mode), Version: version,
		Agent: func(env harness.Env) http.Handler {
			return agent(agents.Config{ToolsURL: env.ToolsURL, ModelURL: env.ModelURL, Client: env.Client})
		},
	}})
}
