package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/badday/badday/harness"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
)

// An exitCode is the error of a command that has said all it has to say.
type exitCode int

const (
	exitFail         exitCode = 1
	exitCouldNotRun  exitCode = 2
	exitInconclusive exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// exit gives a verdict as a command's result.
func exit(verdict results.Verdict) error {
	switch verdict {
	case results.Pass:
		return nil
	case results.Fail:
		return exitFail
	}
	return exitInconclusive
}

// output is where the result of a command that judges goes.
type output struct {
	dir  string
	json bool
}

func outputFlags(cmd *cobra.Command) *output {
	o := &output{}
	cmd.Flags().StringVar(&o.dir, "out", "", "write the results to `DIR` (default: a new folder under runs/)")
	cmd.Flags().BoolVar(&o.json, "json", false, "print the summary alone, as JSON")
	return o
}

// options gives the harness's options that every command shares.
func (o *output) options(cmd *cobra.Command) harness.Options {
	return harness.Options{Out: o.dir, Version: version, Progress: cmd.ErrOrStderr()}
}

// save puts a report that no run has saved into its folder, or else a new one, then prints it.
func (o *output) save(cmd *cobra.Command, r *report.Report) (err error) {
	if r.Dir == "" {
		if r.Dir, err = results.NewFolder(o.dir, cmd.Name()); err != nil {
			return err
		}
	}
	if err := r.Save(); err != nil {
		return err
	}
	return o.print(cmd, r)
}

// print shows a report and gives its verdict as the command's result.
func (o *output) print(cmd *cobra.Command, r *report.Report) error {
	if !o.json {
		r.Print(cmd.OutOrStdout())
	} else if err := r.JSON(cmd.OutOrStdout()); err != nil {
		return err
	}
	return exit(r.Summary.Verdict)
}

// arguments checks their number, and on a wrong one shows how the command is used.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s\n%s", cmd.UseLine(), cmd.Example)
		}
		return nil
	}
}
