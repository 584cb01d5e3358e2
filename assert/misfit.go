package assert

import (
	"strings"

	"github.com/badday/badday/results"
)

const fixMisfit = "Check agent.url and agent.protocol; badday doctor names the fix."

// misfit gives the error of a session that badday and the agent did not
// understand each other in: a reply in another shape, or a request refused
// before any work. Where all sessions end so, the scenario is the likely cause.
func misfit(s *results.Session) string {
	if len(s.Turns) == 0 {
		return ""
	}
	why := s.Turns[0].Error
	status, refused := strings.CutPrefix(why, "the agent answered HTTP ")
	refused = refused && len(s.Calls) == 0 && (strings.HasPrefix(status, "3") || strings.HasPrefix(status, "4") && !strings.HasPrefix(status, "429"))
	if refused || strings.HasPrefix(why, "the reply does not fit agent.protocol") {
		return why
	}
	return ""
}

// misunderstood reports that every session whose end was seen was a misfit.
func (r *run) misunderstood() bool { return r.misfits > 0 && r.misfits == r.sessions-r.unseen }
