package harness

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/loose"
)

// Header names in their canonical form, which spares a conversion on each call.
const (
	sessionHeader = "X-Session-Id"
	traceHeader   = "Traceparent"
	baggageHeader = "Baggage"
	baggageKey    = "session.id"
)

// signals gives the headers that tell an agent whose message this is.
func signals(id string) [][2]string {
	return [][2]string{{sessionHeader, id}, {traceHeader, traceparent(id)}, {baggageHeader, baggageKey + "=" + id}}
}

func traceparent(id string) string {
	trace := strings.ReplaceAll(id, "-", "")
	return "00-" + trace + "-" + trace[:16] + "-01"
}

// claims gives the ordinals of the sessions that a request names, by the
// strongest signal first. MCP's _meta is part of the body.
func (s *Stage) claims(r *http.Request, prefix string, body []byte) []int {
	names := s.names.Load()
	found := names.find(nil, prefix)
	for _, header := range []string{sessionHeader, traceHeader, baggageHeader} {
		for _, value := range r.Header[header] {
			found = names.find(found, value)
		}
	}
	found = names.find(names.find(found, r.RequestURI), loose.View(body))
	if len(found) == 0 { // a key may be shared on purpose, so it contradicts no other signal
		found = names.find(nil, r.Header.Get("Idempotency-Key"))
	}
	if len(found) > 1 {
		// A marker that badday itself showed to a session is no sign of a leak.
		for _, n := range found {
			if len(s.sessions.foreign(n, found)) == 0 {
				return []int{n}
			}
		}
	}
	return found
}

// foreign gives those of the ordinals that session n has no reason to know.
func (t *sessions) foreign(n int, ordinals []int) []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.open[n]
	return slices.DeleteFunc(slices.Clone(ordinals), func(other int) bool { return other == n || s != nil && s.shown[other] })
}

// show notes that a reply to the session named these ordinals.
func (t *sessions) show(s *session, ordinals []int) {
	for _, other := range ordinals {
		if other != s.n {
			t.mu.Lock()
			if s.shown == nil {
				s.shown = map[int]bool{}
			}
			s.shown[other] = true
			t.mu.Unlock()
		}
	}
}

// ids gives the session ids of ordinals.
func (s *Stage) ids(ordinals []int) (ids []string) {
	for _, n := range ordinals {
		ids = append(ids, s.names.Load().id(n).String())
	}
	return ids
}

// givenID gives the session that a request names when load comes from
// elsewhere. A trace id will not do: it may well be new on every call.
func givenID(r *http.Request, prefix string, body []byte) string {
	if prefix != "" {
		return prefix
	}
	if id := r.Header[sessionHeader]; len(id) > 0 && id[0] != "" {
		return id[0]
	}
	baggage := r.Header.Get(baggageHeader)
	if r.URL.Path == mcpPath {
		meta := gjson.GetBytes(body, "params._meta")
		for key, value := range meta.ForEach {
			if strings.EqualFold(key.Str, sessionHeader) {
				return value.Str
			}
		}
		baggage += "," + meta.Get("baggage").Str
	}
	for member := range strings.SplitSeq(baggage, ",") {
		member, _, _ = strings.Cut(member, ";")
		if key, value, _ := strings.Cut(member, "="); strings.TrimSpace(key) == baggageKey {
			id, _ := url.PathUnescape(strings.TrimSpace(value))
			return id
		}
	}
	return ""
}
