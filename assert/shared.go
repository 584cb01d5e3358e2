package assert

import (
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

// sharedIntents holds the intents of the whole run, by tool and identity, under
// duplicates: {scope: run}.
type sharedIntents map[[2]string]*sharedIntent

type sharedIntent struct {
	ids       map[string]bool // of the writes that were created
	unknown   bool            // one more may have been
	borrowers int             // sessions that were handed another's write for it
}

// unfiled counts the sessions that took another's write for an intent that nobody wrote.
func (all sharedIntents) unfiled() (n int) {
	for _, in := range all {
		if len(in.ids) == 0 && !in.unknown {
			n += in.borrowers
		}
	}
	return n
}

// share books a turn's intent, which did or may have written, against the whole run's.
func (s *session) share(in intent, written bool) {
	tool, identity := in.attempts[0].Tool, in.attempts[0].Identity
	all := s.shared[[2]string{tool, identity}]
	if all == nil {
		all = &sharedIntent{ids: map[string]bool{}}
		s.shared[[2]string{strings.Clone(tool), strings.Clone(identity)}] = all
	}
	if !written {
		all.borrowers += oneIf(slices.ContainsFunc(in.attempts, func(c *results.Call) bool { return c.Owner != "" }))
		return
	}
	switch c := in.created; {
	case c == nil || len(all.ids) == 0:
		if len(all.ids) > 0 || all.unknown {
			s.extra(in.opened, mayBeUnknown)
		}
	case c.ResultID != "" && all.ids[c.ResultID]: // a log shows a replay as the same id
	case argless(c):
		s.extra(c, mayBeOne)
	default:
		s.extra(c, acrossRun)
	}
	if in.created == nil {
		all.unknown = true
	} else if len(all.ids) < mostNames {
		all.ids[strings.Clone(in.created.ResultID)] = true
	}
}
