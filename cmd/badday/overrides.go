package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/badday/badday/scenarios"
	"github.com/badday/badday/setting"
)

// overrides are the flags that outrank a scenario's file. A command offers
// those that mean something to it.
type overrides struct {
	cmd                   *cobra.Command
	agent, listen         string
	concurrency, sessions int
	duration              setting.Duration
	rate                  setting.Rate
	seed                  int64
}

// scenarioFlags adds --listen and --seed.
func scenarioFlags(cmd *cobra.Command) *overrides {
	o := &overrides{cmd: cmd}
	cmd.Flags().StringVar(&o.listen, "listen", "", "serve the tools at `ADDR`")
	cmd.Flags().Int64Var(&o.seed, "seed", 0, "decide faults and data by `N`")
	cmd.ValidArgsFunction = cobra.FixedCompletions(scenarios.Builtins(), cobra.ShellCompDirectiveDefault)
	return o
}

// withAgent adds --agent.
func (o *overrides) withAgent() *overrides {
	o.cmd.Flags().StringVar(&o.agent, "agent", "", "send prompts to the agent that is running at `URL`")
	return o
}

// withLoad adds the flags that shape the load.
func (o *overrides) withLoad() *overrides {
	flags := o.cmd.Flags()
	flags.IntVar(&o.concurrency, "concurrency", 0, "keep `N` sessions in flight")
	flags.IntVar(&o.sessions, "sessions", 0, "run `N` sessions in all")
	flags.Func("duration", "start sessions for this `TIME`, such as 8h", func(text string) error { return o.duration.UnmarshalText([]byte(text)) })
	flags.Func("rate", "start sessions at this `RATE`, such as 5/s", func(text string) error { return o.rate.UnmarshalText([]byte(text)) })
	o.cmd.MarkFlagsMutuallyExclusive("concurrency", "rate")
	return o
}

// load reads a scenario and applies the flags that were given.
func (o *overrides) load(name string) (*scenarios.Scenario, error) {
	sc, err := scenarios.Load(name)
	if err != nil {
		return nil, err
	}
	given := o.cmd.Flags().Changed
	for flag, value := range (scenarios.Traffic{Concurrency: o.concurrency, Rate: o.rate, Sessions: o.sessions, Duration: o.duration}).Amounts() {
		if given(flag) && value <= 0 {
			return nil, fmt.Errorf("--%s must be above 0", flag)
		}
	}
	if given("agent") {
		if sc.Agent.At(o.agent); sc.Agent.Validate() != nil {
			return nil, fmt.Errorf("--agent: %w", sc.Agent.Validate())
		}
	}
	if given("listen") {
		sc.Listen = o.listen
	}
	if given("seed") {
		sc.Seed = o.seed
	}
	load := &sc.Load
	if given("concurrency") || given("rate") {
		sessions := load.Count()
		if sessions > 0 { // with fewer sessions than that, the concurrency would never be reached
			sessions = max(sessions, o.concurrency)
		}
		*load = scenarios.Traffic{Concurrency: o.concurrency, Rate: o.rate, Sessions: sessions, Duration: setting.Duration(load.Length())}
	}
	if given("sessions") || given("duration") {
		load.Sessions, load.Duration = o.sessions, o.duration
	}
	if err := load.Validate(); err != nil {
		return nil, fmt.Errorf("with these flags, load.%w", err)
	}
	return sc, nil
}
