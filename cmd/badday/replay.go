package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/replay"
)

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay LOG... --scenario FILE",
		Short: "Run a recorded day against the agent",
		Long: `Run a recorded day against the agent. Each session gets its recorded prompts,
and the tools treat it as they did on the day. The scenario gives the agent, the
tools and the checks; its prompts, load and faults give way to the record.`,
		Example: `  badday replay traces.jsonl --scenario badday.yaml
  badday replay traces.jsonl --scenario badday.yaml --only failing --concurrency 40`,
		Args: arguments(1, -1),
	}
	out, overrides, flags := outputFlags(cmd), scenarioFlags(cmd).withAgent(), cmd.Flags()
	scenario := flags.String("scenario", "", "take the agent, the tools and the checks from `FILE`")
	only := flags.String("only", "", "replay only the sessions that are `failing` a check")
	var o replay.Options
	flags.Float64Var(&o.Speed, "speed", 1, "divide the time between session starts by `N`")
	flags.IntVar(&overrides.concurrency, "concurrency", 0, "keep `N` sessions in flight, whenever they were recorded")
	cmd.MarkFlagsMutuallyExclusive("speed", "concurrency")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		switch {
		case *scenario == "":
			return errors.New("name the agent's scenario with --scenario FILE; `badday init` writes one")
		case !(o.Speed > 0) || math.IsInf(o.Speed, 0):
			return errors.New("--speed must be a number above 0")
		case *only != "" && *only != "failing":
			return fmt.Errorf("--only %s is unknown; the one choice is --only failing", *only)
		}
		sc, err := overrides.load(*scenario)
		if err != nil {
			return err
		}
		source, _, err := openEvidence(cmd, paths, *scenario)
		if err != nil {
			return err
		}
		o.Options, o.Concurrency, o.OnlyFailing = out.options(cmd), overrides.concurrency, *only != ""
		r, err := replay.Run(cmd.Context(), source, sc, o)
		if err != nil {
			return err
		}
		return out.print(cmd, r)
	}
	return cmd
}
