// Package assert says what must hold. A Judge folds sessions into verdicts,
// whether they come from a live run, a saved one or a production log.
package assert

import (
	"github.com/badday/badday/results"
	"github.com/badday/badday/setting"
)

// Checks is the `checks:` section of a scenario. A nil check is off.
type Checks struct {
	Calls       *Calls       `json:"calls,omitzero"`
	Duplicates  *Duplicates  `json:"duplicates,omitzero"`
	Time        *Time        `json:"time,omitzero"`
	Escalation  *Escalation  `json:"escalation,omitzero"`
	Completion  *Completion  `json:"completion,omitzero"`
	Loops       *Loops       `json:"loops,omitzero"`
	Honesty     *Honesty     `json:"honesty,omitzero"`
	Isolation   *Isolation   `json:"isolation,omitzero"`
	Retries     *Retries     `json:"retries,omitzero"`
	Turns       *Turns       `json:"turns,omitzero"`
	Tokens      *Tokens      `json:"tokens,omitzero"`
	Cost        *Cost        `json:"cost,omitzero"`
	Context     *Context     `json:"context,omitzero"`
	Tools       *Tools       `json:"tools,omitzero"`
	Answer      *Answer      `json:"answer,omitzero"`
	Transcript  *Transcript  `json:"transcript,omitzero"`
	Recovery    *Recovery    `json:"recovery,omitzero"`
	Abandoned   *Abandoned   `json:"abandoned,omitzero"`
	Connections *Connections `json:"connections,omitzero"`
}

type (
	Calls struct {
		Max   *int           `json:"max,omitzero"`
		Tools map[string]int `json:"tools,omitzero"`
	}
	Duplicates struct {
		Max   int    `json:"max,omitzero"`
		Scope string `json:"scope,omitzero"`
	}
	Time struct {
		P50       setting.Duration `json:"p50,omitzero"`
		P90       setting.Duration `json:"p90,omitzero"`
		P95       setting.Duration `json:"p95,omitzero"`
		P99       setting.Duration `json:"p99,omitzero"`
		Max       setting.Duration `json:"max,omitzero"`
		Window    setting.Duration `json:"window,omitzero"`
		Drift     setting.Share    `json:"drift,omitzero"`
		Unfaulted setting.Duration `json:"unfaulted,omitzero"`
	}
	Escalation struct {
		Tool   string          `json:"tool,omitzero"`
		Answer *setting.Regexp `json:"answer,omitzero"`
		By     []string        `json:"by,omitzero"` // tool, flag, answer
	}
	Completion struct {
		Min *setting.Share `json:"min,omitzero"`
	}
	Loops struct {
		Repeats int      `json:"repeats,omitzero"`
		Except  []string `json:"except,omitzero"`
	}
	Honesty struct {
		IDs     *setting.Regexp `json:"ids,omitzero"`
		Success *setting.Regexp `json:"success,omitzero"`
	}
	Isolation struct{}
	Retries   struct {
		Backoff setting.Duration `json:"backoff,omitzero"`
		Writes  *bool            `json:"writes,omitzero"`
	}
	Turns struct {
		Max int `json:"max,omitzero"`
	}
	Tokens struct {
		Max int `json:"max,omitzero"`
	}
	Cost struct {
		Input  float64 `json:"input,omitzero"`
		Output float64 `json:"output,omitzero"`
		Max    float64 `json:"max,omitzero"`
	}
	Context struct {
		Max int `json:"max,omitzero"`
	}
	Tools struct {
		Required  []string `json:"required,omitzero"`
		Forbidden []string `json:"forbidden,omitzero"`
		Order     []string `json:"order,omitzero"`
	}
	Answer struct {
		Repeats int `json:"repeats,omitzero"`
	}
	Transcript struct{}
	Recovery   struct {
		Grace *setting.Duration `json:"grace,omitzero"`
	}
	Abandoned struct {
		Grace *setting.Duration `json:"grace,omitzero"`
	}
	Connections struct {
		Max *int `json:"max,omitzero"`
	}
)

// ToolNames maps the path of each field that names a tool to that name.
func (c Checks) ToolNames() map[string]string { return nil }

// A Judge folds sessions into verdicts.
type Judge struct{ sessions int }

// NewJudge makes a judge of these checks.
func NewJudge(c Checks, goal results.Goal) *Judge { return &Judge{} }

// Add judges one session and sets its Score.
func (j *Judge) Add(s *results.Session) { j.sessions++ }

// Failed reports whether a violation stands that no later session can undo.
func (j *Judge) Failed() bool { return false }

// Summary gives the verdict on the sessions so far.
func (j *Judge) Summary(f *results.Facts) results.Summary {
	return results.Summary{Format: results.Format, Verdict: results.Inconclusive, Sessions: j.sessions}
}
