package logs

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/results"
)

const noEffect = "none" // results.NoEffect, where a log states it

// effectOf gives what a labelled call did, as far as its own row can tell.
func (r *row) effectOf(c *results.Call) results.Effect {
	switch {
	case c.Role != results.Write && c.Role != results.Escalation, r.effect == noEffect:
		return results.NoEffect
	case r.effect != "":
		return results.Effect(r.effect)
	case refused(c.Status):
		return results.NoEffect
	case c.ResultID != "", c.Answered() && failureIn(r.result) == "":
		return results.Created
	}
	return results.Unknown
}

// refused reports whether a status shows that nothing was done. No 5xx does: a
// gateway answers 503 when the service goes away, before or after its work.
func refused(status int) bool {
	switch status {
	case http.StatusRequestTimeout, 444, 460, 499: // nginx and AWS's load balancer log these for a closed connection
		return false
	}
	return status >= 400 && status < 500
}

// writes tells which of a session's successful writes only gave back an earlier one.
type writes struct {
	first *results.Call // most sessions have one, and need no map
	seen  map[[3]string]*results.Call
}

func (w *writes) settle(c *results.Call) {
	if w.first == nil {
		w.first = c
		return
	}
	if w.seen == nil {
		w.seen = map[[3]string]*results.Call{}
		w.settle(w.first)
	}
	byID, byKey := [3]string{c.Tool, c.ResultID, ""}, [3]string{c.Tool, "", c.Key}
	// Only two different ids prove that a tool ignored a key.
	if earlier := w.seen[byKey]; earlier != nil && (earlier.ResultID == "" || c.ResultID == "") {
		c.Effect = results.Replayed
		earlier.ResultID = cmp.Or(earlier.ResultID, c.ResultID)
	} else if w.seen[byID] != nil {
		c.Effect = results.Replayed
	} else if likelyID(c) != "" { // an equal result may be the same write under an id that nothing declares
		byResult := [3]string{c.Tool, string(c.Result), string(c.Result)}
		if w.seen[byResult] != nil {
			c.Effect = results.Unknown
		}
		w.seen[byResult] = c
	}
	if c.ResultID != "" {
		w.seen[byID] = c
	}
	if c.Key != "" && w.seen[byKey] == nil {
		w.seen[byKey] = c
	}
}

// likelyID names the member of a write's result that may be its id, where none was found.
func likelyID(c *results.Call) string {
	if c.ResultID != "" || c.Partial || c.Status >= http.StatusBadRequest {
		return ""
	}
	for key, value := range gjson.ParseBytes(c.Result).ForEach {
		ends := func(word string) bool { return strings.HasSuffix(strings.ToLower(key.Str), word) }
		if (value.Type == gjson.String || value.Type == gjson.Number) && slices.ContainsFunc([]string{"id", "ref", "reference", "number"}, ends) &&
			!gjson.GetBytes(c.Args, gjson.Escape(key.Str)).Exists() {
			return key.Str
		}
	}
	return ""
}

// hintAtIDs says, once for each tool, how to make its ids count.
func (l *load) hintAtIDs(s *results.Session, hinted map[string]bool) {
	for i := range s.Calls {
		if c := &s.Calls[i]; c.Role == results.Write && c.ResultID == "" && !hinted[c.Tool] {
			if name := likelyID(c); name != "" {
				hinted[c.Tool] = true
				l.note("The results of %s have no id where badday looks. If %.60q names what it made, add id: %.60[2]s to that tool in the scenario.", c.Tool, name)
			}
		}
	}
}
