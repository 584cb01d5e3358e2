package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/limits"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Drive sessions through the agent under faults, and judge it",
		Long:  "Drive sessions through the agent under faults, and judge it.\nSCENARIO is a file or the name of a built-in scenario.",
		Example: `  badday run badday.yaml
  badday run slow-tools --agent http://127.0.0.1:8000/chat --listen 127.0.0.1:7380
  badday run badday.yaml --duration 8h --fail-fast`,
		Args: arguments(1, 1),
	}
	out, overrides, flags := outputFlags(cmd), scenarioFlags(cmd).withAgent().withLoad(), cmd.Flags()
	only := flags.Int("session", 0, "rerun session `N` alone, with its faults")
	offset := flags.Duration("at", 0, "with --session, begin at this `TIME` of the run")
	shard := flags.String("shard", "", "run share `I/N` of the sessions, counting I from 0")
	peers := flags.StringSlice("peers", nil, "every shard's tools `URLS` in order, to pass on calls that belong to another")
	failFast := flags.Bool("fail-fast", false, "stop at the first violation")
	cmd.MarkFlagsMutuallyExclusive("session", "shard")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sc, err := overrides.load(args[0])
		if err != nil {
			return err
		}
		o := out.options(cmd)
		o.Only, o.Offset, o.Peers, o.FailFast = *only, *offset, *peers, *failFast
		switch {
		case flags.Changed("session") && (o.Only < 1 || o.Only > limits.Sessions):
			return fmt.Errorf("--session takes an ordinal from 1 to %d", limits.Sessions)
		case o.Offset != 0 && o.Only == 0:
			return errors.New("--at goes with --session")
		case flags.Changed("shard"):
			if o.Shard, o.Shards, err = parseShard(*shard); err != nil {
				return err
			}
		}
		r, err := harness.Run(cmd.Context(), sc, o)
		if err != nil {
			return err
		}
		return out.print(cmd, r)
	}
	return cmd
}

func parseShard(text string) (shard, shards int, err error) {
	i, n, _ := strings.Cut(text, "/")
	shard, badShard := strconv.Atoi(i)
	shards, badShards := strconv.Atoi(n)
	if badShard != nil || badShards != nil || shard < 0 || shard >= shards {
		return 0, 0, fmt.Errorf("--shard %s is no share; write I/N with I from 0 to N-1, such as 0/3", text)
	}
	return shard, shards, nil
}
