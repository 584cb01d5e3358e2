// Package results says what happened: the events of a run, the sessions they
// add up to, and the verdicts on them. Every verdict derives from these types
// alone, whether they came from a live run, a saved one or a production log.
package results

import (
	"encoding/json"
	"time"
)

// Format is the version of the event log and of the summary.
const Format = 1

// An Event is one line of the log. Beside Session, one field is set.
//
// A turn, and a call that is held, is logged when it begins and again when it
// ends, so that a crash loses neither. The later event replaces the earlier.
type Event struct {
	Session string `json:"session,omitempty"` // empty for the run's own events and for unattributed calls

	Run      *Run    `json:"run,omitempty"`
	Start    *Start  `json:"start,omitempty"`
	Turn     *Turn   `json:"turn,omitempty"`
	Call     *Call   `json:"call,omitempty"`
	Sealed   bool    `json:"sealed,omitempty"`   // the session has ended and gone quiet
	Reopened bool    `json:"reopened,omitempty"` // a call came after the seal; another seal follows
	Sample   *Sample `json:"sample,omitempty"`
	Trouble  string  `json:"trouble,omitempty"` // the harness itself failed at something
	Doubt    string  `json:"doubt,omitempty"`   // a gap in the evidence, with its next step
	End      *End    `json:"end,omitempty"`
}

// An Origin says where evidence came from, and so what it can show.
type Origin string

// The origins of evidence.
const (
	Driven   Origin = "run"   // badday sent the prompts and served the tools
	Served   Origin = "serve" // badday served the tools and saw no prompt or answer
	Imported Origin = "log"   // a production log or live traces
)

// Run is the first event of a log.
type Run struct {
	Format  int       `json:"format"`
	Version string    `json:"version,omitempty"` // of badday
	Origin  Origin    `json:"origin"`
	Name    string    `json:"name"`
	Seed    int64     `json:"seed"`
	Start   time.Time `json:"start"`
	Shard   int       `json:"shard,omitempty"`  // from 0
	Shards  int       `json:"shards,omitempty"` // 0 for a whole run
	Only    int       `json:"only,omitempty"`   // the one ordinal of a rerun
	Replay  bool      `json:"replay,omitempty"` // a recorded day gave the prompts and the faults
	Rules   []Rule    `json:"rules,omitempty"`

	Scenario json.RawMessage `json:"scenario,omitempty"` // as run, without credentials
}

// A Rule is what checks need to know of one of the scenario's fault rules.
type Rule struct {
	Name   string `json:"name"`             // such as "drop on create_ticket"
	Writes bool   `json:"writes,omitempty"` // it can strike a write tool other than an escalation
	// From and Until bound its first window, from the run's start; Until is 0
	// without one. The window comes again each Every, unless that is 0.
	From  time.Duration `json:"from,omitempty"`
	Until time.Duration `json:"until,omitempty"`
	Every time.Duration `json:"every,omitempty"`
}

// Start opens a session.
type Start struct {
	N       int    `json:"n"`                 // ordinal from 1; it decides the session's faults
	Marker  string `json:"marker,omitempty"`  // the service name that is unique to it
	Version string `json:"version,omitempty"` // of the agent, where known
}

// A Sample is the state of the harness, taken once a second and last after the drain.
type Sample struct {
	Time     time.Time `json:"time"`
	Sessions int       `json:"sessions"`       // in flight
	Peak     int       `json:"peak,omitempty"` // the most that badday has had in flight so far
	Ended    int       `json:"ended"`          // sessions so far
	// Connections counts the agent's open connections to the tools and the
	// model, less those on which badday itself holds a call.
	Connections int `json:"connections"`
}

// End is the last event of a whole log.
type End struct {
	Time    time.Time `json:"time"`
	Stopped string    `json:"stopped,omitempty"` // why the load ended before it was done
}

// A Fault is one rule striking one call or turn.
type Fault struct {
	Rule int           `json:"rule,omitempty"` // from 1 in Run.Rules; 0 for a fault given to this session alone
	Kind string        `json:"kind"`
	For  time.Duration `json:"for,omitempty"` // the wait that it added
}
