// Command badday stages a bad production day for an agent and judges how it copes.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/report"
)

var version string // a release sets it

// builtVersion gives the version that go install or go build recorded.
func builtVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "dev"
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "badday",
		Short: "Stage a bad production day for an agent, and judge how it copes",
		Long: `badday stands in for an agent's tools, makes them slow and partial, drives
concurrent sessions through the agent, and checks what it did.

Exit codes: 0 pass, 1 fail, 2 could not run, 3 inconclusive.`,
		Example:       "  badday demo\n  badday init && badday run badday.yaml",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		agentCommand(),
		canaryCommand(),
		capacityCommand(),
		checkCommand(),
		exploreCommand(),
		compareCommand(),
		demoCommand(),
		doctorCommand(),
		exportCommand(),
		initCommand(),
		mcpCommand(),
		replayCommand(),
		runCommand(),
		scenariosCommand(),
		schemaCommand(),
		serveCommand(),
		showCommand(),
		watchCommand(),
	)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(badday completion bash)"
	return root
}

func main() {
	version = cmp.Or(version, builtVersion())
	if os.Getenv("GOGC") == "" {
		go paceCollector()
	}
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // a second signal ends badday at once
	err := rootCommand().ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		os.Exit(int(code))
	}
	prefix := "badday: "
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(os.Stderr, prefix+report.Plain(strings.TrimSuffix(line, "\n")))
		prefix = ""
	}
	os.Exit(int(exitCouldNotRun))
}
