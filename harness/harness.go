// Package harness runs a scenario: it serves the tools, drives sessions through
// the agent, writes all that it sees to the event log, and judges that log.
//
// From go test, Test does all of it in memory and on a fake clock. Run does it
// over real sockets, and Start gives the Stage for load of another shape.
package harness

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// Options say how one run of a scenario is made. The zero value is a whole run
// of the scenario's own agent into a new folder under runs/.
type Options struct {
	Out      string    // the run's folder, which must hold no run yet
	Version  string    // of badday, for the log
	Progress io.Writer // gets the live view

	// Agent, if set, takes the place of the scenario's and is reached in memory.
	// It is called again after each crash.
	Agent func(Env) http.Handler
	// Serve drives no agent: sessions come from elsewhere, named by X-Session-Id.
	Serve bool

	Only   int           // rerun the session of this ordinal alone
	Offset time.Duration // as if the run were this far along, for rules with `during`

	Shard, Shards int      // run this share of the ordinals, from 0
	Peers         []string // the tools' URL of every shard in order, to pass on calls that are theirs

	Replay   bool // the scripts come from a recorded day, so the scenario alone cannot repeat them
	FailFast bool // stop at the first violation that no later session can undo

	// OnEvent gets each event as it is logged, and OnSession each session once it
	// is sealed and judged. They run one at a time, and must not call the Stage.
	OnEvent   func(*results.Event)
	OnSession func(*results.Session)
	// OnSummary gets the verdict so far, at most once a beat, after new sessions.
	OnSummary func(results.Summary)
	// Enough is asked before Drive starts a session. Once it says yes, no more
	// start, and those in flight run to their end.
	Enough func() bool

	// Beside shares the tools' address of a stage that is running, and must close
	// before it. Calls that name a session of this stage come here.
	Beside *Stage
}

// Env is what an agent needs to reach the tools and the model.
type Env struct {
	ToolsURL string
	MCPURL   string
	ModelURL string       // ends in /v1, as OpenAI's clients expect; Anthropic's take ToolsURL
	Client   *http.Client // the only way to these URLs when they are in memory
}

// Run runs the scenario to its end, or until ctx is done, and saves the report.
// An error means that there is no verdict.
func Run(ctx context.Context, sc *scenarios.Scenario, o Options) (*report.Report, error) {
	stage, err := Start(ctx, sc, o)
	if err != nil {
		return nil, err
	}
	switch {
	case o.Serve:
		<-stage.Done()
	case o.Only > 0:
		stage.Play(ctx, Script{N: o.Only})
	default:
		stage.Drive(ctx, sc.Load)
	}
	return stage.Close()
}
