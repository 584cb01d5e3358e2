package main

import (
	"github.com/spf13/cobra"

	"github.com/badday/badday/harness"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve SCENARIO",
		Short: "Serve only the tools, for load that comes from elsewhere",
		Long: `Serve only the tools and the model, for load that comes from k6, Locust or people.
Each new X-Session-Id is a session, which ends when it has been quiet for the
scenario's drain. The verdict comes on SIGINT or SIGTERM.`,
		Example: "  badday serve slow-tools --listen 127.0.0.1:7380",
		Args:    arguments(1, 1),
	}
	out, overrides := outputFlags(cmd), scenarioFlags(cmd)
	failFast := cmd.Flags().Bool("fail-fast", false, "stop at the first violation")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sc, err := overrides.load(args[0])
		if err != nil {
			return err
		}
		o := out.options(cmd)
		o.Serve, o.FailFast = true, *failFast
		r, err := harness.Run(cmd.Context(), sc, o)
		if err != nil {
			return err
		}
		return out.print(cmd, r)
	}
	return cmd
}
