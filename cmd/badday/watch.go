package main

import (
	"cmp"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/watch"
	"github.com/badday/badday/scenarios"
)

func watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Judge live production traces for each version, and answer rollout gates",
		Long: `Take OTLP/HTTP traces at /v1/traces, group their sessions by service.version, and
answer GET /gate?baseline=V1&candidate=V2, Flagger's webhooks and /metrics.
A restart on the same --out keeps what was seen. Off loopback, BADDAY_TOKEN must
be set, and requests bear it as Authorization: Bearer TOKEN. A signal ends it
with a verdict: on --candidate, or else that of the checks on all its traces.`,
		Example: `  badday watch --listen 127.0.0.1:4318 --scenario badday.yaml --out runs/watch
  curl 'http://127.0.0.1:4318/gate?baseline=v1&candidate=v2'`,
		Args: arguments(0, 0),
	}
	out, flags := outputFlags(cmd), cmd.Flags()
	var o watch.Options
	scenario := flags.String("scenario", scenarios.Default, "take checks, margins and tools from `FILE`")
	flags.StringVar(&o.Listen, "listen", "127.0.0.1:4318", "serve at `ADDR`")
	flags.StringVar(&o.Token, "token", "", "the `TOKEN` that requests must bear (default: $BADDAY_TOKEN, which no process list shows)")
	flags.DurationVar(&o.Stale, "stale", 5*time.Minute, "a version that has sent nothing for this `TIME` cannot pass")
	flags.StringVar(&o.Baseline, "baseline", "", "the `VERSION` to compare --candidate with")
	flags.StringVar(&o.Candidate, "candidate", "", "the `VERSION` to judge at the end")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		sc, err := scenarios.Load(*scenario)
		if err != nil {
			return err
		}
		o.Out, o.Token = out.dir, strings.TrimSpace(cmp.Or(o.Token, os.Getenv("BADDAY_TOKEN")))
		r, err := watch.Run(cmd.Context(), sc, o, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		return out.print(cmd, r)
	}
	return cmd
}
