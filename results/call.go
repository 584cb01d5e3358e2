package results

import (
	"encoding/json"
	"time"
)

// Model is the name under which calls to the model are logged and faulted.
const Model = "llm"

// A Call is one request to a tool or to the model, and what became of it.
type Call struct {
	ID    uint64        `json:"id"` // unique in its session
	Tool  string        `json:"tool"`
	Via   string        `json:"via,omitempty"`  // "mcp"; empty for plain HTTP
	Turn  int           `json:"turn,omitempty"` // index in Session.Turns
	Start time.Time     `json:"start"`
	Took  time.Duration `json:"took,omitempty"` // until the reply, or until the caller left
	Lag   time.Duration `json:"lag,omitempty"`  // how long the harness, running late, kept the caller waiting

	Args    json.RawMessage `json:"args,omitempty"`    // an object; nil where a log has none, and for the model
	Key     string          `json:"key,omitempty"`     // idempotency key
	Problem Problem         `json:"problem,omitempty"` // what was wrong with the request
	Copy    bool            `json:"copy,omitempty"`    // made by redeliver, not by the agent

	Role     Role   `json:"role,omitempty"`
	Identity string `json:"identity,omitempty"` // a write's identity fields, normalised
	Effect   Effect `json:"effect,omitempty"`
	ResultID string `json:"result_id,omitempty"` // what a write created or replayed, heard of or not
	Owner    string `json:"owner,omitempty"`     // the other session whose write a shared key replayed

	Status     int             `json:"status,omitempty"` // as HTTP, also over MCP; 0 where no reply was made
	Error      string          `json:"error,omitempty"`
	Code       string          `json:"code,omitempty"` // the error's own, such as "insufficient_quota"
	RetryAfter time.Duration   `json:"retry_after,omitempty"`
	Partial    bool            `json:"partial,omitempty"` // flagged or silent; for a write, the id was withheld
	Result     json.RawMessage `json:"result,omitempty"`  // the reply's body, unless over limits.LoggedPayload
	Fate       Fate            `json:"fate,omitempty"`
	Faults     []Fault         `json:"faults,omitempty"`
	Queued     time.Duration   `json:"queued,omitempty"` // the part of Took spent in an overloaded tool's queue
	Within     []int           `json:"within,omitempty"` // numbers of the rules that set a limit, which this call kept

	Usage *Usage `json:"usage,omitempty"` // of the model
	// Claims holds the sessions that an unattributed call's signals named, when
	// they disagree. The first comes from the strongest signal.
	Claims []string `json:"claims,omitempty"`
}

// A Problem is a defect in the request itself.
type Problem string

// The defects of a request.
const (
	Malformed   Problem = "malformed"
	UnknownTool Problem = "unknown_tool"
)

// A Role says what kind of tool was called. It is empty for the model, and for
// a log's tool that nothing declares.
type Role string

// The roles of tools.
const (
	Read       Role = "read"
	Write      Role = "write"
	Escalation Role = "escalation" // a write that calls a human
)

// An Effect is what a write did, whether or not the agent heard of it.
type Effect string

// The effects of a write.
const (
	NoEffect Effect = ""
	Created  Effect = "created"
	Replayed Effect = "replayed" // its key was known, so nothing new was made
	Unknown  Effect = "unknown"  // it may have happened
)

// A Fate is what became of a reply.
type Fate string

// The fates of a reply.
const (
	Delivered Fate = ""
	Held      Fate = "held"      // not sent yet, or never
	Left      Fate = "left"      // the caller hung up or timed out first
	Cancelled Fate = "cancelled" // the caller sent an MCP cancellation first
	Dropped   Fate = "dropped"   // the connection closed with no reply
	Cut       Fate = "cut"       // torn midway
	Stalled   Fate = "stalled"   // begun, then silent
)

// Usage describes one request to the model.
type Usage struct {
	Real   bool `json:"real,omitempty"` // a real model answered, and the counts are its own
	Input  int  `json:"input"`          // tokens in the prompt, also of a refused request
	Output int  `json:"output,omitempty"`

	Model         string   `json:"model,omitempty"`          // the name that the request asks for
	Tools         int      `json:"tools,omitempty"`          // tools offered
	RepeatedTools int      `json:"repeated_tools,omitempty"` // of those, how many repeat a name
	Orphans       []string `json:"orphans,omitempty"`        // ids of calls with no result, and the reverse
	Requested     []string `json:"requested,omitempty"`      // tools that the reply asks for
	Fingerprint   uint64   `json:"fingerprint,omitempty"`    // equal for a request that is resent unchanged
}

// End is when the call was over for its caller.
func (c *Call) End() time.Time { return c.Start.Add(c.Took) }

// ToTool reports whether the agent itself made this call, and to a tool.
func (c *Call) ToTool() bool { return c.Tool != Model && !c.Copy }

// Answered reports whether the agent got a reply that was no error; it may be partial.
func (c *Call) Answered() bool { return c.Fate == Delivered && c.Status >= 200 && c.Status < 400 }

// Confirmed reports whether the agent was told in full that the call succeeded.
func (c *Call) Confirmed() bool { return c.Answered() && !c.Partial }
