package assert

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/badday/badday/results"
)

// findRenamed finds the writes that may be an earlier, unconfirmed one under another identity.
func (s *session) findRenamed(t *turn, intents []intent) {
	noteConfirmations(t, intents)
	slices.SortStableFunc(intents, func(a, b intent) int {
		return cmp.Or(strings.Compare(a.opened.Tool, b.opened.Tool), a.opened.Start.Compare(b.opened.Start))
	})
	oldest := 0 // that may still stand unconfirmed
	for i, in := range intents {
		c := in.opened
		for oldest < i && !intents[oldest].stands(c) {
			oldest++
		}
		if slices.ContainsFunc(intents[oldest:min(i, oldest+mostCompared)], func(earlier intent) bool {
			otherKey := c.Key == "" || c.Key != earlier.opened.Key
			return earlier.stands(c) && follows(c, earlier.opened) && (otherKey || c.Effect == results.Created)
		}) {
			s.extra(c, mayBeRenamed)
		}
	}
}

// stands reports whether the intent was still unconfirmed when c, to the same tool, began.
func (in *intent) stands(c *results.Call) bool {
	return in.opened.Tool == c.Tool && (in.confirmed.IsZero() || in.confirmed.After(c.Start))
}

// noteConfirmations finds when a reply, or a later read that shows its id, confirmed each intent.
func noteConfirmations(t *turn, intents []intent) {
	byID := map[string]*intent{}
	for i := range intents {
		in := &intents[i]
		for _, c := range in.attempts {
			if c.Confirmed() && !c.Copy {
				in.confirm(c)
			}
		}
		if c := in.created; c != nil && c.ResultID != "" && !c.Confirmed() {
			byID[c.ResultID] = in
		}
	}
	for _, read := range t.charged {
		if len(byID) == 0 || read.Role != results.Read || !read.Answered() {
			continue
		}
		for quoted := range bytes.SplitSeq(read.Result, []byte(`"`)) {
			if in := byID[string(quoted)]; in != nil && !read.Start.Before(in.created.Start) {
				in.confirm(read)
			}
		}
	}
}

func (in *intent) confirm(by *results.Call) {
	if at := by.End(); in.confirmed.IsZero() || at.Before(in.confirmed) {
		in.confirmed = at
	}
}
