package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/doctor"
	"github.com/badday/badday/internal/report"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor SCENARIO",
		Short: "Find out whether the agent is wired up, and name the fix",
		Long: `Play a few overlapping sessions without faults: is the agent reachable, are its
tools and its model pointed here, is every call attributed?`,
		Example: "  badday doctor badday.yaml\n  badday doctor slow-tools --agent http://127.0.0.1:8000/chat",
		Args:    arguments(1, 1),
	}
	out, overrides := outputFlags(cmd), scenarioFlags(cmd).withAgent()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sc, err := overrides.load(args[0])
		if err != nil {
			return err
		}
		o := out.options(cmd)
		o.Progress = nil // its running verdict would mean nothing
		d, err := doctor.Examine(cmd.Context(), sc, o)
		if err != nil {
			return err
		}
		if !out.json {
			printDiagnosis(cmd.OutOrStdout(), d)
		} else if err := json.NewEncoder(cmd.OutOrStdout()).Encode(d); err != nil {
			return err
		}
		if !d.Ready {
			return exitFail
		}
		return nil
	}
	return cmd
}

func printDiagnosis(w io.Writer, d *doctor.Diagnosis) {
	for _, f := range d.Findings {
		state := string(f.State)
		if f.State != doctor.OK {
			state = strings.ToUpper(state)
		}
		fmt.Fprintf(w, "%-4s  %-11s  %s\n", state, f.Name, report.Line(f.Detail))
		if f.Fix != "" {
			fmt.Fprintf(w, "%19sFix: %s\n", "", report.Line(f.Fix))
		}
	}
	if d.Ready {
		fmt.Fprintln(w, "\nThe agent is ready for badday run.")
	} else {
		fmt.Fprintln(w, "\nThe agent is not ready. Fix the first failure, then run this again.")
	}
}
