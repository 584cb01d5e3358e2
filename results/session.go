package results

import "time"

// A Session is one user's conversation with the agent, whole.
type Session struct {
	ID string `json:"id"`
	Start
	Turns []Turn `json:"turns,omitempty"` // empty where no prompt or answer was seen
	Calls []Call `json:"calls,omitempty"` // in order of start
	Score Score  `json:"score"`           // set by the judge
}

// A Turn is one message to the agent, however often it was sent, and its answer.
type Turn struct {
	Index  int           `json:"index,omitempty"`
	Start  time.Time     `json:"start"`          // when it was due
	Took   time.Duration `json:"took,omitempty"` // from Start
	Lag    time.Duration `json:"lag,omitempty"`  // how late the harness sent it
	Prompt string        `json:"prompt,omitempty"`
	Goal   *Goal         `json:"goal,omitempty"` // the prompt's own, which outranks the scenario's
	Faults []Fault       `json:"faults,omitempty"`

	Ending      Ending        `json:"ending,omitempty"`
	Error       string        `json:"error,omitempty"`
	Status      int           `json:"status,omitempty"` // HTTP, where that was the error
	Misfit      bool          `json:"misfit,omitempty"` // the error was a reply that does not fit agent.protocol
	Answer      string        `json:"answer,omitempty"`
	Escalated   bool          `json:"escalated,omitempty"`
	FirstOutput time.Duration `json:"first_output,omitempty"` // of a streamed answer
	Repeats     int           `json:"repeats,omitempty"`      // the most times that one block was streamed
	Foreign     []string      `json:"foreign,omitempty"`      // other sessions whose marker or id is in the answer
}

// An Ending is how a turn ended.
type Ending string

// The endings of a turn.
const (
	// Unseen is no fault of the agent's: the run was stopped first, the harness
	// could not send the message, or the log holds no answer.
	Unseen   Ending = ""
	Answered Ending = "answered"
	Failed   Ending = "error"
	Torn     Ending = "torn" // the answer's stream broke off
	TimedOut Ending = "timeout"
	HungUp   Ending = "hung_up" // the user left, as a fault had it
)

// A Goal says what a finished job is. With no field set, any answer is one.
type Goal struct {
	Tool   string `json:"tool,omitempty" jsonschema:"a write that must be committed, or a read that must be answered"`
	Answer string `json:"answer,omitempty" jsonschema:"a regular expression that the answer must match"`
}

// End is when the turn was over.
func (t *Turn) End() time.Time { return t.Start.Add(t.Took) }

// Span gives the session's first and last moment as its user felt them: from
// the first prompt to the last answer, or over its calls where those are unseen.
func (s *Session) Span() (from, to time.Time) {
	cover := func(start, end time.Time) {
		if from.IsZero() || start.Before(from) {
			from = start
		}
		if end.After(to) {
			to = end
		}
	}
	for i := range s.Turns {
		cover(s.Turns[i].Start, s.Turns[i].End())
	}
	if n := len(s.Turns); n == 0 || s.Turns[0].Prompt == "" || s.Turns[n-1].Ending == Unseen {
		for i := range s.Calls {
			cover(s.Calls[i].Start, s.Calls[i].End())
		}
	}
	return from, to
}

// A Score is what the judge measured in one session, whichever checks are on.
type Score struct {
	Calls      int           `json:"calls"` // charged to the budget, in its busiest turn
	Duplicates int           `json:"duplicates,omitempty"`
	Possible   int           `json:"possible,omitempty"` // duplicates that are not proven
	Time       time.Duration `json:"time"`               // of its slowest turn
	Tokens     int           `json:"tokens,omitempty"`
	Cost       float64       `json:"cost,omitempty"` // 0 without prices

	Ended     bool `json:"ended,omitempty"` // its ending was seen, so Completed and Missed are known
	Completed bool `json:"completed,omitempty"`
	Escalated bool `json:"escalated,omitempty"`
	Missed    bool `json:"missed,omitempty"` // it needed a human and got none

	Offences []Offence `json:"offences,omitempty"`
}

// An Offence is one way in which one session broke a check's rule.
type Offence struct {
	Check  string   `json:"check"`
	Cause  string   `json:"cause"`           // a short fixed phrase, equal for offences of one kind
	Detail string   `json:"detail"`          // a sentence with this session's figures
	Calls  []uint64 `json:"calls,omitempty"` // ids of the calls to mark in its timeline
	// Shared is set where the check judges a share or a percentile, so that this
	// session alone does not fail it.
	Shared bool `json:"shared,omitempty"`
	// Unproven is set where the evidence allows the offence and does not show it.
	Unproven bool `json:"unproven,omitempty"`
}
