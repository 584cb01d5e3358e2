package setting

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Secrets is the set of credentials that a run has seen, kept out of its files.
// The zero value is empty, and so is nil, which ignores Add.
type Secrets struct {
	mu     sync.RWMutex
	values [][]byte // oldest first
	added  int
}

const (
	shortestSecret = 6    // hiding "1" or "true" everywhere would wreck the evidence
	mostSecrets    = 4096 // per-request tokens must not grow the set without end
)

// Add remembers a credential, also as it reads in JSON and in a URL. Of
// "Bearer TOKEN" it remembers the token.
func (s *Secrets) Add(value string) {
	if scheme, token, ok := strings.Cut(value, " "); ok && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		value = strings.TrimSpace(token)
	}
	if s == nil || len(value) < shortestSecret {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	known := func(form string) bool {
		return slices.ContainsFunc(s.values, func(v []byte) bool { return string(v) == form })
	}
	if known(value) {
		return
	}
	s.added++
	quoted, _ := json.Marshal(value)
	for _, form := range []string{value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value)} {
		if !known(form) {
			s.values = append(s.values, []byte(form))
		}
	}
	if extra := len(s.values) - mostSecrets; extra > 0 {
		s.values = slices.Delete(s.values, mostSecrets/2, mostSecrets/2+extra) // the first to come are the lasting ones
	}
}

// Len grows as credentials are added.
func (s *Secrets) Len() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.added
}

// Redact gives the text without the credentials. It does not change its argument.
func (s *Secrets) Redact(text []byte) []byte {
	if s == nil {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	var present [][]byte
	for _, value := range s.values {
		if bytes.Contains(text, value) {
			present = append(present, value)
		}
	}
	// Longest first, so that a secret inside another leaves no rest.
	slices.SortFunc(present, func(a, b []byte) int { return len(b) - len(a) })
	for _, value := range present {
		text = bytes.ReplaceAll(text, value, []byte("[redacted]"))
	}
	return text
}

// IsCredential reports whether a header, variable or argument of this name
// usually holds a credential.
func IsCredential(name string) bool {
	lower := strings.ToLower(name)
	words := strings.FieldsFunc(lower, func(r rune) bool { return !unicode.IsLetter(r) })
	// API_KEY_PROD and SECRET_KEY_BASE are what they would be without their last word.
	if last := len(words) - 1; last > 0 && slices.Contains([]string{"prod", "production", "staging", "dev", "test", "live", "base"}, words[last]) {
		words = words[:last]
	}
	if len(words) == 0 {
		return false
	}
	ends := func(text string, suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(text, s) })
	}
	joined := strings.Join(words, "")
	switch {
	case ends(joined, "idempotencykey", "dedupkey", "issuekey", "projectkey", "publickey", "websocketkey",
		"pagetoken", "nexttoken", "continuationtoken", "progresstoken", "synctoken", "clienttoken"):
		return false
	case ends(joined, "token", "secret", "password", "passwd", "passphrase", "credential", "credentials", "authorization", "cookie",
		"apikey", "accesskey", "secretkey", "privatekey", "routingkey", "appkey", "applicationkey", "authkey", "subscriptionkey", "signature"):
		return true
	case slices.Contains([]string{"auth", "pass", "pat", "dsn", "jwt"}, words[len(words)-1]), len(words) > 1 && words[len(words)-1] == "pwd":
		return true
	}
	// STRIPE_KEY and X-Service-Key are credentials; an argument such as cache_key is not.
	return words[len(words)-1] == "key" && len(words) > 1 && (name == strings.ToUpper(name) || words[0] == "x")
}
