package results

// A Verdict is the outcome of a check or of a whole run.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Inconclusive Verdict = "inconclusive"
	Fail         Verdict = "fail"
)

// Worse merges two verdicts: fail outranks inconclusive, which outranks pass.
func (v Verdict) Worse(other Verdict) Verdict {
	switch {
	case v == Fail || other == Fail:
		return Fail
	case v == Pass && other == Pass:
		return Pass
	}
	return Inconclusive
}

// A Summary is the verdict on a run, as saved in summary.json.
type Summary struct {
	Format       int      `json:"format"`
	Verdict      Verdict  `json:"verdict"`
	Name         string   `json:"name"`
	Origin       Origin   `json:"origin"`
	Seed         int64    `json:"seed"`
	Seconds      float64  `json:"seconds"`
	Sessions     int      `json:"sessions"`
	Calls        int      `json:"calls"` // the agent's requests to tools, attributed or not
	Unattributed int      `json:"unattributed"`
	Model        string   `json:"model"` // "mock", "real" or "unseen"
	Checks       []Check  `json:"checks"`
	Totals       Totals   `json:"totals"`
	Notes        []string `json:"notes,omitempty"`
}

// A Check is the verdict on one rule.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Value   float64 `json:"value"`
	Limit   float64 `json:"limit"`
	Detail  string  `json:"detail"` // what was seen and why; alone, it explains the verdict

	Measured string `json:"measured"`           // Value in words: "31 extra tickets"
	Rule     string `json:"rule"`               // Limit in words: "max 0"
	Fix      string `json:"fix,omitempty"`      // the next step, unless it passed
	Sessions int    `json:"sessions,omitempty"` // how many offended
	Untested bool   `json:"untested,omitempty"` // inconclusive only because nothing put it to the test
	// Causes counts the offences of each Offence.Cause.
	Causes map[string]int `json:"causes,omitempty"`
	Worst  string         `json:"worst,omitempty"` // id of the session that shows it best
}

// Totals are the run's figures, whichever checks are on.
type Totals struct {
	Duplicates int         `json:"duplicates"`
	Possible   int         `json:"possible_duplicates"`
	Calls      map[int]int `json:"sessions_by_calls"` // Score.Calls to the number of sessions
	P50        float64     `json:"p50_seconds"`
	P95        float64     `json:"p95_seconds"`
	Tokens     int         `json:"tokens"`
	Unowned    int         `json:"unattributed_tokens,omitempty"` // which Tokens leaves out
	Cost       float64     `json:"cost,omitempty"`
	Completed  int         `json:"completed"`
	Escalated  int         `json:"escalated"`
	Stalled    int         `json:"stalled_sessions,omitempty"` // in which the harness stood still for over a second
}

// Check finds a check by name; it gives the zero Check if there is none.
func (s Summary) Check(name string) Check {
	for _, c := range s.Checks {
		if c.Name == name {
			return c
		}
	}
	return Check{}
}
