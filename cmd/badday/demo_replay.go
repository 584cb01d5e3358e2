package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/agents"
	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/replay"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
)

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
		const sessions = 1000
		dir, err := results.NewFolder(out.dir, "demo-replay")
		if err != nil {
			return err
		}
		log := filepath.Join(dir, "synthetic-day.jsonl")
		if err := writeDay(log, logs.Synthetic(sessions, 1)); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Replaying a synthetic day of %d sessions against both agents. It takes about 15s.\n", sessions)
		day, err := judgeEvidence(cmd, []string{log}, "")
		if err != nil {
			return err
		}
		var careless, careful results.Summary
		var both errgroup.Group
		both.Go(func() error { return replayOn(cmd, log, "careless", agents.Careless, &careless) })
		both.Go(func() error { return replayOn(cmd, log, "careful", agents.Careful, &careful) })
		if err := both.Wait(); err != nil {
			return err
		}
		r := sideBySide(&careless, &careful)
		r.Dir, r.Summary.Name, r.Extra["synthetic"] = dir, "demo replay", day.Summary
		r.Summary.Notes = []string{"The day is synthetic: badday generated it, and no real traffic is in it."}
		r.Sections = []report.Section{day.Sections[0], {Title: "The same day, replayed",
			Table: replay.Table([]string{"Synthetic day", "Careless agent", "Careful agent"}, &day.Summary, &careless, &careful)}}
		r.Sections[0].Title = "The synthetic day"
		if err := r.Save(); err != nil {
			return err
		}
		return out.print(cmd, r)
	}
	return cmd
}

func writeDay(path string, day []*results.Session) error {
	var text bytes.Buffer
	write := logs.LinesWriter(&text)
	for _, s := range day {
		if err := write(s); err != nil {
			return err
		}
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

// replayOn replays a log against a bundled agent, into a folder beside the log.
func replayOn(cmd *cobra.Command, log, name string, agent func(agents.Config) http.Handler, summary *results.Summary) error {
	source, sc, err := harness.Evidence([]string{log}, "", nil)
	if err != nil {
		return err
	}
	day, err := replay.Load(source)
	if err != nil {
		return err
	}
	sc.Name = name
	sc.Drain /= 5 // these agents write nothing late
	r, err := replay.Run(cmd.Context(), day, sc, replay.Options{Concurrency: len(day.Sessions) / 4, Options: harness.Options{
		Out: filepath.Join(filepath.Dir(log), name), Version: version,
		Agent: func(env harness.Env) http.Handler {
			return agent(agents.Config{ToolsURL: env.ToolsURL, ModelURL: env.ModelURL, Client: env.Client})
		},
	}})
	if err == nil {
		*summary = r.Summary
	}
	return err
}
