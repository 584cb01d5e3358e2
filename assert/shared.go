package assert

import "strings"

// Under duplicates: {scope: run}, sessions are meant to share their writes.

// shared is an intent of the whole run.
type shared struct {
	ids       map[string]bool // created
	unknown   bool
	borrowers int // sessions that were handed another's write for it
}

// unfiled counts the sessions that took another's write for an intent that nobody wrote.
func (l *ledger) unfiled() (n int) {
	for _, in := range l.run {
		if len(in.ids) == 0 && !in.unknown {
			n += in.borrowers
		}
	}
	return n
}

// share books a turn's intent against the whole run's.
func (s *session) share(in *intent, written bool) {
	all := s.ledger.run[in.intentKey]
	if all == nil {
		all = &shared{ids: map[string]bool{}}
		s.ledger.run[intentKey{strings.Clone(in.tool), strings.Clone(in.identity)}] = all
	}
	switch c := in.first; {
	case !written:
		all.borrowers += oneIf(in.borrowed)
		return
	case c != nil && c.ResultID != "" && all.ids[c.ResultID]: // a log shows a replay as the same id
	case c != nil && len(all.ids) > 0 && c.Args == nil && c.Identity == "":
		s.extras = append(s.extras, extra{c, mayBeOne})
	case c != nil && len(all.ids) > 0:
		s.extras = append(s.extras, extra{c, acrossRun})
	case len(all.ids) > 0 || all.unknown:
		s.extras = append(s.extras, extra{in.opened, mayBeUnknown})
	}
	if in.first == nil {
		all.unknown = true
	} else if len(all.ids) < mostNames {
		all.ids[strings.Clone(in.first.ResultID)] = true
	}
}
